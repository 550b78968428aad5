// What all parts of a recording write into: the dictionaries, and the capture.
#pragma once

#include "capture/writer.h"
#include "record/record.h"
#include "unwind/unwind.h"

struct session {
    const struct record_options *options;
    struct builder builder;
    struct catalog catalog;
    struct unwinder unwinder;
    struct capture_writer *writer;
    run_id run;
    metric_id cpu_metric;
    int64_t start_ns;
    int64_t sampled_cpu_ns, lost_cpu_ns;
    struct record_progress progress;
    VEC(bool) is_counted; // by module: whether a call into it was counted

    u32_vec locations; // the stack being recorded, innermost first
    // The stacks written lately. Row i has id `first_stack + i` in the capture.
    VEC(struct stack) stacks;
    struct hash_index stack_index;
    stack_id first_stack;
};

void session_init(struct session *session, const struct record_options *options);
void session_deinit(struct session *session);

// Starts the capture. `start_ns` must be set.
void session_begin(struct session *session, int descriptor);

static inline struct run *session_run(const struct session *session)
{
    return &session->builder.profile->runs.items[session->run];
}

// CLOCK_MONOTONIC, which every time in a recording is on.
int64_t session_now_ns(void);

// Writes a sample of the stack in `session->locations`. Its time is the clock's.
void session_add_sample(struct session *session, struct sample sample,
                        const struct metric_value *values, size_t value_count);
void session_add_lost_samples(struct session *session, int64_t count, int64_t cpu_ns);
