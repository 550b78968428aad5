#include "export/export.h"

#include "analysis/excerpt.h"

static bool hides_code(const struct selection *selection)
{
    for (function_id id = 1; id < selection->profile->functions.count; id++)
        if (selection->function_marks[id] & MARK_HIDE)
            return true;
    return false;
}

struct error *export_run(const struct export_format *format, struct export_job job)
{
    if (!format->takes_excerpt || !(job.selection->is_filtered || hides_code(job.selection)))
        return format->write(&job);

    struct profile *excerpt;
    TRY(excerpt_make(job.selection, &excerpt));
    struct selection whole;
    struct error *error = selection_init(&whole, excerpt, NULL, &(struct filters){0}, job.notes);
    whole.metric = job.selection->metric;
    job.selection = &whole;
    if (!error)
        error = format->write(&job);
    selection_deinit(&whole);
    profile_destroy(excerpt);
    return error;
}
