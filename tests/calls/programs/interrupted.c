// Runs a handler that makes counted calls between every two instructions of other counted calls,
// the hook's included. It prints how often each function was really called, as JSON.
//
// The processor's trap flag stands in for a signal with the worst timing, so the handler does
// nothing where an ordinary signal would have been blocked.
#include "hooks.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <ucontext.h>
#include <x86intrin.h>

enum { TRAP_FLAG = 0x100, FRESH_ARC_EVERY = 5 };

// Of many copies of this, the one with that number makes the call.
#define CALL_AT(countdown, function) \
    if ((countdown)-- == 0)          \
        function();

static atomic_long shared_calls, fresh_calls;
static volatile int current_site;

NOINLINE static void shared(void)
{
    shared_calls++;
}

// The handler calls from the same site as the code that it interrupts.
NOINLINE static void call_shared(int site){TIMES_16(TIMES_4(CALL_AT(site, shared)))}

NOINLINE static void fresh(void)
{
    fresh_calls++;
}

// Each new site fills the tables further, so they grow under the interrupted hook's feet.
NOINLINE static void call_fresh(long site){TIMES_256(TIMES_16(CALL_AT(site, fresh)))}

NOT_COUNTED static void on_step(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    static long steps;
    if (sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR1))
        return;
    call_shared(current_site - 1);
    if (++steps % FRESH_ARC_EVERY == 0) {
        call_shared(current_site);
        call_fresh(steps / FRESH_ARC_EVERY);
    }
}

NOT_COUNTED int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    __writeeflags(__readeflags() | TRAP_FLAG);
    for (current_site = 0; current_site < 64; current_site++)
        call_shared(current_site);
    __writeeflags(__readeflags() & ~TRAP_FLAG);
    printf("{\"shared\": %ld, \"fresh\": %ld}\n", shared_calls, fresh_calls);
}
