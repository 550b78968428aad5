// Uses, from busy threads, what a sampler might borrow: the signals behind setgid and
// pthread_cancel, and the alternate stack, on which it survives running out of its own.
#include "spin.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static sigjmp_buf recovery;
static char alternate[1 << 16];
static volatile sig_atomic_t was_on_alternate;

static void *spin_until_cancelled(void *unused)
{
    for (;;) {
        SPIN_MS(1);
        usleep(100);
    }
    return unused;
}

static void on_overflow(int number)
{
    char here;
    SPIN_MS(20);
    was_on_alternate = (size_t)(&here - alternate) < sizeof alternate;
    siglongjmp(recovery, number);
}

NOINLINE static void descend(const volatile char *above) // NOLINT(misc-no-recursion)
{
    volatile char frame[256] = {*above};
    if (!frame[0])
        descend(frame);
}

static void *overflow(void *unused)
{
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, &before);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK},
              NULL);
    if (!sigsetjmp(recovery, 1))
        descend("");
    if (before.ss_flags == SS_DISABLE && was_on_alternate)
        puts("recovered");
    return unused;
}

int main(void)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, spin_until_cancelled, NULL);
    for (int round = 0; round < 100; round++) {
        SPIN_MS(1);
        if (setgid(getgid()) != 0)
            return 1;
    }
    pthread_cancel(thread);
    pthread_join(thread, &result);
    puts(result == PTHREAD_CANCELED ? "cancelled" : "returned");

    pthread_create(&thread, NULL, overflow, NULL);
    pthread_join(thread, NULL);
}
