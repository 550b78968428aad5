// The table of living threads. A thread adds itself, and the sampler frees its slot when it ends.
// It is keyed by id because vitasdk's __thread can be one variable for all threads.
// lint: --target=arm-linux-gnueabihf -Iexamples/vita/stand-in/include
#include "runtime/port/vita/run.h"

#include <psp2/kernel/threadmgr.h>
#include <string.h>

enum { SLOTS = 1 << THREAD_BITS };

static void introduce(struct run *run, struct thread *thread)
{
    SceKernelThreadInfo info = {.size = sizeof info};
    sceKernelGetThreadInfo(thread->id, &info);
    uint32_t number = ADD(run->thread_count, 1) + 1;
    if (number <= MOST_NAMES) {
        thread->number = number;
        run->names[number].id = thread->id;
        memcpy(run->names[number].text, info.name, sizeof run->names->text - 1);
    }
    thread->run_us = info.runClocks;
    thread->stack = (uintptr_t)info.stack;
    thread->stack_size = (uint32_t)info.stackSize;
    PUBLISH(thread->is_ready, true);
}

struct thread *dwell_vita_this_thread(struct run *run)
{
    int id = sceKernelGetThreadId();
    uint32_t first = hash_to_bits((uint32_t)id, THREAD_BITS);
    for (uint32_t i = 0; i < SLOTS; i++) {
        struct thread *thread = &run->threads[(first + i) % SLOTS];
        if (LOAD(thread->id) == id)
            return thread;
    }
    for (uint32_t i = 0; i < SLOTS; i++) {
        struct thread *thread = &run->threads[(first + i) % SLOTS];
        if (!LOAD(thread->id) && CLAIM(thread->id, id)) {
            introduce(run, thread);
            return thread;
        }
    }
    STORE(run->has_missed_threads, true);
    return NULL;
}
