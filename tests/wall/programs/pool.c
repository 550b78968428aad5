// One thread works while hundreds idle.
#define _GNU_SOURCE
#include "clock.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

enum { IDLERS = 200 };

static sem_t done;

static void *idle(void *lifetime)
{
    double start = now_ms();
    pthread_setname_np(pthread_self(), "idler");
    sem_wait(&done);
    *(double *)lifetime = now_ms() - start;
    return NULL;
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "the worker");
    SPIN_MS(200);
    SLEEP_MS(500);
    return unused;
}

int main(void)
{
    pthread_t idlers[IDLERS], worker;
    double lifetimes[IDLERS], sum = 0;
    sem_init(&done, 0, 0);
    for (int i = 0; i < IDLERS; i++)
        pthread_create(&idlers[i], NULL, idle, &lifetimes[i]);
    pthread_create(&worker, NULL, work, NULL);
    pthread_join(worker, NULL);
    for (int i = 0; i < IDLERS; i++)
        sem_post(&done);
    for (int i = 0; i < IDLERS; i++) {
        pthread_join(idlers[i], NULL);
        sum += lifetimes[i];
    }
    printf("%f\n", sum);
    return 0;
}
