#include "analysis/within_zones.h"

// A stretch of one thread's time, or one of its samples.
struct moment {
    thread_id thread;
    uint32_t sample;
    int64_t start_ns, end_ns;
    bool is_sample;
};

static int by_thread_and_time(const void *a, const void *b)
{
    const struct moment *left = a, *right = b;
    int order = COMPARE(left->thread, right->thread);
    if (!order)
        order = COMPARE(left->start_ns, right->start_ns);
    return order ? order : COMPARE(left->is_sample, right->is_sample);
}

bool *samples_within_zones(const struct profile *profile, const uint8_t *is_chosen)
{
    AUTO_VEC VEC(struct moment) moments = {0};
    vec_each (zone, &profile->zones)
        if (is_chosen[zone->label])
            vec_push(&moments,
                     (struct moment){zone->thread, 0, zone->start_ns, zone->end_ns, false});
    for (uint32_t id = 0; id < profile->samples.count; id++) {
        const struct sample *sample = &profile->samples.items[id];
        if (sample->time_ns != NO_TIME)
            vec_push(&moments, (struct moment){sample->thread, id, sample->time_ns, 0, true});
    }
    vec_sort(&moments, by_thread_and_time);

    bool *is_within = NEW(bool, profile->samples.count);
    int64_t open_until_ns = NO_TIME;
    vec_each (moment, &moments) {
        if (moment > moments.items && moment->thread != moment[-1].thread)
            open_until_ns = NO_TIME;
        if (moment->is_sample)
            is_within[moment->sample] = moment->start_ns < open_until_ns;
        else
            open_until_ns = MAX(open_until_ns, moment->end_ns);
    }
    return is_within;
}
