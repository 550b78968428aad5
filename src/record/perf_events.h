// Opens the kernel's perf events on a process and all that it starts.
#pragma once

#include "record/ring.h"
#include "record/session.h"

#include <sys/types.h>

// An inherited event can only be mapped if it is bound to a CPU, so there is one for each.
struct perf_cpu {
    int number;
    int descriptor;
    struct ring ring;
};

struct perf_events {
    VEC(struct perf_cpu) cpus;
    bool counts_lost; // the kernel can say how many records it dropped
};

// They start when the process calls exec. A sample holds pid and tid, time, registers and stack;
// every other record ends in pid and tid, and time.
MUST_USE struct error *perf_events_open(struct perf_events *events, struct session *session,
                                        pid_t pid);
void perf_events_close(struct perf_events *events);

// All the records dropped so far, if `counts_lost`.
int64_t perf_events_lost(const struct perf_events *events);
