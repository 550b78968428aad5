// Where the runtime meets libc: start-up, fork, unloading, and the gprof functions it replaces.
#include "runtime/port/linux/lifecycle.h"

#include "runtime/port/linux/alone/alone.h"
#include "runtime/port/linux/alone/exits.h"
#include "runtime/port/linux/calls.h"
#include "runtime/port/linux/phase.h"
#include "runtime/port/linux/share.h"
#include "runtime/port/linux/tick_ring.h"
#include "runtime/port/linux/zones/gate.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

// These are the names that libc and the compiler's start-up code call.
// NOLINTBEGIN(bugprone-reserved-identifier)
DWELL_EXPORT void __cxa_finalize(void *library);
DWELL_EXPORT void __monstartup(unsigned long low, unsigned long high);
DWELL_EXPORT void _mcleanup(void);
DWELL_EXPORT void moncontrol(int is_on);
static void own_moncontrol(int is_on) __attribute__((alias("moncontrol")));

// `-Wl,-u,dwell_runtime` takes this file from libdwell.a. It brings our pthread_create, which the
// program may call only through other libraries.
DWELL_EXPORT __typeof__(pthread_create) *const dwell_runtime = pthread_create;

static void forget_parent(void)
{
    dwell_share_forget_parent();
    dwell_calls_forget_parent();
    dwell_zones_forget_parent();
}

void *dwell_next_function(void *_Atomic *cache, const char *name)
{
    if (!*cache) {
        void *function = dlsym(RTLD_NEXT, name);
        if (!function)
            dlerror(); // or the program would find our failure there
        *cache = function ? function : (void *)cache;
    }
    return *cache == (void *)cache ? NULL : *cache;
}

// Whether another copy of the runtime comes before this one, as libdwell.a in the program comes
// before a preloaded libdwell.so. That copy gets the hooks' calls, so it must do all the rest too.
static bool is_shadowed(void)
{
    static void *_Atomic cache;
    void (*volatile first)(int) = moncontrol;
    return first != own_moncontrol && dwell_next_function(&cache, "moncontrol");
}

__attribute__((constructor(101))) void dwell_runtime_start(void)
{
    static _Atomic int has_started;
    if (atomic_exchange(&has_started, true))
        return;
    dwell_exits_prepare();
    if (is_shadowed())
        return;
    dwell_calls_start();
    dwell_zones_start();
    if (dwell_share_is_wanted() || dwell_alone_is_wanted())
        pthread_atfork(NULL, NULL, forget_parent);
    dwell_tick_ring_start(); // first, or what follows would seem to be from before the exec
    dwell_phase_start();
    dwell_alone_start();
}

// The start-up code of -pg calls these. Doing nothing keeps glibc from starting its own timer
// and from writing gmon.out.
void __monstartup(unsigned long low, unsigned long high)
{
    (void)low;
    (void)high;
}

DWELL_EXPORT void monstartup(unsigned long low, unsigned long high)
    __attribute__((alias("__monstartup")));

void _mcleanup(void)
{
}

// glibc's would arm its timer, on a histogram that was never allocated.
void moncontrol(int is_on)
{
    (void)is_on;
}

// Spans the libraries that this thread has finalised since its last dlclose ended.
static DWELL_THREAD_LOCAL uintptr_t finalised_start = UINTPTR_MAX, finalised_end;

static int retire_if_holding(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *segment = library->dlpi_phdr;
         segment < library->dlpi_phdr + library->dlpi_phnum; segment++) {
        if (segment->p_type == PT_LOAD) {
            uintptr_t at = library->dlpi_addr + segment->p_vaddr;
            start = at < start ? at : start;
            end = at + segment->p_memsz;
        }
    }
    bool is_holding = (uintptr_t)address >= start && (uintptr_t)address < end;
    if (is_holding) {
        dwell_alone_retire(start, end - start);
        dwell_calls_retire(start, end - start);
        finalised_start = start < finalised_start ? start : finalised_start;
        finalised_end = end > finalised_end ? end : finalised_end;
    }
    return is_holding;
}

// Each library calls this shortly before it is unmapped, with the loader's lock held. Waiting for
// the end of dlclose would leave a moment in which another library could take its addresses.
__attribute__((weak)) void __cxa_finalize(void *library)
{
    static void *_Atomic cache;
    void (*in_libc)(void *) = dwell_next_function(&cache, "__cxa_finalize");
    if (in_libc)
        in_libc(library);
    dwell_tick_ring_note_unload();
    if (dwell_share_next_chunk(NULL) || dwell_alone_is_wanted())
        dl_iterate_phdr(retire_if_holding, library);
}
// NOLINTEND(bugprone-reserved-identifier)

// Destructors that have a priority run later still. The arcs that they make are this thread's, so
// it is enough to retire them before it goes on. In a static program, this would replace libc's.
#ifdef DWELL_SHARED_LIBRARY
DWELL_EXPORT int dlclose(void *library)
{
    static void *_Atomic cache;
    int (*in_libc)(void *) = dwell_next_function(&cache, "dlclose");
    int result = in_libc(library);
    if (finalised_end)
        dwell_calls_retire(finalised_start, finalised_end - finalised_start);
    finalised_start = UINTPTR_MAX;
    finalised_end = 0;
    return result;
}
#endif
