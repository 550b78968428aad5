#include "symbols/dwarf_function.h"

#include "base/path.h"
#include "base/text.h"
#include "symbols/names.h"

#include <dwarf.h>

enum { MOST_REFERENCES = 16 }; // a damaged file may hold a loop of them

void dwarf_functions_deinit(struct dwarf_functions *functions)
{
    id_map_deinit(&functions->symbol_of_origin);
    id_map_deinit(&functions->function_of_origin);
    id_map_deinit(&functions->path_of_name);
    vec_deinit(&functions->described);
    strings_deinit(&functions->strings);
}

uint32_t dwarf_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) ? 0
                                                                                 : (uint32_t)value;
}

static const char *dwarf_text(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

const char *dwarf_functions_path(struct dwarf_functions *functions, Dwarf_Die *unit,
                                 const char *name)
{
    if (!name)
        return NULL;
    string_id path = id_map_get(&functions->path_of_name, (uintptr_t)name);
    if (!path) {
        // libdw has already joined the names that are directly in the compiler's folder.
        const char *folder = dwarf_text(unit, DW_AT_comp_dir);
        bool is_joined = folder && string_starts_with(name, folder) && name[strlen(folder)] == '/';
        AUTO_FREE char *resolved = path_resolve(is_joined ? NULL : folder, name);
        path = strings_intern(&functions->strings, resolved);
        id_map_set(&functions->path_of_name, (uintptr_t)name, path);
    }
    return strings_text(&functions->strings, path);
}

// dwarf_decl_file() takes index 0 for "none", but in DWARF 5 it is the main file.
const char *dwarf_functions_file(struct dwarf_functions *functions, Dwarf_Die *die,
                                 unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word index;
    Dwarf_Half version;
    Dwarf_Die unit;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) != 0 ||
        !dwarf_cu_die(found.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_functions_path(functions, &unit, dwarf_filesrc(files, index, NULL, NULL));
}

static Dwarf_Die follow(Dwarf_Die die, unsigned attribute)
{
    Dwarf_Attribute reference;
    Dwarf_Die next;
    for (int i = 0; i < MOST_REFERENCES; i++) {
        if (!dwarf_formref_die(dwarf_attr(&die, attribute, &reference), &next))
            break;
        die = next;
    }
    return die;
}

void dwarf_functions_add_instance(struct dwarf_functions *functions, Dwarf_Die *die,
                                  uint64_t address)
{
    const struct symbol *symbol = symbol_table_find(functions->symbols, address);
    if (!symbol)
        return;
    uintptr_t origin = (uintptr_t)follow(*die, DW_AT_abstract_origin).addr;
    bool is_clone = symbol->name[name_length_unfolded(symbol->name)] != '\0';
    if (!is_clone || !id_map_get(&functions->symbol_of_origin, origin))
        id_map_set(&functions->symbol_of_origin, origin,
                   (uint32_t)(symbol - functions->symbols->symbols.items) + 1);
}

static void append_scope(text_buffer *text, Dwarf_Die *scope, Dwarf_Die *member)
{
    const char *name = dwarf_diename(scope);
    if (name)
        text_append_format(text, "%s::", name);
    else if (dwarf_tag(scope) == DW_TAG_namespace)
        text_append(text, "(anonymous namespace)::");
    else if (dwarf_tag(scope) != DW_TAG_lexical_block)
        text_append_format(
            text, "{lambda at %u}::",
            MAX(dwarf_number(scope, DW_AT_decl_line), dwarf_number(member, DW_AT_decl_line)));
}

// Entries do not know their parents, so this descends from the unit towards the declaration.
static void append_qualified_name(text_buffer *text, Dwarf_Die *origin, const char *name)
{
    Dwarf_Die declaration = follow(*origin, DW_AT_specification), at, next;
    bool descending = dwarf_diecu(&declaration, &at, NULL, NULL) != NULL;
    while (descending && dwarf_child(&at, &at) == 0) {
        while (dwarf_siblingof(&at, &next) == 0 && next.addr <= declaration.addr)
            at = next;
        descending = at.addr < declaration.addr;
        if (descending)
            append_scope(text, &at, origin);
    }
    text_append(text, name);
}

static bool is_cplusplus(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : 0;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static void append_best_name(text_buffer *text, const struct dwarf_functions *functions,
                             Dwarf_Die *origin)
{
    const char *linkage_name = dwarf_text(origin, DW_AT_linkage_name);
    if (!linkage_name)
        linkage_name = dwarf_text(origin, DW_AT_MIPS_linkage_name);
    const char *name = dwarf_text(origin, DW_AT_name);
    uint32_t instance = id_map_get(&functions->symbol_of_origin, (uintptr_t)origin->addr);
    // GCC gives no linkage name to C++ functions that are local to their file, and libc hides
    // `malloc` behind names such as `__libc_malloc`. In both cases the symbol knows better.
    bool is_plain = name && name[0] != '_' && !is_cplusplus(origin);

    if (linkage_name &&
        (string_starts_with(linkage_name, "_Z") || string_starts_with(linkage_name, "_R")))
        text_append(text, linkage_name);
    else if (instance && !is_plain)
        text_append(text, functions->symbols->symbols.items[instance - 1].name);
    else if (name && is_cplusplus(origin))
        append_qualified_name(text, origin, name);
    else if (name)
        text_append(text, name + (string_starts_with(name, "__GI_") ? strlen("__GI_") : 0));
    text->count = name_length_unfolded(text_string(text));
}

const struct source_function *dwarf_functions_describe(struct dwarf_functions *functions,
                                                       Dwarf_Die *die)
{
    Dwarf_Die origin = follow(*die, DW_AT_abstract_origin);
    uint32_t number = id_map_get(&functions->function_of_origin, (uintptr_t)origin.addr);
    if (number)
        return functions->described.items[number - 1];

    AUTO_VEC text_buffer name = {0};
    append_best_name(&name, functions, &origin);
    struct strings *strings = &functions->strings;
    struct source_function function = {
        .number = (uint32_t)functions->described.count + 1,
        .symbol = strings_text(strings, strings_intern(strings, text_string(&name))),
        .file = dwarf_functions_file(functions, &origin, DW_AT_decl_file),
        .line = dwarf_number(&origin, DW_AT_decl_line),
    };
    vec_push(&functions->described, arena_copy(&strings->arena, &function, sizeof function));
    id_map_set(&functions->function_of_origin, (uintptr_t)origin.addr, function.number);
    return vec_last(&functions->described);
}
