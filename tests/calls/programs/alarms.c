// A fast timer's handler, on a stack of its own, calls the function that the program is calling.
// It prints how often each was really called, as JSON.
#include "hooks.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/time.h>

static atomic_long leaf_calls, alarms;

NOINLINE static void leaf(void)
{
    leaf_calls++;
}

NOINLINE static void call_leaf(void)
{
    TIMES_256(leaf();)
}

NOINLINE static void on_alarm(int signal)
{
    alarms += signal == SIGALRM;
    call_leaf();
}

NOT_COUNTED int main(void)
{
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (alarms < 1000)
        call_leaf();
    signal(SIGALRM, SIG_IGN);
    printf("{\"leaf\": %ld, \"on_alarm\": %ld}\n", leaf_calls, alarms);
}
