// Turns the kernel's records, in order of time, into samples with stacks.
#pragma once

#include "read/perf/tally.h"
#include "read/perf/tasks.h"
#include "unwind/unwind.h"

// Set `tasks.layout`; the rest starts zeroed.
struct perf_samples {
    struct perf_tasks tasks;
    struct unwinder unwinder;
    tally_vec tallies;
    u32_vec tally_of_event;
    bool has_origin;
    uint64_t origin; // the time of the first sample
    int64_t malformed;
    int64_t lost_records, lost_samples; // perf tells of one loss in both ways
};

void perf_samples_deinit(struct perf_samples *samples);

void perf_samples_take(struct perf_samples *samples, struct perf_record record);
void perf_samples_finish(struct perf_samples *samples);
