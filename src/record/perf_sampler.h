// Turns the kernel's perf events into processes, mappings and unwound samples.
#pragma once

#include "record/perf_events.h"
#include "record/processes.h"

// Set `processes`, and open `events`; the rest starts zeroed.
struct perf_sampler {
    struct processes *processes;
    struct perf_events events;
    int64_t lost_in_records, lost_reported;
};

// Handles, in order of time, every event up to `horizon_ns`, which must not be in the future.
void perf_sampler_drain(struct perf_sampler *sampler, int64_t horizon_ns);
// Writes down how many samples were lost since the last call.
void perf_sampler_count_losses(struct perf_sampler *sampler);
