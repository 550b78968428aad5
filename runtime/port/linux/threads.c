// Stands in front of libc's ways to start a thread, so that each new one gets a ticker.
#include "runtime/port/linux/lifecycle.h"
#include "runtime/port/linux/system.h"
#include "runtime/port/linux/ticks.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>
#include <time.h>

typedef void *thread_function(void *);
typedef int create_function(pthread_t *, const pthread_attr_t *, thread_function *, void *);

// In a static program ours hides libc's, which is left with only this name. Nothing would bring
// it into the program, but for a reference to a function that uses it.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern create_function __pthread_create __attribute__((weak));
__attribute__((used)) static __typeof__(timer_create) *const uses_pthread_create = timer_create;

// Ending in a tail call keeps this function out of the thread's stacks.
static void *run_thread(void *given)
{
    struct dwell_ticker *ticker = given;
    dwell_ticker_run(ticker, (uintptr_t)__builtin_frame_address(0) + DWELL_FRAMES_ABOVE_THREAD);
    return ticker->start(ticker->argument);
}

DWELL_EXPORT __attribute__((weak)) int pthread_create(pthread_t *thread,
                                                      const pthread_attr_t *attributes,
                                                      thread_function *start, void *argument)
{
    static void *_Atomic cache;
    create_function *create = dwell_next_function(&cache, "pthread_create");
    if (!create && !(create = __pthread_create))
        return EAGAIN;

    dwell_runtime_start(); // another library's constructor may run before ours
    struct dwell_ticker *ticker = dwell_ticker_create();
    if (!ticker)
        return create(thread, attributes, start, argument);
    ticker->start = start;
    ticker->argument = argument;
    int failure = create(thread, attributes, run_thread, ticker);
    if (failure)
        dwell_ticker_destroy(ticker);
    return failure;
}

// thrd_join takes the result from the register in which either kind of function returns it.
DWELL_EXPORT __attribute__((weak)) int thrd_create(thrd_t *thread, thrd_start_t start,
                                                   void *argument)
{
    int failure = pthread_create(thread, NULL, (thread_function *)(void (*)(void))start, argument);
    return !failure ? thrd_success : failure == ENOMEM ? thrd_nomem : thrd_error;
}
