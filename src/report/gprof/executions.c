#include "report/gprof/executions.h"

#include "base/text.h"
#include "base/units.h"

#include <inttypes.h>

static function_id row_at(const struct profile *profile, location_id location)
{
    return profile_outer_frame(profile, location)->function;
}

static int by_block_address(const void *left, const void *right)
{
    const struct block_run *a = left, *b = right;
    return COMPARE(a->address, b->address);
}

// Leaves an entry for each function of the profile.
static void count_all(execution_list *all, const struct profile *profile, bool by_line)
{
    AUTO_FREE function_id *starts = NEW(function_id, profile->functions.count);
    vec_extend_to(all, profile->functions.count);
    for (function_id id = 1; id < profile->functions.count; id++) {
        const struct function *row = &profile->functions.items[id];
        starts[id] = row->is_line ? starts[id - 1] : id;
        const struct function *function = &profile->functions.items[starts[id]];
        all->items[id] = (struct executed_code){row, profile_text(profile, row->file),
                                                .symbol = profile_text(profile, function->symbol)};
    }
    vec_each (arc, &profile->arcs) {
        function_id callee = starts[row_at(profile, arc->callee)];
        if (callee != row_at(profile, arc->site))
            all->items[callee].calls = add_saturating(all->items[callee].calls, arc->calls);
    }
    if (!by_line)
        return;
    vec_each (block, &profile->block_counts) {
        struct executed_code *code = &all->items[row_at(profile, block->location)];
        uint64_t address = profile->locations.items[block->location].address;
        vec_push(&code->blocks, (struct block_run){address, block->executions});
    }
}

void executions_init(execution_list *list, const struct profile *profile, const bool *is_wanted,
                     bool by_line)
{
    AUTO_VEC execution_list all = {0};
    count_all(&all, profile, by_line);
    *list = (execution_list){0};
    for (function_id id = 0; id < all.count; id++) {
        struct executed_code *code = &all.items[id];
        vec_sort(&code->blocks, by_block_address);
        if (id && is_wanted[id] && code->row->is_symbol)
            vec_push(list, *code);
        else
            vec_deinit(&code->blocks);
    }
}

void executions_deinit(execution_list *list)
{
    vec_each (code, list)
        vec_deinit(&code->blocks);
    vec_deinit(list);
}

int executed_code_compare(const void *left, const void *right)
{
    const struct executed_code *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    order = order ? order : COMPARE(a->row->line, b->row->line);
    return order ? order : COMPARE(a->row->address, b->row->address);
}

static void print_count(FILE *out, const struct executed_code *code, struct block_run run,
                        struct count_settings settings)
{
    if (run.executions ? run.executions < settings.least : !settings.shows_zero)
        return;
    AUTO_VEC text_buffer place = {0};
    text_append_visible(&place, *code->file ? code->file : "<unknown>");
    text_append_format(&place, ":%" PRIu32 ": (", code->row->line);
    text_append_visible(&place, code->symbol);
    fprintf(out, "%s:0x%" PRIx64 ") %" PRId64 " executions\n", text_string(&place), run.address,
            run.executions);
}

// Code that has a source is sorted by it. The rest keeps its place among the addresses.
void executions_print(FILE *out, const execution_list *list, struct count_settings settings)
{
    AUTO_VEC execution_list by_source = {0};
    vec_each (code, list)
        if (*code->file)
            vec_push(&by_source, *code);
    vec_sort(&by_source, executed_code_compare);

    size_t next = 0;
    vec_each (slot, list) {
        const struct executed_code *code =
            *slot->file && next < by_source.count ? &by_source.items[next++] : slot;
        print_count(out, code, (struct block_run){code->row->address, code->calls}, settings);
        vec_each (block, &code->blocks)
            print_count(out, code, *block, settings);
    }
}
