// tiny_calls THREADS CALLS: each thread calls one tiny function. Prints the CPU time of a call.
#include "spin.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 64 };

static long calls;

// Aligned, so that the plain and the -pg build do not differ by where their loops happen to fall.
__attribute__((aligned(64))) NOINLINE static long tiny(long value)
{
    return value + 1;
}

__attribute__((aligned(64))) static void *call_often(void *unused)
{
    for (long done = 0, wanted = calls; done < wanted;)
        done = tiny(done);
    return unused;
}

int main(int argc, char **argv)
{
    int count = argc == 3 ? atoi(argv[1]) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    calls = atol(argv[2]);

    pthread_t threads[MOST_THREADS];
    clock_t started = clock();
    for (int i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, call_often, NULL) != 0)
            return 1;
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    double ns = (double)(clock() - started) * 1e9 / CLOCKS_PER_SEC;
    printf("{\"nsPerCall\": %f}\n", ns / count / calls);
    return 0;
}
