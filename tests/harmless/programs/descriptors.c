// Closes every descriptor as a daemon does, and then opens pipes in their place. Exits with 0 if
// it got the numbers that it should, and nothing closed or wrote to them.
#include "spin.h"

#include <poll.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DESCRIPTORS = 64 };

NOINLINE static void *after_closing(void *unused)
{
    SPIN_MS(100);
    return unused;
}

int main(void)
{
    closefrom(0);
    struct pollfd ends[DESCRIPTORS];
    for (int i = 0, pair[2]; i < DESCRIPTORS; i += 2) {
        if (pipe(pair) != 0 || pair[0] != i)
            return 1;
        ends[i] = (struct pollfd){.fd = pair[0], .events = POLLIN};
        ends[i + 1] = (struct pollfd){.fd = pair[1]};
    }

    pid_t child = fork();
    pthread_t thread;
    pthread_create(&thread, NULL, after_closing, NULL);
    after_closing(NULL);
    pthread_join(thread, NULL);
    int status = 0;
    if (child)
        wait(&status);
    return status != 0 || poll(ends, DESCRIPTORS, 0) != 0 || dup(0) != DESCRIPTORS;
}
