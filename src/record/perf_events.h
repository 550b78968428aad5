// Opens the kernel's perf events on a process and all that it starts.
#pragma once

#include "record/ring.h"
#include "record/session.h"

#include <sys/types.h>

// An inherited event can only be mapped if it is bound to a CPU, so there is a ring for each.
struct perf_cpu {
    int number;
    int descriptor; // of the event that owns the ring
    struct ring ring;
};

struct perf_events {
    VEC(struct perf_cpu) cpus;
    VEC(int) descriptors; // one for each CPU and each thread that was there at the start
};

// They start when the process calls exec or, if it is attached to, when they are enabled. A sample
// holds pid and tid, time, registers and stack; every other record ends in pid and tid, and time.
MUST_USE struct error *perf_events_open(struct perf_events *events, struct session *session,
                                        pid_t pid);
void perf_events_close(struct perf_events *events);
void perf_events_enable(const struct perf_events *events, bool is_enabled);

struct perf_totals {
    int64_t events;
    int64_t lost_records; // 0 before Linux 6.0
};

struct perf_totals perf_events_read(const struct perf_events *events);
