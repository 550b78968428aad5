#include "read/weights.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>

// Smaller common factors come by chance, or from a change of unit.
enum { LEAST_PERIOD = 10000 };

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

void weights_add(struct builder *builder, const weighed_vec *samples, const char *unit)
{
    bool is_time = string_equals(unit, "nanoseconds"), is_size = string_equals(unit, "bytes");
    bool is_whole = true;
    int64_t divisor = 0;
    vec_each (each, samples) {
        is_whole &= is_time || is_size || each->weight == floor(each->weight);
        divisor = common_divisor(divisor, round_saturating(each->weight));
    }
    int64_t period = divisor >= LEAST_PERIOD ? divisor : !is_time;
    metric_id metric = is_size     ? builder_metric(builder, "bytes", unit, period = 0)
                       : is_time   ? builder_metric(builder, "time", unit, period)
                       : !is_whole ? builder_metric(builder, "thousandths", "count", period = 0)
                                   : builder_metric(builder, period > 1 ? "cost" : "samples", "count", period);
    vec_each (each, samples) {
        struct metric_value cost = {metric, round_saturating(each->weight * (is_whole ? 1 : 1000))};
        struct sample sample = each->sample;
        sample.count = period ? llabs(cost.value) / period : 0;
        if (cost.value)
            builder_add_sample(builder, sample, &cost, 1);
    }
}
