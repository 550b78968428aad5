#include "symbols/dwarf_index.h"

#include "base/vec.h"
#include "symbols/debug_sections.h"
#include "symbols/line_table.h"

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
    Dwarf_Die die;
    bool has_lines, has_scopes; // read so far
    bool is_c;                  // so its types hold no functions
    struct line_table lines;
    VEC(struct scope) scopes;
    range_vec innermost;
};

struct dwarf_index {
    struct debug_sections sections;
    const char *missing_supplement, *missing_split_file;
    VEC(struct unit) units;
    range_vec unit_ranges;
    struct dwarf_functions functions;
    uint64_t mode_bit; // the lines of microMIPS and MIPS16 code have odd addresses
};

static bool add_ranges(const struct dwarf_index *index, Dwarf_Die *die, uint32_t owner,
                       range_vec *ranges)
{
    size_t before = ranges->count;
    Dwarf_Addr base, low, high;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;)
        if (symbol_table_is_linked(index->functions.symbols, low, high))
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

// Where the range that holds the address ends, or else the next one starts.
static uint64_t next_edge(const range_vec *ranges, uint64_t address)
{
    size_t before = vec_count_up_to(ranges, low, address);
    if (before && address < ranges->items[before - 1].high)
        return ranges->items[before - 1].high;
    return before < ranges->count ? ranges->items[before].low : UINT64_MAX;
}

struct dwarf_index *dwarf_index_create(struct binary *holder, const struct symbol_table *symbols)
{
    struct dwarf_index *index = NEW(struct dwarf_index, 1);
    debug_sections_init(&index->sections, holder);
    index->missing_supplement = debug_sections_missing_supplement(&index->sections);
    index->functions.symbols = symbols;
    index->mode_bit = holder->machine == EM_MIPS;

    // Clang writes no .debug_aranges, so the units themselves must be asked.
    Dwarf *dwarf = index->sections.dwarf;
    Dwarf_CU *handle = NULL;
    struct unit unit = {0};
    while (dwarf && dwarf_get_units(dwarf, handle, &handle, NULL, NULL, &unit.die, NULL) == 0)
        if (unit.die.addr &&
            add_ranges(index, &unit.die, (uint32_t)index->units.count, &index->unit_ranges))
            vec_push(&index->units, unit);
    flatten(&index->unit_ranges);
    return index;
}

void dwarf_index_destroy(struct dwarf_index *index)
{
    if (!index)
        return;
    vec_each (unit, &index->units) {
        line_table_deinit(&unit->lines);
        vec_deinit(&unit->scopes);
        vec_deinit(&unit->innermost);
    }
    vec_deinit(&index->units);
    vec_deinit(&index->unit_ranges);
    dwarf_functions_deinit(&index->functions);
    debug_sections_deinit(&index->sections);
    free(index);
}

bool dwarf_index_is_empty(const struct dwarf_index *index)
{
    return index->units.count == 0;
}

const char *dwarf_index_missing_file(const struct dwarf_index *index)
{
    return index->missing_supplement ? index->missing_supplement : index->missing_split_file;
}

Dwarf *dwarf_index_handle(const struct dwarf_index *index)
{
    return index->sections.dwarf;
}

