// A game's main loop at 60 frames a second, which stutters once in its five seconds.
#include "jobs.h"
#include "world.h"

#include <dwell.h>

#include <stdio.h>
#include <time.h>

enum { FRAMES = 300, FRAME_OF_EXPLOSION = 230, FRAME_NS = 1000000000 / 60 };

static void run_in_slices(job_function *run)
{
    for (int slice = 0; slice < SLICES; slice++)
        jobs_submit(run, slice);
    jobs_wait();
}

static void simulate(int frame)
{
    DWELL_ZONE("simulate");
    run_in_slices(world_move);
    if (frame == FRAME_OF_EXPLOSION)
        world_explode();
    world_fill_grid();
    run_in_slices(world_collide);
}

// Stands in for the display, which takes a picture at fixed moments.
static void wait_for_display(void)
{
    DWELL_ZONE("wait for display");
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ns = now.tv_sec * 1000000000LL + now.tv_nsec;
    nanosleep(&(struct timespec){.tv_nsec = FRAME_NS - now_ns % FRAME_NS}, NULL);
}

int main(void)
{
    dwell_thread_name("main");
    world_create();
    jobs_start();
    for (int frame = 1; frame <= FRAMES; frame++) {
        DWELL_FRAME();
        simulate(frame);
        int lit = world_draw();
        DWELL_COUNTER("lit pixels", lit);
        wait_for_display();
    }
    DWELL_FRAME();
    jobs_stop();
    printf("played %d frames\n", FRAMES);
    return 0;
}
