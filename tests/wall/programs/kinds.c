// A thread for each kind of wait. None of them is ever woken, so any return is a disturbance.
#define _GNU_SOURCE
#include "clock.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int empty[2], full[2], listener;
static pid_t child;
static pthread_t main_thread;
static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static char bytes[1 << 20];

#define WAITS(WAIT)                                                                        \
    WAIT(in_mutex, pthread_mutex_lock(&held))                                              \
    WAIT(in_rwlock, pthread_rwlock_rdlock(&written))                                       \
    WAIT(in_condition, pthread_mutex_lock(&guard) + pthread_cond_wait(&condition, &guard)) \
    WAIT(in_semaphore, sem_wait(&semaphore))                                               \
    WAIT(in_join, pthread_join(main_thread, NULL))                                         \
    WAIT(in_sleep, SLEEP_MS(100000))                                                       \
    WAIT(in_empty_poll, poll(NULL, 0, -1))                                                 \
    WAIT(in_read, read(empty[0], bytes, 1))                                                \
    WAIT(in_write, write(full[1], bytes, sizeof bytes))                                    \
    WAIT(in_poll, poll(&(struct pollfd){empty[0], POLLIN, 0}, 1, -1))                      \
    WAIT(in_epoll, epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1))          \
    WAIT(in_accept, accept(listener, NULL, NULL))                                          \
    WAIT(in_waitpid, waitpid(child, NULL, 0))                                              \
    WAIT(in_pause, pause())

#define DEFINE(name, call)                   \
    NOINLINE static void *name(void *unused) \
    {                                        \
        (void)unused;                        \
        _exit((call) ? 2 : 3);               \
    }
WAITS(DEFINE)

int main(void)
{
    if (pipe(empty) != 0 || pipe(full) != 0)
        return 1;
    child = fork();
    if (child == 0) // it lasts until its parent exits
        _exit(close(empty[1]) || read(empty[0], bytes, 1));
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    if (bind(listener, &(struct sockaddr){.sa_family = AF_UNIX}, sizeof(sa_family_t)) != 0 ||
        listen(listener, 1) != 0)
        return 1;
    main_thread = pthread_self();
    pthread_mutex_lock(&held);
    pthread_rwlock_wrlock(&written);
    sem_init(&semaphore, 0, 0);

    pthread_t thread;
#define START(name, call) pthread_create(&thread, NULL, name, NULL);
    WAITS(START)
    SLEEP_MS(600);
    _exit(0);
}
