#include "symbols/elf_symbols.h"

#include "base/text.h"

static enum binding binding_of(const GElf_Sym *entry)
{
    int binding = GELF_ST_BIND(entry->st_info);
    return binding == STB_LOCAL  ? BINDING_LOCAL
           : binding == STB_WEAK ? BINDING_WEAK
                                 : BINDING_GLOBAL;
}

static void add_symbol(struct symbol_table *table, const struct binary *binary,
                       const GElf_Sym *entry, const char *name, const char *file)
{
    int type = GELF_ST_TYPE(entry->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    // Mapping symbols and assembler temporaries mark places within functions.
    bool is_label = type == STT_NOTYPE && name[0] != '$' && !string_starts_with(name, ".L");
    GElf_Shdr section;
    if (!(is_function || is_label) || entry->st_shndx == SHN_UNDEF ||
        !gelf_getshdr(elf_getscn(binary->elf, entry->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR))
        return;

    const char *version = strchr(name, '@');
    if (version)
        name = arena_copy_string(&table->names, name, (size_t)(version - name));
    uint64_t address = entry->st_value;
    vec_push(&table->symbols, (struct symbol){
                                  .address = address,
                                  .end = entry->st_size ? address + entry->st_size
                                                        : section.sh_addr + section.sh_size,
                                  .name = name,
                                  .file = binding_of(entry) == BINDING_LOCAL ? file : NULL,
                                  .binding = binding_of(entry),
                                  .is_function = is_function,
                                  .end_is_known = entry->st_size != 0,
                              });
}

static bool add_section(struct symbol_table *table, const struct binary *binary, uint32_t type)
{
    GElf_Shdr header;
    Elf_Scn *section = binary ? binary_section_of_type(binary, type, &header) : NULL;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    const char *file = NULL;
    GElf_Sym entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
        const char *name = elf_strptr(binary->elf, header.sh_link, entry.st_name);
        if (GELF_ST_TYPE(entry.st_info) == STT_FILE)
            file = name && *name && *name != '<' && !string_ends_with(name, ".o") ? name : NULL;
        else if (name && *name)
            add_symbol(table, binary, &entry, name, file);
    }
    return data != NULL;
}

// Maps each slot of the global offset table to the dynamic symbol that it is filled with.
static void index_relocations(const struct binary *binary, const char *section_name,
                              struct id_map *symbol_of_slot)
{
    Elf_Scn *section = binary_section_named(binary, section_name, NULL);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Rela relocation;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
        if (GELF_R_SYM(relocation.r_info))
            id_map_set(symbol_of_slot, relocation.r_offset, GELF_R_SYM(relocation.r_info));
}

// The slot that an x86-64 stub jumps through, or 0.
static uint64_t slot_of_stub(const struct binary *binary, uint64_t stub, size_t size)
{
    static const uint8_t jump_through_slot[] = {0xff, 0x25};
    struct bytes code = binary_bytes_at(binary, stub);
    code.size = MIN(code.size, size);
    const uint8_t *jump = memmem(code.data, code.size, jump_through_slot, sizeof jump_through_slot);
    if (!jump)
        return 0;
    struct cursor in = {code, .at = (size_t)(jump - code.data) + sizeof jump_through_slot};
    int32_t displacement = (int32_t)cursor_u32(&in);
    return stub + in.at + (uint64_t)displacement;
}

// The linker's stubs have no symbols, so name each after what it calls: `memcpy@plt`.
static void add_stubs(struct symbol_table *table, const struct binary *binary)
{
    GElf_Shdr dynamic, stubs;
    Elf_Scn *section = binary_section_of_type(binary, SHT_DYNSYM, &dynamic);
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    if (binary->machine != EM_X86_64 || !symbols)
        return;
    CLEANUP(id_map_deinit) struct id_map symbol_of_slot = {0};
    index_relocations(binary, ".rela.plt", &symbol_of_slot);
    index_relocations(binary, ".rela.dyn", &symbol_of_slot);

    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (!binary_section_named(binary, sections[i], &stubs))
            continue;
        size_t size = stubs.sh_entsize == 8 ? 8 : 16;
        uint64_t length = MIN(stubs.sh_size, binary_bytes_at(binary, stubs.sh_addr).size);
        for (uint64_t stub = stubs.sh_addr; stub - stubs.sh_addr < length; stub += size) {
            uint32_t index = id_map_get(&symbol_of_slot, slot_of_stub(binary, stub, size));
            GElf_Sym entry;
            const char *target = index && gelf_getsym(symbols, (int)index, &entry)
                                     ? elf_strptr(binary->elf, dynamic.sh_link, entry.st_name)
                                     : NULL;
            AUTO_FREE char *name = target ? string_format("%s@plt", target) : string_copy("[plt]");
            vec_push(&table->symbols,
                     (struct symbol){stub, stub + size,
                                     arena_copy_string(&table->names, name, strlen(name)),
                                     .is_function = true, .end_is_known = true});
        }
    }
}

struct symbol_table *elf_symbols_load(struct binary *binary)
{
    struct symbol_table *table = NEW(struct symbol_table, 1);
    table->is_complete = add_section(table, binary, SHT_SYMTAB) ||
                         add_section(table, binary_debug_file(binary), SHT_SYMTAB);
    if (!table->is_complete)
        add_section(table, binary, SHT_DYNSYM);
    add_stubs(table, binary);
    symbol_table_sort(table);
    return table;
}
