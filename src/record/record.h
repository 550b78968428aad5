// Runs a program and records it into a capture.
#pragma once

#include "base/error.h"
#include "base/units.h"
#include "profile/profile.h"

enum { RECORD_HIGHEST_RATE = 20000, RECORD_LARGEST_PERF_STACK = 65536 };

struct record_progress {
    int64_t elapsed_ns;
    int64_t samples, lost_samples, calls;
    uint64_t file_size;
};

enum record_phase {
    RECORD_RUNNING,
    RECORD_SUSPENDING, // the recorder is about to stop itself, as the user's Ctrl-Z asks
    RECORD_NAMING,     // the program has ended
};

enum record_sampler { RECORD_SAMPLER_AUTO, RECORD_SAMPLER_PERF, RECORD_SAMPLER_SIGNAL };

struct record_options {
    char *const *command; // ends in NULL
    const char *output;
    const char *runtime; // libdwell.so, or NULL
    int64_t rate_hz;
    int64_t stack_size; // 0 chooses by the rate
    enum record_sampler sampler;
    bool samples_kernel;
    bool samples_wall; // adds the metric `wall`
    // Called a few times a second, unless NULL.
    void (*observe)(void *observer, enum record_phase phase,
                    const struct record_progress *progress);
    void *observer;
};

// Whether the options ask for something that only perf events can give.
static inline bool record_needs_perf(const struct record_options *options)
{
    return options->samples_kernel;
}

// The time between looks at the threads. A look costs far more than a sample does.
static inline int64_t wall_period_ns(const struct record_options *options)
{
    return MIN(MAX(5 * NS_PER_SECOND / options->rate_hz, NS_PER_MS), 25 * NS_PER_MS);
}

struct record_result {
    int exit_status; // as a shell would give it
    struct record_progress totals;
    struct profile *profile; // the run, dictionaries and notes, with no samples; the caller's
};

// If the program was started, `result->exit_status` is set even when there is an error.
MUST_USE struct error *record(const struct record_options *options, struct record_result *result);
