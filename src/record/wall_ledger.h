// Shares out one thread's lifetime. The scheduler's own clocks say how long it ran and how long
// it queued for a CPU, and the rest was spent blocked. Looks only decide which stack gets that
// time, so the totals hold however late or seldom they come.
#pragma once

#include "record/session.h"

// They count from the thread's birth, and stand still while it is off the CPU.
struct thread_clocks {
    int64_t run_ns, queue_ns, turns;
};

struct wait {
    stack_id stack;
    enum dwell_state state;
};

// Set the first four members; the rest start zeroed.
struct ledger {
    struct session *session;
    thread_id thread;
    int64_t born_ns, seen_ns;
    struct thread_clocks clocks; // at `seen_ns`

    int64_t run_ns, queue_ns, blocked_ns; // the life so far
    int64_t unsampled_ns;                 // the part of `run_ns` written with no stack
    int64_t unplaced_queue_ns;            // waits for a sample to say where the thread is
    int64_t sampled_ns;                   // of CPU samples, at `seen_ns`

    struct wait wait; // the latest that was seen
    bool is_blocked;  // still in it, at `seen_ns`
    int64_t wait_began_ns;
    int64_t wait_doubt_ns; // how much longer than was seen it may have lasted
    int64_t unwritten_ns, unwritten_looks;
};

// The thread was blocked, and has not run since.
void ledger_still_blocked(struct ledger *ledger, int64_t now_ns);
// It has run since the last look. `wait` is where it is blocked now, or NULL.
void ledger_update(struct ledger *ledger, int64_t now_ns, struct thread_clocks clocks,
                   const struct wait *wait);
// Writes all that is left of its life, once its last CPU samples are in.
void ledger_close(struct ledger *ledger, int64_t end_ns);
