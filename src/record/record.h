// Runs a program and records it into a capture.
#pragma once

#include "base/error.h"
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

struct record_options {
    char *const *command; // ends in NULL
    const char *output;
    const char *runtime; // libdwell.so, or NULL
    int64_t rate_hz;
    int64_t stack_size; // 0 chooses by the rate
    bool samples_kernel;
    // Called a few times a second, unless NULL.
    void (*observe)(void *observer, enum record_phase phase,
                    const struct record_progress *progress);
    void *observer;
};

struct record_result {
    int exit_status; // as a shell would give it
    struct record_progress totals;
    struct profile *profile; // the run, dictionaries and notes, with no samples; the caller's
};

// If the program was started, `result->exit_status` is set even when there is an error.
MUST_USE struct error *record(const struct record_options *options, struct record_result *result);
