// Looks over a selection for whatever makes its figures less than they seem.
#pragma once

#include "analysis/grouping.h"

// What the selection holds in all.
struct extent {
    int64_t cost;
    int64_t samples;   // 0 if the metric was counted exactly
    int64_t kernel_ns; // CPU time outside `cost`, where it can be set beside it
    int64_t idle;      // the part of `cost` that is on idle threads
    int64_t threads, processes;
};

struct extent audit_extent(const struct selection *selection);

// Adds the profile's own notes and the audit's. `keys` are those that the result is grouped by.
// With KEY_ZONE, nothing is said of samples.
void audit(const struct selection *selection, key_set keys, note_list *notes);

// The half-width of the 95% confidence interval round a sampled share, both from 0 to 1.
double sampling_error(double share, int64_t samples);
