// The thread that wakes each period and charges every other thread's CPU time to an address.
// lint: --target=arm-linux-gnueabihf -Iexamples/vita/stand-in/include
#include "runtime/port/vita/run.h"

#include <psp2/kernel/threadmgr.h>
#include <string.h>

struct cpu_context {
    uint32_t size, cpsr, r[15], pc, more[4];
};

// The SDK's stubs export these, but its headers do not declare them.
int sceKernelSuspendThreadForVM(SceUID thread);
int sceKernelResumeThreadForVM(SceUID thread);
int sceKernelGetThreadContextForVM(SceUID thread, struct cpu_context *cpu, void *vfp);

enum { HIGHEST_PRIORITY = 64, STACK_SIZE = 16 << 10 };
enum { RUNNING_OR_READY = 1 | 2, ENDED = 16 }; // a thread's status
enum {
    ANY_CPU = SCE_KERNEL_CPU_MASK_USER_0 | SCE_KERNEL_CPU_MASK_USER_1 | SCE_KERNEL_CPU_MASK_USER_2
};

static SceUID sampler;
static struct run *sampled_run; // NULL tells the sampler to end

// 0 if the system refuses, which it decides thread by thread.
static uint32_t real_pc(SceUID thread)
{
    struct cpu_context context = {.size = sizeof context};
    if (sceKernelSuspendThreadForVM(thread) < 0)
        return 0;
    int error = sceKernelGetThreadContextForVM(thread, &context, NULL);
    sceKernelResumeThreadForVM(thread);
    return error < 0 ? 0 : context.pc;
}

static bool add_sample(struct run *run, struct sample new)
{
    uint32_t first = hash_to_bits(new.pc + (new.thread << 24), SAMPLE_BITS);
    for (uint32_t i = 0; i < MOST_PROBES; i++) {
        struct sample *old = &run->samples[(first + i) % (1 << SAMPLE_BITS)];
        if (!old->periods || (old->pc == new.pc && old->thread == new.thread)) {
            new.periods += old->periods;
            *old = new;
            return true;
        }
    }
    return false;
}

static void take_sample(struct run *run, const struct thread *thread, uint32_t periods)
{
    enum attribution attribution = BY_REAL_PC;
    uint32_t pc = real_pc(thread->id);
    if (!pc) {
        attribution = LOAD(thread->tracks_exits) ? BY_EXITS : BY_LAST_ENTERED;
        pc = LOAD(thread->place);
    }
    if (pc && add_sample(run, (struct sample){pc & ~THUMB_BIT, thread->number, periods}))
        run->periods_by[attribution] += periods;
    else
        run->lost_periods += periods;
}

static void retire(struct run *run, struct thread *thread)
{
    run->unseen_us += thread->unsampled_us;
    memset(&thread->number, 0, sizeof *thread - offsetof(struct thread, number));
    PUBLISH(thread->id, 0);
}

// A sleep lasts longer than was asked, so a sample stands for the CPU time that the thread has
// used since its last. That of a waiting thread is kept until it is next found at work.
static void visit(struct run *run, struct thread *thread)
{
    SceKernelThreadInfo info = {.size = sizeof info};
    if (sceKernelGetThreadInfo(thread->id, &info) < 0 || info.status & ENDED) {
        retire(run, thread);
        return;
    }
    if (LOAD(dwell_vita_counting))
        thread->unsampled_us += info.runClocks - thread->run_us;
    thread->run_us = info.runClocks;
    if (info.status & RUNNING_OR_READY && thread->unsampled_us >= PERIOD_US) {
        take_sample(run, thread, (uint32_t)(thread->unsampled_us / PERIOD_US));
        thread->unsampled_us %= PERIOD_US;
    }
}

static int sample_until_stopped(SceSize size, void *arguments)
{
    (void)size, (void)arguments;
    for (struct run *run; sceKernelDelayThread(PERIOD_US), (run = ACQUIRE(sampled_run));)
        for (size_t i = 0; i < 1 << THREAD_BITS; i++)
            if (ACQUIRE(run->threads[i].is_ready))
                visit(run, &run->threads[i]);
    return 0;
}

int dwell_vita_start_sampler(struct run *run)
{
    PUBLISH(sampled_run, run);
    sampler = sceKernelCreateThread("dwell", sample_until_stopped, HIGHEST_PRIORITY, STACK_SIZE, 0,
                                    ANY_CPU, NULL);
    if (sampler < 0)
        return sampler;
    int error = sceKernelStartThread(sampler, 0, NULL);
    if (error >= 0)
        return 0;
    sceKernelDeleteThread(sampler);
    return error;
}

void dwell_vita_stop_sampler(void)
{
    PUBLISH(sampled_run, NULL);
    sceKernelWaitThreadEnd(sampler, NULL, NULL);
    sceKernelDeleteThread(sampler);
}
