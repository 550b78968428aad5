// Twenty frames. The 7th has a long job on another thread, and the 15th sleeps outside any zone.
#include "spin.h"

#include <dwell.h>

#include <pthread.h>
#include <stdint.h>
#include <unistd.h>

enum { FRAMES = 20, BUSY_FRAME = 7, SLEEPY_FRAME = 15, JOB = 1 };

NOINLINE static void load_level(void)
{
    DWELL_ZONE("load");
    SPIN_MS(400);
}

static void *work(void *frame)
{
    dwell_thread_name("the \"worker\"");
    DWELL_ZONE("job");
    DWELL_JOB_RUN(JOB);
    if (*(int *)frame == BUSY_FRAME)
        load_level();
    return NULL;
}

static void update(int frame)
{
    DWELL_ZONE_VALUE("update", frame);
    pthread_t worker;
    DWELL_JOB_SUBMIT(JOB);
    pthread_create(&worker, NULL, work, &frame);
    SPIN_MS(2);
    pthread_join(worker, NULL);
}

int main(void)
{
    dwell_thread_name("main");
    for (int frame = 1; frame <= FRAMES; frame++) {
        DWELL_FRAME();
        DWELL_COUNTER("score", 10 * frame - 50);
        if (frame % BUSY_FRAME == 0)
            DWELL_MARK("=odd \"name\"\033[2J</script>\xff");
        update(frame);
        if (frame == SLEEPY_FRAME)
            usleep(400000);
    }
    DWELL_FRAME();
    return 0;
}
