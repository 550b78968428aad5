// perf's events as metrics. A zeroed list is empty.
#pragma once

#include "profile/builder.h"

typedef VEC(struct event_tally {
    string_id name;
    metric_id metric;
    int64_t samples, periods;
}) tally_vec;

// The place of the event in the list. "cycles:u" becomes the metric "cycles", and a clock "cpu",
// unless another event has taken that name. With no periods, a clock only counts samples.
size_t tally_find(tally_vec *tallies, struct builder *builder, const char *event, bool has_periods);
void tally_add(struct event_tally *tally, struct builder *builder, struct sample sample,
               int64_t period);
// Gives each metric the mean of its periods.
void tally_finish(const tally_vec *tallies, struct builder *builder);
