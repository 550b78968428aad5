#include "read/weights.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>

// Smaller common factors come by chance, or from a change of unit.
enum { LEAST_PERIOD = 10000 };
// A larger total is one of nanoseconds or cycles.
#define MOST_SAMPLES 1e9

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

static struct metric choose_metric(struct builder *builder, const weighed_vec *samples,
                                   const char *unit, double *scale)
{
    bool is_whole = true;
    int64_t divisor = 0;
    double total = 0;
    vec_each (each, samples) {
        is_whole &= *unit || each->weight == floor(each->weight);
        divisor = common_divisor(divisor, round_saturating(each->weight));
        total += each->weight;
    }
    bool is_size = string_equals(unit, "bytes");
    bool are_samples = !*unit && is_whole && divisor < LEAST_PERIOD && total < MOST_SAMPLES;
    const char *name = is_size       ? "bytes"
                       : *unit       ? "time"
                       : are_samples ? "samples"
                       : is_whole    ? "cost"
                                     : "thousandths";
    int64_t period = is_whole && !is_size && divisor >= LEAST_PERIOD ? divisor : are_samples;
    *scale = is_whole ? 1 : 1000;
    return (struct metric){builder_string(builder, name),
                           builder_string(builder, *unit ? unit : "count"), .period = period};
}

void weights_add(struct builder *builder, const weighed_vec *samples, const char *unit)
{
    double scale;
    struct metric chosen = choose_metric(builder, samples, unit, &scale);
    metric_id metric = builder_metric(builder, profile_text(builder->profile, chosen.name),
                                      profile_text(builder->profile, chosen.unit), chosen.period);
    if (!chosen.period)
        note_unknown_samples(builder);
    vec_each (each, samples) {
        struct metric_value cost = {metric, round_saturating(each->weight * scale)};
        struct sample sample = each->sample;
        sample.count = chosen.period ? llabs(cost.value) / chosen.period : 0;
        if (cost.value)
            builder_add_sample(builder, sample, &cost, 1);
    }
}

void note_unknown_samples(struct builder *builder)
{
    builder_note(builder, "",
                 "The file does not say how many samples it rests on, so its figures are taken as "
                 "exact, and `dwell diff` cannot tell a change from noise.");
}
