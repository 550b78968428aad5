// A CPU-time timer for every thread, with no help from the program. Threads join as they are
// created, and the child of a fork goes on ticking.
#ifndef DWELL_LINUX_TICKS_H
#define DWELL_LINUX_TICKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

// Room for libc's frames, which lie between that of a thread's function and its `stack_top`.
enum { DWELL_FRAMES_ABOVE_THREAD = 1024 };

// The kernel looks at timers only at its own tick, so one of ours may stand for several periods.
struct dwell_tick {
    const ucontext_t *context;
    uint32_t tid;
    uint32_t periods;        // spent in the program's own code; may be 0
    uint32_t kernel_periods; // spent in the kernel
    uintptr_t stack_top;     // just above the thread's first frame, unless it has changed stacks
};

// Runs in a signal handler with all signals blocked, perhaps on a small stack of the program's.
typedef void dwell_tick_function(const struct dwell_tick *tick);

// Call it once, from dwell_runtime_start(), after registering the handlers that must run in the
// child of a fork before its first tick. False if there is no timer, or if another copy of the
// runtime is ticking already.
bool dwell_ticks_start(int64_t period_ns, dwell_tick_function *on_tick);
// How many threads of this process could not be given a timer.
uint32_t dwell_ticks_missed_threads(void);

// Copies the program's memory up to the first byte that cannot be read, and returns how much that
// was. Only for a dwell_tick_function.
size_t dwell_tick_read(void *to, uintptr_t from, size_t size);

// For threads.c. A ticker is one thread's timer, and the stack that its handler runs on.
struct dwell_ticker {
    void *(*start)(void *);
    void *argument;
    int timer;
    uint32_t tid;
    uintptr_t stack_top;
    int64_t user_ns, all_ns;                  // the kernel's accounts at the last tick
    int64_t user_credit_ns, kernel_credit_ns; // what does not make a whole period yet
};

// NULL if nothing is ticking, or there is no memory.
struct dwell_ticker *dwell_ticker_create(void);
void dwell_ticker_destroy(struct dwell_ticker *ticker);
// It then belongs to the calling thread, and ends with it.
void dwell_ticker_run(struct dwell_ticker *ticker, uintptr_t stack_top);

#endif
