// Eight threads of nested zones. Each times its own waits, from inside and from outside the zone,
// and the program prints both sums: whatever the load, the zones must lie between them.
#include <dwell.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { THREADS = 8, JOBS = 10, STEPS = 500, WAIT_NS = 2000000 };

static atomic_llong inside_ns, outside_ns;

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void wait_in_zone(void)
{
    DWELL_ZONE("wait");
    long long start_ns = now_ns();
    nanosleep(&(struct timespec){.tv_nsec = WAIT_NS}, NULL);
    inside_ns += now_ns() - start_ns;
}

static void run_job(void)
{
    DWELL_ZONE("job");
    for (int i = 0; i < STEPS; i++) {
        DWELL_ZONE("step");
        DWELL_ZONE_AT(2, "detail");
    }
    long long start_ns = now_ns();
    wait_in_zone();
    outside_ns += now_ns() - start_ns;
}

static void *work(void *name)
{
    dwell_thread_name(name);
    for (int i = 0; i < JOBS; i++)
        run_job();
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    char names[THREADS][40];
    for (int i = 0; i < THREADS; i++) {
        snprintf(names[i], sizeof names[i], "worker with a long name %d", i);
        pthread_create(&threads[i], NULL, work, names[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("{\"inside\": %lld, \"outside\": %lld}\n", inside_ns, outside_ns);
}
