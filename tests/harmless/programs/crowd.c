// crowd threads|processes: starts 10,000 threads that do next to nothing, or 1,000 processes that
// compute for 1 ms. Then it computes itself, and prints whether it is left with a heap of mappings.
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AT_ONCE = 10 };

NOINLINE static void *blink(void *argument)
{
    return argument;
}

NOINLINE static void afterwards(void)
{
    SPIN_MS(100);
}

static void start_threads(void)
{
    pthread_t threads[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++)
        if (pthread_create(&threads[i], NULL, blink, &threads[i]) != 0)
            exit(1);
    for (int i = 0; i < AT_ONCE; i++) {
        void *result;
        if (pthread_join(threads[i], &result) != 0 || result != &threads[i])
            exit(1);
    }
}

static void start_process(void)
{
    if (fork() == 0) {
        SPIN_MS(0.8);
        _exit(0);
    }
    int status;
    if (wait(&status) < 0 || status != 0)
        exit(1);
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int c; (c = getc(maps)) != EOF;)
        lines += c == '\n';
    fclose(maps);
    return lines;
}

int main(int count, char **words)
{
    for (int round = 0; round < 1000; round++)
        (words[count - 1][0] == 't' ? start_threads : start_process)();
    afterwards();
    puts(count_mappings() < 10000 ? "tidy" : "a mapping is left for each");
}
