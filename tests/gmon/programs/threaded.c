// One counted call, on a second thread.
#include "spin.h"

#include <pthread.h>

NOINLINE static void *pass_on(void *argument)
{
    return argument;
}

NOINLINE static void *worker(void *argument)
{
    return pass_on(argument);
}

int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL);
}
