// How long many things took, in bounded memory: the count, total and maximum exactly, and any
// percentile within 1%. A zeroed one is empty.
#pragma once

#include "base/vec.h"

struct durations {
    int64_t count, total_ns, most_ns;
    // Each duration while there are few, and then a histogram's counts from `first_bucket` on.
    i64_vec cells;
    uint32_t first_bucket;
};

void durations_deinit(struct durations *durations);
// `ns` is not negative.
void durations_add(struct durations *durations, int64_t ns);
void durations_merge(struct durations *into, const struct durations *from);
// The least duration that `percent` of them do not exceed; 0 if there are none.
int64_t durations_percentile(const struct durations *durations, unsigned percent);
