// A server of counters, with a thread for each client. It is slow for a reason that CPU time does
// not show: see docs/waiting.md. The clients are child processes, at the far ends of socket pairs.
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CLIENTS = 4, REQUESTS = 1000, KEYS = 64, WRITE_EVERY = 4, DISK_MICROSECONDS = 1000 };

struct request {
    unsigned key;
    unsigned amount; // 0 only reads the counter
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long table[KEYS];

// Stands in for a write and an fsync, so that the figures do not depend on the disk.
static void sync_journal(void)
{
    usleep(DISK_MICROSECONDS);
}

static unsigned long look_up(unsigned key)
{
    pthread_mutex_lock(&table_lock);
    unsigned long value = table[key % KEYS];
    pthread_mutex_unlock(&table_lock);
    return value;
}

static unsigned long add(unsigned key, unsigned amount)
{
    pthread_mutex_lock(&table_lock);
    unsigned long value = table[key % KEYS] += amount;
    sync_journal();
    pthread_mutex_unlock(&table_lock);
    return value;
}

static void *serve(void *argument)
{
    int peer = *(int *)argument;
    pthread_setname_np(pthread_self(), "worker");
    struct request request;
    while (read(peer, &request, sizeof request) == sizeof request) {
        unsigned long reply =
            request.amount ? add(request.key, request.amount) : look_up(request.key);
        if (write(peer, &reply, sizeof reply) != sizeof reply)
            err(1, "replying");
    }
    return NULL;
}

static void run_client(int peer)
{
    pthread_setname_np(pthread_self(), "client");
    for (unsigned i = 0; i < REQUESTS; i++) {
        struct request request = {.key = i, .amount = i % WRITE_EVERY == 0};
        unsigned long reply;
        if (write(peer, &request, sizeof request) != sizeof request ||
            read(peer, &reply, sizeof reply) != sizeof reply)
            err(1, "asking");
    }
}

// Returns the server's end of the connection.
static int start_client(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0)
        err(1, "socketpair");
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        close(ends[0]);
        run_client(ends[1]);
        exit(0);
    }
    close(ends[1]);
    return ends[0];
}

int main(void)
{
    int peers[CLIENTS];
    pthread_t workers[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        peers[i] = start_client();
    for (int i = 0; i < CLIENTS; i++) {
        if (pthread_create(&workers[i], NULL, serve, &peers[i]) != 0)
            errx(1, "cannot start a thread");
    }
    for (int i = 0; i < CLIENTS; i++) {
        pthread_join(workers[i], NULL);
        wait(NULL);
    }

    unsigned long sum = 0;
    for (unsigned key = 0; key < KEYS; key++)
        sum += look_up(key);
    printf("%d requests; the counters add up to %lu\n", CLIENTS * REQUESTS, sum);
    return 0;
}
