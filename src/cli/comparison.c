#include "cli/comparison.h"

#include "analysis/diff/footing.h"

void comparison_deinit(struct comparison *comparison)
{
    diff_deinit(&comparison->diff);
    vec_deinit(&comparison->request.runs);
    notes_deinit(&comparison->notes);
    vec_each (query, &comparison->queries)
        query_deinit(query);
    vec_deinit(&comparison->queries);
}

// With several files, an error must say which one it is about.
static struct error *open_file(struct query *query, const char *path)
{
    struct error *error = query_open(query, &(string_vec){&path, 1, 1});
    if (!error || error->kind == ERROR_USAGE || !query->profile)
        return error;
    struct error *placed = error_failure("%s: %s", path, error->message);
    error_destroy(error);
    return placed;
}

struct error *comparison_open(struct comparison *comparison, const string_vec *files)
{
    vec_extend_to(&comparison->queries, files->count);
    for (size_t i = 0; i < files->count; i++) {
        struct query *query = &comparison->queries.items[i];
        query->keeps_times = comparison->keeps_times;
        TRY(open_file(query, files->items[i]));
        vec_push(&comparison->request.runs, &query->selection);
    }
    const char *metric;
    TRY(footing_choose_metric(&comparison->request, &metric));
    const struct selection *first = comparison->request.runs.items[0];
    vec_each (query, &comparison->queries) {
        if (!string_equals(selection_metric_name(&query->selection), metric))
            TRY(query_switch_metric(query, metric));
        if (first->counts_samples &&
            selection_metric(&query->selection)->period != selection_metric(first)->period)
            return error_failure("%s and %s were sampled at different rates; drop --samples",
                                 footing_source(first), footing_source(&query->selection));
    }
    return NULL;
}

static bool has_note(const struct query *query, const char *problem)
{
    vec_each (note, &query->notes)
        if (string_equals(note->problem, problem))
            return true;
    return false;
}

struct error *comparison_run(struct comparison *comparison)
{
    const struct grouping *grouping = &comparison->queries.items[0].grouping;
    comparison->request.nesting = grouping->nesting;
    comparison->request.folds_inlined = grouping->folds_inlined;
    TRY(diff_init(&comparison->diff, &comparison->request));
    footing_audit(&comparison->diff, &comparison->notes);
    vec_each (query, &comparison->queries) {
        vec_each (note, &query->notes) {
            bool is_common = true;
            vec_each (other, &comparison->queries)
                is_common &= has_note(other, note->problem);
            notes_add(&comparison->notes, note->cure, "%s%s%s",
                      is_common ? "" : footing_source(&query->selection), is_common ? "" : ": ",
                      note->problem);
        }
    }
    return NULL;
}
