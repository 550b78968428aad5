// signals HOW: computes for 300 ms after doing something with signals, and prints what it saw.
#include "spin.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

static volatile sig_atomic_t own_ticks, strays;

NOINLINE static void work(void)
{
    SPIN_MS(300);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number == SIGPROF && info->si_code == SI_KERNEL)
        own_ticks++;
    else
        strays++;
}

static const struct sigaction counting = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};

static void profile_itself(void)
{
    struct timeval period = {.tv_usec = 20000};
    sigaction(SIGPROF, &counting, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
    work();
    // The kernel charges this timer by whole ticks, so it is loose on a busy machine.
    puts(own_ticks >= 3 && own_ticks <= 40 ? "its own ticks came" : "wrong number of ticks");
}

static void handle_all(void)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &counting, NULL);
    work();
}

static void reset_all(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    work();
}

static void wait_for_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    work();
    strays += sigtimedwait(&all, NULL, &(struct timespec){0}) > 0;
}

int main(int count, char **words)
{
    const char *how = words[count - 1];
    if (strcmp(how, "profile") == 0)
        profile_itself();
    else if (strcmp(how, "handle") == 0)
        handle_all();
    else if (strcmp(how, "reset") == 0)
        reset_all();
    else
        wait_for_all();
    printf("%d strays\n", strays);
}
