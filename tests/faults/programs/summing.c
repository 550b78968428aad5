// Makes calls and zones on two threads, and prints their sum. With an argument it says "ready", and
// keeps at it until standard input ends.
#include "spin.h"

#include <dwell.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

enum { TERMS = 2000 };

static atomic_bool may_stop;

NOINLINE static long term(long i)
{
    DWELL_ZONE("term");
    for (volatile int turn = 0; turn < 100; turn++) {
    }
    return i;
}

static void *add_up(void *result)
{
    long *sum = result;
    do {
        *sum = 0;
        for (long i = 1; i <= TERMS; i++)
            *sum += term(i);
        DWELL_FRAME();
        SPIN_MS(20);
    } while (!may_stop && *sum == TERMS * (TERMS + 1L) / 2);
    return NULL;
}

int main(int count, char **arguments)
{
    long sums[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add_up, &sums[i]);
    if (count > 1 && *arguments[1]) {
        puts("ready");
        fflush(stdout);
        while (getchar() != EOF) {
        }
    }
    may_stop = true;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("sum %ld\n", sums[0] + sums[1]);
}
