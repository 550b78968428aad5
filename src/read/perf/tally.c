#include "read/perf/tally.h"

#include "base/text.h"
#include "base/units.h"

// The colon of a tracepoint, as in "sched:sched_switch", is followed by more than modifiers.
static char *without_modifiers(const char *event)
{
    const char *colon = strrchr(event, ':');
    bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")];
    return string_copy_prefix(event, has_modifiers ? (size_t)(colon - event) : strlen(event));
}

size_t tally_find(tally_vec *tallies, struct builder *builder, const char *event, bool has_periods)
{
    struct event_tally tally = {.name = builder_string(builder, event)};
    for (size_t i = 0; i < tallies->count; i++)
        if (tallies->items[i].name == tally.name)
            return i;

    AUTO_FREE char *plain = without_modifiers(event);
    bool is_time = has_periods && (string_starts_with(plain, "cpu-clock") ||
                                   string_starts_with(plain, "task-clock"));
    const char *name = is_time ? "cpu" : *plain ? plain : "samples";
    metric_id namesake = profile_find_metric(builder->profile, name);
    vec_each (other, tallies)
        if (other->metric == namesake)
            name = event;
    tally.metric = builder_metric(builder, name, is_time ? "nanoseconds" : "count", 1);
    vec_push(tallies, tally);
    return tallies->count - 1;
}

void tally_add(struct event_tally *tally, struct builder *builder, struct sample sample,
               int64_t period)
{
    sample.count = 1;
    tally->samples++;
    tally->periods = add_saturating(tally->periods, period);
    builder_add_sample(builder, sample, &(struct metric_value){tally->metric, period}, 1);
}

void tally_finish(const tally_vec *tallies, struct builder *builder)
{
    vec_each (tally, tallies) {
        struct metric *metric = &builder->profile->metrics.items[tally->metric];
        if (tally->samples)
            metric->period = MAX(metric->period, tally->periods / tally->samples);
        // An old perf gives every tick of a clock the period 1.
        if (tally->samples && metric->period == 1 &&
            metric->unit == builder_string(builder, "nanoseconds")) {
            metric->name = tally->name;
            metric->unit = builder_string(builder, "count");
        }
    }
}
