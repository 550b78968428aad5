#include "analysis/gprof/steps.h"

struct rank {
    double total;
    const struct gprof_entry *entry;
};

static int compare_ranks(const void *first, const void *second)
{
    const struct rank *left = first, *right = second;
    if (left->total != right->total)
        return COMPARE(right->total, left->total);

    const struct gprof_entry *a = left->entry, *b = right->entry;
    if (gprof_is_cycle(a) != gprof_is_cycle(b))
        return gprof_is_cycle(a) ? -1 : 1;
    if (gprof_is_cycle(a))
        return COMPARE(a, b);
    int order = COMPARE(a->symbol.symbol[0] == '_', b->symbol.symbol[0] == '_');
    order = order ? order : COMPARE(b->calls, a->calls);
    order = order ? order : strcmp(a->symbol.symbol, b->symbol.symbol);
    return order ? order : COMPARE(a, b);
}

static void rank_entries(struct gprof_study *study)
{
    AUTO_VEC VEC(struct rank) ranks = {0};
    vec_reserve(&ranks, study->entries.count);
    vec_each (entry, &study->entries)
        vec_push(&ranks, (struct rank){gprof_shown_total(entry), entry});
    vec_sort(&ranks, compare_ranks);
    vec_each (rank, &ranks) {
        entry_id id = (entry_id)(rank->entry - study->entries.items);
        vec_push(&study->ranking, id);
        study->entries.items[id].index = (uint32_t)study->ranking.count;
    }
}

void gprof_study_init(struct gprof_study *study, const struct selection *selection, bool by_line,
                      const symspec_vec *specs, note_list *notes)
{
    *study = (struct gprof_study){.selection = selection, .by_line = by_line};
    gprof_gather(study, specs, notes);
    gprof_propagate(study);
    rank_entries(study);
}

void gprof_study_deinit(struct gprof_study *study)
{
    vec_deinit(&study->entries);
    vec_deinit(&study->arcs);
    vec_deinit(&study->ranking);
    buckets_deinit(&study->arcs_from);
    buckets_deinit(&study->arcs_to);
    buckets_deinit(&study->members);
}
