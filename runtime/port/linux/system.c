#include "runtime/port/linux/system.h"

#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#ifdef __x86_64__
#include <asm/prctl.h>
#endif

// 32-bit targets have these under other names.
#ifndef SYS_clock_gettime64
#define SYS_clock_gettime64 SYS_clock_gettime
#endif
#ifndef SYS_mmap2
#define SYS_mmap2 SYS_mmap
#endif

int64_t dwell_clock_ns(int clock)
{
    struct {
        int64_t seconds, nanoseconds;
    } now = {0, 0};
    dwell_syscall(SYS_clock_gettime64, clock, &now);
    return now.seconds * 1000000000 + now.nanoseconds;
}

int64_t dwell_now_ns(void)
{
    return dwell_clock_ns(CLOCK_MONOTONIC);
}

const char *dwell_environment(const char *name)
{
    for (char **entry = environ; entry && *entry; entry++) {
        size_t length = 0;
        while (name[length] && name[length] == (*entry)[length])
            length++;
        if (!name[length] && (*entry)[length] == '=')
            return (*entry)[length + 1] ? *entry + length + 1 : NULL;
    }
    return NULL;
}

// A static program resolves its indirect functions before it has thread-local storage.
static bool has_thread_pointer(void)
{
#ifdef __x86_64__
    unsigned long pointer = 0;
    dwell_syscall(SYS_arch_prctl, ARCH_GET_FS, &pointer);
    return pointer != 0;
#elif defined __i386__
    uint16_t selector;
    __asm__("mov %%gs, %0" : "=r"(selector));
    return selector != 0;
#else
    return __builtin_thread_pointer() != NULL;
#endif
}

bool dwell_libc_is_ready(void)
{
    return environ && has_thread_pointer();
}

static void *map(size_t size, int flags, int descriptor)
{
    long address =
        dwell_syscall(SYS_mmap2, NULL, size, PROT_READ | PROT_WRITE, flags, descriptor, 0L);
    return address == -1 ? NULL : (void *)address;
}

void *dwell_map_shared(int descriptor, size_t size)
{
    return map(size, MAP_SHARED, descriptor);
}

void *dwell_map_private(size_t size)
{
    return map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

void *dwell_map_wiped_on_fork(size_t size)
{
    void *memory = dwell_map_private(size);
    if (memory)
        dwell_syscall(SYS_madvise, memory, size, MADV_WIPEONFORK);
    return memory;
}

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

static DWELL_THREAD_LOCAL volatile bool is_guarded;

bool dwell_guard_enter(struct dwell_guard *guard)
{
    // A blocked fault would kill a program that handles its own, such as a stack overflow.
    static const uint64_t all_but_faults =
        ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS));
    if (is_guarded)
        return false;
    dwell_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all_but_faults, &guard->signal_mask,
                  sizeof(uint64_t));
    is_guarded = true;
    return true;
}

void dwell_guard_leave(const struct dwell_guard *guard)
{
    is_guarded = false;
    dwell_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &guard->signal_mask, NULL, sizeof(uint64_t));
}
