// Seeded random profiles, for property tests. They have several processes, threads,
// modules and CPUs; recursion; inlined calls; placeholders; code with no name; and names that need
// quoting. Metric 1 is "cpu", which every sample has; some also have "faults".
#pragma once

#include "profile/builder.h"

// A 0 among the first two asks for a small number that depends on the seed.
struct profile_shape {
    uint32_t functions;
    uint32_t samples; // all of them timed, within the first second
    uint32_t arcs;    // unrelated to the stacks
    struct detail detail;
    // This many each of: waits with negative costs, arcs with costs that may meet end to start,
    // jumps, basic blocks, zones and points. They bring further runs and a derived metric.
    uint32_t extras;
};

// The profile is the caller's.
struct profile *random_profile(uint64_t seed, struct profile_shape shape);
