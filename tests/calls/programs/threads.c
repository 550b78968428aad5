// Four threads call one function a million times each, all at once.
#include "hooks.h"

#include <pthread.h>

enum { THREADS = 4, CALLS = 1000000 };

static pthread_barrier_t start;

DEFINE_LEAF(leaf)

NOINLINE static void *worker(void *unused)
{
    pthread_barrier_wait(&start);
    for (int i = 0; i < CALLS; i++)
        leaf();
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
