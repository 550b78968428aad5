#include "symbols/dwarf_index.h"

#include "base/vec.h"

#include <dwarf.h>

#define NO_OWNER UINT32_MAX

// Addresses that belong to a unit or a scope.
struct range {
    uint64_t low, high;
    uint32_t owner;
};

typedef VEC(struct range) range_vec;

// A compiled function, or a copy of one inlined into `parent`.
struct scope {
    Dwarf_Die die;
    uint32_t parent;
    const struct source_function *function; // filled in on first use
};

struct unit {
    Dwarf_Die die;     // has the line table
    Dwarf_Die entries; // has the functions; it differs only with split DWARF
    bool is_indexed;
    VEC(struct scope) scopes;
    range_vec innermost;
};

struct dwarf_index {
    Dwarf *dwarf;
    bool code_starts_at_zero;
    VEC(struct unit) units;
    range_vec unit_ranges;
    struct dwarf_functions functions;
};

static bool add_ranges(const struct dwarf_index *index, Dwarf_Die *die, uint32_t owner,
                       range_vec *ranges)
{
    size_t before = ranges->count;
    Dwarf_Addr base, low, high;
    // The linker leaves address 0 in the entries of the code that it discarded.
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        if (low < high && (low > 0 || index->code_starts_at_zero))
            vec_push(ranges, (struct range){low, high, owner});
    return ranges->count > before;
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return a->low != b->low ? COMPARE(a->low, b->low) : COMPARE(a->owner, b->owner);
}

// Turns nested ranges, whose outer owners have the lower numbers, into disjoint ones that each
// belong to the innermost owner:
//
//     0: ################
//     1:    #######            becomes    000111122100000
//     2:        ##
static void flatten(range_vec *ranges)
{
    vec_sort(ranges, compare_ranges);
    vec_push(ranges, (struct range){UINT64_MAX, UINT64_MAX, NO_OWNER});
    range_vec flat = {0};
    AUTO_VEC range_vec open = {0};
    uint64_t done = 0;
    vec_each (next, ranges) {
        while (open.count && done < next->low) {
            struct range inner = vec_last(&open);
            uint64_t end = MIN(inner.high, next->low);
            if (end > done)
                vec_push(&flat, (struct range){done, end, inner.owner});
            done = MAX(done, end);
            open.count -= inner.high <= done;
        }
        done = next->low;
        vec_push(&open, *next);
    }
    vec_deinit(ranges);
    *ranges = flat;
}

static uint32_t owner_at(const range_vec *ranges, uint64_t address)
{
    size_t before = vec_count_up_to(ranges, low, address);
    return before && address < ranges->items[before - 1].high ? ranges->items[before - 1].owner
                                                              : NO_OWNER;
}

struct dwarf_index *dwarf_index_create(Elf *elf, const struct symbol_table *symbols)
{
    struct dwarf_index *index = NEW(struct dwarf_index, 1);
    index->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    index->code_starts_at_zero = symbol_table_find(symbols, 0) != NULL;
    index->functions.symbols = symbols;

    // Clang writes no .debug_aranges, so the units themselves must be asked.
    Dwarf_CU *handle = NULL;
    struct unit unit = {0};
    while (index->dwarf && dwarf_get_units(index->dwarf, handle, &handle, NULL, NULL, &unit.die,
                                           &unit.entries) == 0) {
        if (!unit.entries.addr || dwarf_tag(&unit.entries) != DW_TAG_compile_unit)
            unit.entries = unit.die;
        if (unit.die.addr &&
            add_ranges(index, &unit.die, (uint32_t)index->units.count, &index->unit_ranges))
            vec_push(&index->units, unit);
    }
    flatten(&index->unit_ranges);
    return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
    if (!index)
        return;
    vec_each (unit, &index->units) {
        vec_deinit(&unit->scopes);
        vec_deinit(&unit->innermost);
    }
    vec_deinit(&index->units);
    vec_deinit(&index->unit_ranges);
    dwarf_functions_deinit(&index->functions);
    dwarf_end(index->dwarf);
    free(index);
}

bool dwarf_index_is_empty(const struct dwarf_index *index)
{
    return index->units.count == 0;
}

Dwarf *dwarf_index_handle(const struct dwarf_index *index)
{
    return index->dwarf;
}

// Adds the entry if it is a scope. Returns whether scopes may lie beneath it, and in `*scope`
// the one that they would be inlined into.
static bool visit(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die, uint32_t *scope)
{
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
        uint32_t id = (uint32_t)unit->scopes.count;
        size_t first_range = unit->innermost.count;
        if (!add_ranges(index, die, id, &unit->innermost))
            return true; // it may still hold a local class or a lambda
        bool is_compiled = tag == DW_TAG_subprogram;
        if (is_compiled)
            dwarf_functions_add_instance(&index->functions, die,
                                         unit->innermost.items[first_range].low);
        vec_push(&unit->scopes, (struct scope){*die, is_compiled ? NO_OWNER : *scope, NULL});
        *scope = id;
        return true;
    }
    return tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void index_unit(struct dwarf_index *index, struct unit *unit)
{
    struct level {
        Dwarf_Die die;
        uint32_t scope;
    } level = {.scope = NO_OWNER};
    AUTO_VEC VEC(struct level) pending = {0};
    if (dwarf_child(&unit->entries, &level.die) == 0)
        vec_push(&pending, level);
    while (pending.count) {
        level = vec_pop(&pending);
        struct level sibling = level, child = level;
        if (dwarf_siblingof(&level.die, &sibling.die) == 0)
            vec_push(&pending, sibling);
        if (visit(index, unit, &level.die, &child.scope) &&
            dwarf_child(&level.die, &child.die) == 0)
            vec_push(&pending, child);
    }
    flatten(&unit->innermost);
    unit->is_indexed = true;
}

static struct source_frame line_at(struct dwarf_index *index, struct unit *unit, uint64_t address)
{
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line;
    if (!row || dwarf_lineno(row, &line) != 0)
        return (struct source_frame){0};
    const char *file = dwarf_linesrc(row, NULL, NULL);
    return (struct source_frame){.file = dwarf_functions_path(&index->functions, &unit->die, file),
                                 .line = (uint32_t)line};
}

void dwarf_index_lookup(struct dwarf_index *index, uint64_t address, source_frame_vec *frames)
{
    frames->count = 0;
    uint32_t owner = owner_at(&index->unit_ranges, address);
    if (owner == NO_OWNER)
        return;
    struct unit *unit = &index->units.items[owner];
    if (!unit->is_indexed)
        index_unit(index, unit);

    struct source_frame frame = line_at(index, unit, address);
    for (owner = owner_at(&unit->innermost, address); owner != NO_OWNER;) {
        struct scope *scope = &unit->scopes.items[owner];
        if (!scope->function)
            scope->function = dwarf_functions_describe(&index->functions, &scope->die);
        frame.function = scope->function;
        // When GCC splits a function and inlines the rest back, it shows as a call of itself
        // from its own heading.
        bool is_rejoined = frames->count && vec_last(frames).function == frame.function &&
                           (frame.line == 0 || frame.line == frame.function->line);
        if (!is_rejoined)
            vec_push(frames, frame);
        frame.file = dwarf_functions_file(&index->functions, &scope->die, DW_AT_call_file);
        frame.line = dwarf_number(&scope->die, DW_AT_call_line);
        owner = scope->parent;
    }
    if (frames->count == 0 && frame.file)
        vec_push(frames, frame);
}
