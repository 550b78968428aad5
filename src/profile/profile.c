#include "profile/profile.h"

#include "base/text.h"
#include "base/units.h"

void profile_destroy(struct profile *profile)
{
    if (!profile)
        return;
    vec_each (metric, &profile->metrics) {
        vec_deinit(&metric->sample_values);
        vec_deinit(&metric->arc_values);
    }
    strings_deinit(&profile->strings);
    vec_deinit(&profile->runs);
    vec_deinit(&profile->processes);
    vec_deinit(&profile->threads);
    vec_deinit(&profile->modules);
    vec_deinit(&profile->functions);
    vec_deinit(&profile->frames);
    vec_deinit(&profile->locations);
    vec_deinit(&profile->stacks);
    vec_deinit(&profile->metrics);
    vec_deinit(&profile->labels);
    vec_deinit(&profile->samples);
    vec_deinit(&profile->arcs);
    vec_deinit(&profile->zones);
    vec_deinit(&profile->points);
    vec_deinit(&profile->notes);
    free(profile);
}

const struct frame *profile_outer_frame(const struct profile *profile, location_id location)
{
    const struct frame *frame = profile_inner_frame(profile, location);
    while (frame->inlined_into)
        frame = &profile->frames.items[frame->inlined_into];
    return frame;
}

metric_id profile_find_metric(const struct profile *profile, const char *name)
{
    for (metric_id id = 1; id < profile->metrics.count; id++)
        if (string_equals(profile_text(profile, profile->metrics.items[id].name), name))
            return id;
    return 0;
}

int64_t profile_tally(const struct profile *profile, enum dwell_tally tally)
{
    int64_t sum = 0;
    vec_each (run, &profile->runs)
        sum = add_saturating(sum, run->tallies[tally]);
    return sum;
}

const char *profile_placeholder_name(enum dwell_role role)
{
    static const char *const names[DWELL_ROLES] = {
        [DWELL_ROLE_RUNTIME] = "[dwell]",
        [DWELL_ROLE_CUT_OFF] = "[cut off]",
        [DWELL_ROLE_NO_RULES] = "[caller unknown]",
        [DWELL_ROLE_UNKNOWN_CODE] = "[unknown]",
        [DWELL_ROLE_LOST] = "[lost]",
        [DWELL_ROLE_KERNEL] = "[kernel]",
    };
    return names[role];
}

int64_t metric_total(const struct metric *metric)
{
    int64_t total = 0;
    vec_each (value, &metric->sample_values)
        total = add_saturating(total, *value);
    return total;
}
