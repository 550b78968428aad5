// Starts, pauses and ends runs.
// lint: --target=arm-linux-gnueabihf -Iexamples/vita/stand-in/include
#include "runtime/port/vita/run.h"

#include "dwell.h"
#include "runtime/port/vita/output.h"
#include "vitagprof.h"

#include <psp2/kernel/processmgr.h>
#include <psp2/kernel/sysmem.h>
#include <psp2/kernel/threadmgr.h>
#include <stdio.h>
#include <string.h>

enum { PAGE = 4096, BLOCK_SIZE = (sizeof(struct run) + PAGE - 1) / PAGE * PAGE };
enum { ALL_LEVELS = 256, RETRY_US = 100 };
_Static_assert(BLOCK_SIZE < 1 << 20, "a run must fit in 1 MB");

struct run *dwell_vita_counting;
int dwell_gate_v1_ = ALL_LEVELS; // open, so that a zone can start the first run

static struct run *block, *in_progress;
static bool has_started, is_paused, is_locked;
static int levels = ALL_LEVELS, last_error;

// It sleeps, or a thread of higher priority would starve the holder.
static void lock(void)
{
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
        sceKernelDelayThread(RETRY_US);
}

// Tells the hooks what was decided under the lock.
static void unlock(void)
{
    PUBLISH(dwell_vita_counting, is_paused ? NULL : in_progress);
    STORE(dwell_gate_v1_, has_started && !in_progress ? -1 : is_paused ? 0 : levels);
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
}

static int allocate_block(void)
{
    void *base = NULL;
    SceUID id = sceKernelAllocMemBlock("dwell", SCE_KERNEL_MEMBLOCK_TYPE_USER_RW, BLOCK_SIZE, NULL);
    if (id < 0)
        return id;
    int error = sceKernelGetMemBlockBase(id, &base);
    if (error < 0) {
        sceKernelFreeMemBlock(id);
        return error;
    }
    block = base;
    memset(block->labels, 0, sizeof block->labels);
    return 0;
}

static void start(void)
{
    last_error = block ? 0 : allocate_block();
    if (!last_error) {
        memset(block, 0, offsetof(struct run, labels));
        block->started_us = sceKernelGetProcessTimeWide();
        last_error = dwell_vita_start_sampler(block);
    }
    PUBLISH(in_progress, last_error ? NULL : block);
    PUBLISH(dwell_vita_counting, is_paused ? NULL : in_progress);
    PUBLISH(has_started, true);
    if (last_error)
        fprintf(stderr, "dwell: cannot start: error 0x%08x; it needs a thread and %d KB\n",
                (unsigned)last_error, BLOCK_SIZE / 1024);
}

static void stop(void)
{
    PUBLISH(dwell_vita_counting, NULL);
    PUBLISH(in_progress, NULL);
    block->ended_us = sceKernelGetProcessTimeWide();
    dwell_vita_stop_sampler();
}

struct run *dwell_vita_run(void)
{
    if (!ACQUIRE(has_started)) {
        lock();
        if (!has_started)
            start();
        unlock();
    }
    return ACQUIRE(in_progress);
}

void gprof_start(void)
{
    lock();
    if (in_progress)
        stop();
    is_paused = false;
    start();
    unlock();
}

void gprof_stop(const char *filename, int should_dump)
{
    lock();
    if (in_progress) {
        stop();
        if (should_dump)
            last_error = dwell_vita_write(block, filename ? filename : "ux0:/data/gmon.out");
    }
    unlock();
}

int gprof_error(void)
{
    return LOAD(last_error);
}

void dwell_start(void)
{
    lock();
    is_paused = false;
    unlock();
}

void dwell_stop(void)
{
    lock();
    is_paused = true;
    unlock();
}

void dwell_set_level(int level)
{
    lock();
    levels = level < 0 ? 0 : level < ALL_LEVELS ? level + 1 : ALL_LEVELS;
    unlock();
}

// Only `dwell record --last` keeps a recent past to save.
void dwell_snapshot(void)
{
}
