#include "profile/validate.h"

#include "base/units.h"

// Leaves room to add a total to itself, as self plus inclusive cost can.
#define LARGEST_SUM (INT64_MAX / 4)

#define IS_ROW(id, table) ((id) > 0 && (id) < profile->table.count)

// The name of the first table with a wrong reference, or NULL.
static const char *find_broken_dictionary(const struct profile *profile)
{
    for (process_id id = 1; id < profile->processes.count; id++)
        if (!IS_ROW(profile->processes.items[id].run, runs))
            return "process";
    for (thread_id id = 1; id < profile->threads.count; id++)
        if (!IS_ROW(profile->threads.items[id].process, processes))
            return "thread";
    for (frame_id id = 1; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        if (!IS_ROW(frame->function, functions) || frame->inlined_into >= id)
            return "frame";
    }
    for (location_id id = 1; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        if (!IS_ROW(location->frame, frames) || location->module >= profile->modules.count)
            return "location";
    }
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct stack *stack = &profile->stacks.items[id];
        if (!IS_ROW(stack->location, locations) || stack->parent >= id)
            return "stack";
    }
    return NULL;
}

static const char *find_broken_measurement(const struct profile *profile)
{
    vec_each (sample, &profile->samples)
        if (!IS_ROW(sample->stack, stacks) || !IS_ROW(sample->thread, threads) || sample->count < 0)
            return "sample";
    vec_each (arc, &profile->arcs)
        if (!IS_ROW(arc->site, locations) || !IS_ROW(arc->callee, locations) ||
            !IS_ROW(arc->thread, threads) || arc->calls < 0)
            return "arc";
    vec_each (zone, &profile->zones)
        if (!IS_ROW(zone->thread, threads) || !IS_ROW(zone->label, labels) ||
            zone->end_ns < zone->start_ns)
            return "zone";
    vec_each (point, &profile->points)
        if (!IS_ROW(point->thread, threads) || !IS_ROW(point->label, labels))
            return "mark";
    return NULL;
}

static int64_t sum_of_sizes(const i64_vec *column)
{
    int64_t sum = 0;
    vec_each (value, column)
        sum = add_saturating(sum, *value == INT64_MIN ? INT64_MAX : llabs(*value));
    return sum;
}

static bool sums_fit(const struct profile *profile)
{
    int64_t counts = 0;
    vec_each (sample, &profile->samples)
        counts = add_saturating(counts, sample->count);
    vec_each (arc, &profile->arcs)
        counts = add_saturating(counts, arc->calls);
    vec_each (metric, &profile->metrics)
        if (sum_of_sizes(&metric->sample_values) > LARGEST_SUM ||
            sum_of_sizes(&metric->arc_values) > LARGEST_SUM)
            return false;
    return counts <= LARGEST_SUM;
}

struct error *profile_validate(const struct profile *profile)
{
    const char *source = profile_text(profile, vec_last(&profile->runs).source);
    const char *table = find_broken_dictionary(profile);
    if (!table)
        table = find_broken_measurement(profile);
    if (table)
        return error_failure("%s: a %s is inconsistent, so the file is damaged; record it again",
                             source, table);
    if (!sums_fit(profile))
        return error_failure("%s: its figures add up to more than 2^61, so the file is damaged; "
                             "record it again",
                             source);
    return NULL;
}
