// A library that does its work, in a thread, before the constructors of preloaded libraries run.
#include "spin.h"

#include <pthread.h>

NOINLINE static void *early_work(void *unused)
{
    SPIN_MS(200);
    return unused;
}

NOINLINE static void prepare(void)
{
    SPIN_MS(30);
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;
    prepare();
    pthread_create(&thread, NULL, early_work, NULL);
    pthread_join(thread, NULL);
}
