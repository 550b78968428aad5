// Does a known number of steps in the way that its first argument names.
#include "dwell.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long sink;

#define FUNCTION(name)                               \
    __attribute__((noinline)) void name(long amount) \
    {                                                \
        sink += amount + __LINE__;                   \
    }
FUNCTION(step)
FUNCTION(before)
FUNCTION(in_thread)
FUNCTION(in_child)
FUNCTION(after)

__attribute__((noinline)) void repeat(void (*function)(long), long times)
{
    for (long i = 0; i < times; i++)
        function(i);
}

__attribute__((noinline)) void phase(void)
{
    repeat(step, 1000);
    sink++;
}

static void *run_thread(void *unused)
{
    repeat(in_thread, 1000);
    return unused;
}

// Each function gets 1,000 calls, and `step` 1,000 more from each program that is run.
static int raise_family(char *self)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    repeat(before, 1000);
    if (fork() == 0) {
        repeat(in_child, 1000);
        _exit(0);
    }
    wait(NULL);
    if (system("./lives steps 1000") != 0)
        return 1;
    repeat(after, 1000);
    return execl(self, self, "again", NULL);
}

// The files of its parts have the same names as those from before the exec.
static int fork_again(void)
{
    phase();
    if (fork() == 0)
        _exit(0);
    return wait(NULL) < 0;
}

static int switch_phases(char *self)
{
    repeat(before, 1000);
    dwell_start();
    phase();
    dwell_stop();
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    repeat(after, 1000);
    dwell_start();
    return execl(self, self, "steps", "500", NULL);
}

__attribute__((noinline)) void use_avx512(void)
{
#ifdef __x86_64__
    __asm__ volatile("vpaddd %zmm0, %zmm1, %zmm2"); // too wide
#endif
}

int main(int count, char **words)
{
    const char *way = count > 1 ? words[1] : "";
    if (strcmp(way, "family") == 0)
        return raise_family(words[0]);
    if (strcmp(way, "again") == 0)
        return fork_again();
    if (strcmp(way, "phases") == 0)
        return switch_phases(words[0]);
    repeat(step, count > 2 ? atol(words[2]) : 100);
    if (strcmp(way, "phase") == 0)
        phase();
    if (strcmp(way, "avx512") == 0)
        use_avx512();
    if (strcmp(way, "trap") == 0)
        __builtin_trap();
    if (strcmp(way, "wait") == 0) {
        printf("%d\n", getpid());
        fflush(stdout);
        pause();
    }
    return 0;
}
