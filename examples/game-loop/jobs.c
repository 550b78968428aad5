#include "jobs.h"

#include <dwell.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { WORKERS = 2, QUEUE_SIZE = 64 };

struct job {
    job_function *run;
    int argument;
    uint64_t id;
};

static pthread_t workers[WORKERS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER, has_finished = PTHREAD_COND_INITIALIZER;
static struct job queue[QUEUE_SIZE];
static uint64_t submitted, taken, finished;
static bool is_stopping;

// Returns false when there will be no more jobs.
static bool take(struct job *job)
{
    pthread_mutex_lock(&lock);
    while (taken == submitted && !is_stopping)
        pthread_cond_wait(&has_work, &lock);
    bool has_job = taken < submitted;
    if (has_job)
        *job = queue[taken++ % QUEUE_SIZE];
    pthread_mutex_unlock(&lock);
    return has_job;
}

static void run_job(const struct job *job)
{
    DWELL_ZONE("job");
    DWELL_JOB_RUN(job->id);
    job->run(job->argument);
}

static void *work(void *name)
{
    dwell_thread_name(name);
    for (struct job job; take(&job);) {
        run_job(&job);
        pthread_mutex_lock(&lock);
        finished++;
        pthread_cond_signal(&has_finished);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

void jobs_start(void)
{
    static char names[WORKERS][16] = {"worker 1", "worker 2"};
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, names[i]);
}

void jobs_submit(job_function *run, int argument)
{
    pthread_mutex_lock(&lock);
    while (submitted - taken == QUEUE_SIZE)
        pthread_cond_wait(&has_finished, &lock);
    struct job job = {run, argument, .id = submitted + 1};
    DWELL_JOB_SUBMIT(job.id);
    queue[submitted++ % QUEUE_SIZE] = job;
    pthread_cond_signal(&has_work);
    pthread_mutex_unlock(&lock);
}

void jobs_wait(void)
{
    DWELL_ZONE("wait for jobs");
    pthread_mutex_lock(&lock);
    while (finished < submitted)
        pthread_cond_wait(&has_finished, &lock);
    pthread_mutex_unlock(&lock);
}

void jobs_stop(void)
{
    pthread_mutex_lock(&lock);
    is_stopping = true;
    pthread_cond_broadcast(&has_work);
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}