// Adds the entry if it is a scope. Returns whether scopes may lie beneath it, and in `*scope`
// the one that they would be inlined into.
static bool visit(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die, uint32_t *scope)
{
    int tag = dwarf_tag(die);
    bool is_compiled = tag == DW_TAG_subprogram;
    if (is_compiled)
        *scope = NO_OWNER;
    // What was inlined into a discarded function may be left with low but plausible addresses.
    if (is_compiled || (tag == DW_TAG_inlined_subroutine && *scope != NO_OWNER)) {
        uint32_t id = (uint32_t)unit->scopes.count;
        size_t first_range = unit->innermost.count;
        if (!add_ranges(index, die, id, &unit->innermost))
            return true; // it may still hold a local class or a lambda
        if (is_compiled)
            dwarf_functions_add_instance(&index->functions, die,
                                         unit->innermost.items[first_range].low);
        vec_push(&unit->scopes, (struct scope){*die, *scope, NULL});
        *scope = id;
        return true;
    }
    if (tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type)
        return !unit->is_c;
    return tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void index_scopes(struct dwarf_index *index, struct unit *unit, Dwarf_Die *root)
{
    int language = dwarf_srclang(root);
    unit->is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
    struct level {
        Dwarf_Die die;
        uint32_t scope;
    } level = {.scope = NO_OWNER};
    AUTO_VEC VEC(struct level) pending = {0};
    if (dwarf_child(root, &level.die) == 0)
        vec_push(&pending, level);
    for (const void *reached = root->addr; pending.count;) {
        level = vec_pop(&pending);
        if (level.die.addr <= reached)
            continue; // only damage leads backwards
        reached = level.die.addr;
        struct level sibling = level, child = level;
        if (dwarf_siblingof(&level.die, &sibling.die) == 0)
            vec_push(&pending, sibling);
        if (visit(index, unit, &level.die, &child.scope) &&
            dwarf_child(&level.die, &child.die) == 0)
            vec_push(&pending, child);
    }
    flatten(&unit->innermost);
}

static void index_lines(struct dwarf_index *index, struct unit *unit)
{
    unit->has_lines = true;
    Dwarf_Attribute found;
    Dwarf_Word offset;
    if (dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &found), &offset) == 0) {
        struct cursor lines = index->sections.lines;
        cursor_skip(&lines, offset);
        line_table_read(&unit->lines, lines, index->functions.symbols);
    }
}

// With split DWARF, the unit is a skeleton that has the lines, and its functions are elsewhere.
static void index_functions(struct dwarf_index *index, struct unit *unit)
{
    unit->has_scopes = true;
    Dwarf_Attribute found;
    uint8_t type;
    Dwarf_Die split;
    if (index->missing_supplement ||
        dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0)
        return;
    if (type != DW_UT_skeleton)
        index_scopes(index, unit, &unit->die);
    else if (split.addr)
        index_scopes(index, unit, &split);
    else if (dwarf_attr(&unit->die, DW_AT_dwo_name, &found) ||
             dwarf_attr(&unit->die, DW_AT_GNU_dwo_name, &found))
        index->missing_split_file = dwarf_formstring(&found);
}

static struct source_frame line_at(struct dwarf_index *index, struct unit *unit, uint64_t address)
{
    const struct line_row *row = line_table_find(&unit->lines, address);
    if (!row)
        return (struct source_frame){0};
    return (struct source_frame){
        .file = dwarf_functions_path(&index->functions, &unit->die, row->file), .line = row->line};
}

// The unit that covers an address, with its lines read; or NULL.
static struct unit *unit_at(struct dwarf_index *index, uint64_t address)
{
    uint32_t owner = owner_at(&index->unit_ranges, address);
    struct unit *unit = owner == NO_OWNER ? NULL : &index->units.items[owner];
    if (unit && !unit->has_lines)
        index_lines(index, unit);
    return unit;
}

struct source_frame dwarf_index_line(struct dwarf_index *index, uint64_t address)
{
    struct unit *unit = unit_at(index, address);
    return unit ? line_at(index, unit, address) : (struct source_frame){0};
}

uint64_t dwarf_index_next_change(struct dwarf_index *index, uint64_t address)
{
    uint64_t next = next_edge(&index->unit_ranges, address);
    struct unit *unit = unit_at(index, address);
    if (!unit)
        return next;
    if (!unit->has_scopes)
        index_functions(index, unit);
    uint64_t next_scope = next_edge(&unit->innermost, address);
    uint64_t next_line = line_table_next_change(&unit->lines, address);
    return MIN(next, MIN(next_scope, next_line));
}

void dwarf_index_lookup(struct dwarf_index *index, uint64_t address, source_frame_vec *frames)
{
    frames->count = 0;
    address |= index->mode_bit;
    struct unit *unit = unit_at(index, address);
    if (!unit)
        return;
    if (!unit->has_scopes)
        index_functions(index, unit);

    struct source_frame frame = line_at(index, unit, address);
    for (uint32_t owner = owner_at(&unit->innermost, address); owner != NO_OWNER;) {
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
