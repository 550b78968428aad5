// Works beneath the kind of frame that the argument names.
#include "spin.h"

#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

NOINLINE static void work(void)
{
    SPIN_MS(300);
}

NOINLINE static void handler(int number)
{
    (void)number;
    work();
}

NOINLINE static void through_signal(void)
{
    signal(SIGUSR1, handler);
    raise(SIGUSR1);
}

NOINLINE static int compare(const void *a, const void *b)
{
    work();
    return a != b;
}

NOINLINE static void through_callback(void)
{
    int pair[2] = {0};
    qsort(pair, 2, sizeof *pair, compare);
}

// Only an expression can describe a frame that is both realigned and of variable size.
NOINLINE static void realigned(size_t size)
{
    _Alignas(128) char fixed[128] = {0};
    char *variable = memset(alloca(size), 0, size);
    work();
    __asm__ volatile("" : : "r"(fixed), "r"(variable) : "memory");
}

NOINLINE static void read_clock(void)
{
    struct rusage usage = {0};
    struct timespec now;
    while (usage.ru_utime.tv_sec == 0 && usage.ru_utime.tv_usec < 300000) {
        for (int i = 0; i < 20000; i++)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        getrusage(RUSAGE_SELF, &usage);
    }
}

// Much of this time goes to the linker's stub for labs().
NOINLINE static void call_stub(void)
{
    while (clock() < CLOCKS_PER_SEC * 3 / 10)
        for (long i = 0; i < 200000; i++)
            __asm__ volatile("" : : "r"(labs(i)));
}

int main(int count, char **arguments)
{
    const char *kind = arguments[count - 1];
    if (strcmp(kind, "signal") == 0)
        through_signal();
    else if (strcmp(kind, "callback") == 0)
        through_callback();
    else if (strcmp(kind, "realigned") == 0)
        realigned(100);
    else if (strcmp(kind, "stub") == 0)
        call_stub();
    else
        read_clock();
}
