#include "symbols/debug_sections.h"

#include "symbols/line_table.h"

#include <elfutils/libdwelf.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, // ELFCOMPRESS_ZSTD, which older headers lack
    BEST_CREDIBLE_RATIO = 1024,
};

// These change only libelf's own copy of the section headers.

static void hide(Elf_Scn *section, GElf_Shdr header)
{
    header.sh_type = SHT_NOBITS;
    (void)gelf_update_shdr(section, &header);
}

static void inflate_zstd(struct debug_sections *sections, const struct binary *binary,
                         Elf_Scn *section, GElf_Shdr header)
{
    GElf_Chdr compression;
    if (!gelf_getchdr(section, &compression) || compression.ch_type != COMPRESSED_WITH_ZSTD)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(binary->elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (compression.ch_size / BEST_CREDIBLE_RATIO > data->d_size)
        return;
    char *bytes = NEW(char, compression.ch_size);
    vec_push(&sections->buffers, bytes);
    if (ZSTD_decompress(bytes, compression.ch_size, (const char *)data->d_buf + skipped,
                        data->d_size - skipped) != compression.ch_size)
        return;
    data->d_buf = bytes;
    data->d_size = header.sh_size = compression.ch_size;
    data->d_type = ELF_T_BYTE;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    (void)gelf_update_shdr(section, &header);
}

void debug_sections_init(struct debug_sections *sections, struct binary *binary)
{
    static const char *const unused[] = {".debug_loc",   ".debug_loclists", ".debug_macinfo",
                                         ".debug_macro", ".debug_pubnames", ".debug_aranges"};
    static const char *const used[] = {".debug_info",     ".debug_abbrev", ".debug_line",
                                       ".debug_line_str", ".debug_str",    ".debug_str_offsets",
                                       ".debug_addr",     ".debug_ranges", ".debug_rnglists",
                                       ".debug_types",    ".debug_frame"};
    *sections = (struct debug_sections){.lines.big_endian = binary->big_endian};
    Elf_Scn *section;
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        if ((section = binary_section_named(binary, unused[i], &header)))
            hide(section, header);
    for (size_t i = 0; i < COUNT_OF(used); i++)
        if ((section = binary_section_named(binary, used[i], &header)))
            inflate_zstd(sections, binary, section, header);

    sections->dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
    Elf_Data *lines = elf_getdata(binary_dwarf_section(binary, "line"), NULL);
    if (sections->dwarf && lines && lines->d_buf) {
        sections->lines.bytes = (struct bytes){lines->d_buf, lines->d_size};
        // To name a unit's files, libdw would decode and sort all of its rows as well.
        lines->d_buf = line_table_copy_headers(sections->lines);
        vec_push(&sections->buffers, lines->d_buf);
    }
}

void debug_sections_deinit(struct debug_sections *sections)
{
    dwarf_end(sections->dwarf);
    vec_each (bytes, &sections->buffers)
        free(*bytes);
    vec_deinit(&sections->buffers);
}

const char *debug_sections_missing_supplement(const struct debug_sections *sections)
{
    const char *name;
    const void *wanted, *found;
    ssize_t size =
        sections->dwarf ? dwelf_dwarf_gnu_debugaltlink(sections->dwarf, &name, &wanted) : 0;
    if (size <= 0)
        return NULL;
    Dwarf *supplement = dwarf_getalt(sections->dwarf);
    bool belongs = supplement && dwelf_elf_gnu_build_id(dwarf_getelf(supplement), &found) == size &&
                   memcmp(found, wanted, (size_t)size) == 0;
    return belongs ? NULL : name;
}
