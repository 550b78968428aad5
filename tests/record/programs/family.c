// Two named threads and a forked child work for 100, 300 and 200 milliseconds.
#define _GNU_SOURCE
#include "spin.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void *light_work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    SPIN_MS(100);
    return NULL;
}

NOINLINE static void *heavy_work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    SPIN_MS(300);
    return NULL;
}

NOINLINE static void child_work(void)
{
    SPIN_MS(200);
}

int main(void)
{
    if (fork() == 0) {
        child_work();
        return 0;
    }
    pthread_t light, heavy;
    pthread_create(&light, NULL, light_work, "light");
    pthread_create(&heavy, NULL, heavy_work, "heavy");
    pthread_join(light, NULL);
    pthread_join(heavy, NULL);
    wait(NULL);
}
