// Threads compute and wait in turn, and never retry. Prints how many waits were interrupted.
#include "spin.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/epoll.h>

static atomic_int interrupted;

NOINLINE static void *work_and_wait(void *unused)
{
    int nothing = epoll_create1(0);
    struct epoll_event event;
    for (int round = 0; round < 150; round++) {
        SPIN_MS(0.5);
        interrupted += poll(NULL, 0, 1) != 0;
        SPIN_MS(0.5);
        interrupted += epoll_wait(nothing, &event, 1, 1) != 0;
        SPIN_MS(0.5);
        interrupted += nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL) != 0;
    }
    return unused;
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, work_and_wait, NULL);
    work_and_wait(NULL);
    pthread_join(other, NULL);
    printf("%d interrupted\n", interrupted);
}
