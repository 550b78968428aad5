// Runs 200 threads in turn, for two milliseconds each.
#include "spin.h"

#include <pthread.h>

static void *work(void *nothing)
{
    SPIN_MS(2);
    return nothing;
}

int main(void)
{
    for (int i = 0; i < 200; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    }
}
