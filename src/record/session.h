// What all parts of a recording write into: the dictionaries, and the capture.
#pragma once

#include "capture/writer.h"
#include "record/event_watch.h"
#include "record/phases.h"
#include "record/record.h"
#include "unwind/unwind.h"

// What the sampler of CPU time has told of a thread. Times that it has not told are 0.
struct thread_activity {
    int64_t born_ns, ended_ns;
    int64_t sampled_ns;
    stack_id last_stack;
    bool has_given_name;   // from dwell_thread_name(), which the system's name does not replace
    string_id system_name; // only then
};

struct session {
    const struct record_options *options;
    struct builder builder;
    struct catalog catalog;
    struct unwinder unwinder;
    struct capture_writer *writer;
    struct history *history; // of --last or --every, or NULL
    run_id run;
    metric_id event_metric;
    metric_id cpu_metric;  // the same, or 0 if the event is not CPU time
    metric_id wall_metric; // or 0
    struct phases phases;
    struct event_watch *watch; // or NULL
    int64_t start_ns;
    int64_t sampled_cpu_ns, lost_cpu_ns;
    struct record_progress progress;
    VEC(struct thread_activity) activities; // by thread
    VEC(bool) is_counted;                   // by module: whether a call into it was counted

    u32_vec locations; // the stack being recorded, innermost first
    // The stacks written lately. Row i has id `first_stack + i` in the capture.
    VEC(struct stack) stacks;
    struct hash_index stack_index;
    stack_id first_stack;
};

// The command, and the machine that it is about to run on.
struct run session_describe_run(struct builder *builder, char *const *command);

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

bool session_uses_perf(const struct session *session);

// It is valid until the next call.
static inline struct thread_activity *session_activity(struct session *session, thread_id thread)
{
    vec_extend_to(&session->activities, (size_t)thread + 1);
    return &session->activities.items[thread];
}

// The id in the capture of the stack in `session->locations`.
stack_id session_write_stack(struct session *session);
// Writes time that is not a sample of CPU time. The sample's stack is set, and its time the
// clock's.
void session_add_wall_time(struct session *session, struct sample sample, int64_t ns);
// Writes a sample of the stack in `session->locations`. Its time is the clock's.
// One of a process that was paused at that time is left out.
void session_add_sample(struct session *session, struct sample sample,
                        const struct metric_value *values, size_t value_count);
void session_add_lost_samples(struct session *session, int64_t count, int64_t cpu_ns);
