#include "runtime/port/linux/tick_ring.h"

#include "format/tick_ring.h"
#include "runtime/port/linux/phase.h"
#include "runtime/port/linux/share.h"
#include "runtime/port/linux/system.h"
#include "runtime/port/linux/ticks.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { USUAL_STACK = 8 << 20, LEAST_FOREIGN_COPY = 64 << 10, MAPS_BUFFER = 32 << 10 };

static int64_t period_ns;
static size_t most_stack, wanted_ring_size, ring_size;
static struct dwell_tick_ring *_Atomic ring;
static _Atomic unsigned long long published_loads;

// A child made by vfork or a raw clone still sees its parent's ring.
static bool has_own_ring(void)
{
    return ring && ring->pid == (uint32_t)dwell_syscall(SYS_getpid);
}

static struct dwell_tick_record *claim(uint64_t position, size_t size)
{
    struct dwell_tick_record *record =
        (void *)((char *)ring + DWELL_TICK_UNIT + (position & (ring_size - 1)));
    // The recorder reads both sizes of an unfinished record, to step over it if the process dies.
    __atomic_store_n(&record->size, (uint32_t)size, __ATOMIC_RELAXED);
    return record;
}

// NULL if the ring is full.
static struct dwell_tick_record *reserve(size_t body_size)
{
    size_t size = (sizeof(struct dwell_tick_record) + body_size + DWELL_TICK_UNIT - 1) &
                  -(size_t)DWELL_TICK_UNIT;
    uint64_t head = ring->head;
    size_t padding;
    do {
        size_t until_end = ring_size - (head & (ring_size - DWELL_TICK_UNIT));
        padding = until_end < size ? until_end : 0;
        if (head % DWELL_TICK_UNIT || size > ring_size ||
            (int64_t)(head + padding + size - ring->tail) > (int64_t)ring_size)
            return NULL;
    } while (!atomic_compare_exchange_weak(&ring->head, &head, head + padding + size));
    if (padding)
        claim(head, padding)->kind = DWELL_TICK_PADDING;
    struct dwell_tick_record *record = claim(head + padding, size);
    __atomic_store_n(&record->body_size, (uint32_t)body_size, __ATOMIC_RELAXED);
    record->time_ns = dwell_now_ns();
    return record;
}

// Returns the stack pointer.
static uintptr_t save_registers(const mcontext_t *from, struct dwell_tick_sample *to)
{
#if defined(__x86_64__)
    static const uint8_t by_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < sizeof by_number; i++)
        to->registers[i] = (uint64_t)from->gregs[by_number[i]];
    to->pc = (uint64_t)from->gregs[REG_RIP];
    return (uintptr_t)from->gregs[REG_RSP];
#elif defined(__aarch64__)
    for (size_t i = 0; i < 31; i++)
        to->registers[i] = from->regs[i];
    to->pc = from->pc;
    return to->registers[31] = from->sp;
#else // the recorder unwinds no others
    (void)from;
    return to->pc = 0;
#endif
}

// Where a coroutine's stack ends is unknown, and most of a full copy would be its neighbours.
static size_t stack_to_copy(uintptr_t depth)
{
    size_t size = depth;
    if (depth > most_stack && depth > USUAL_STACK)
        size = most_stack / 8 > LEAST_FOREIGN_COPY ? most_stack / 8 : LEAST_FOREIGN_COPY;
    size = size < most_stack ? size : most_stack;
    return size < ring_size / 4 ? size : ring_size / 4;
}

static void on_tick(const struct dwell_tick *tick)
{
    if (!tick->periods || !has_own_ring())
        return;
    if (dwell_ticks_missed_threads())
        ring->is_incomplete = true;
    struct dwell_tick_sample scratch;
    uintptr_t stack = save_registers(&tick->context->uc_mcontext, &scratch);
    size_t size = stack_to_copy(tick->stack_top - stack);
    struct dwell_tick_record *record = reserve(sizeof scratch + size);
    if (!record) {
        ring->lost_samples++;
        ring->lost_periods += tick->periods;
        return;
    }
    struct dwell_tick_sample *sample = (struct dwell_tick_sample *)record->body;
    sample->tid = tick->tid;
    sample->periods = tick->periods;
    sample->kernel_periods = tick->kernel_periods;
    dwell_syscall(SYS_getcpu, &sample->cpu, NULL, NULL);
    dwell_syscall(SYS_prctl, PR_GET_NAME, sample->thread_name, 0L, 0L, 0L);
    save_registers(&tick->context->uc_mcontext, sample);
    record->body_size = (uint32_t)(sizeof *sample + dwell_tick_read(sample->stack, stack, size));
    record->kind = DWELL_TICK_SAMPLE;
}

static void publish(enum dwell_tick_kind kind, const char *text, size_t size)
{
    struct dwell_tick_record *record = reserve(size);
    if (!record)
        return;
    for (size_t i = 0; i < size; i++)
        ((char *)record->body)[i] = text[i];
    record->kind = kind;
}

// Keeps the lines such as "7f10c000-7f10d000 r-xp ...", and publishes them whenever they fill the
// buffer. The recorder reads the same file, but a process may be gone before it gets there.
static void filter_maps(long descriptor, char *buffer)
{
    size_t end = 0, line = 0, space = 0;
    for (long got;
         (got = dwell_syscall(SYS_read, descriptor, buffer + end, MAPS_BUFFER - end)) > 0;) {
        for (const char *next = buffer + end, *stop = next + got; next < stop;) {
            char letter = buffer[end++] = *next++;
            if (letter == ' ' && !space)
                space = end - line;
            if (letter == '\n') {
                line = end = buffer[line + space + 2] == 'x' ? end : line;
                space = 0;
            }
        }
        if (line > MAPS_BUFFER / 2) {
            publish(DWELL_TICK_MAPS, buffer, line);
            for (size_t i = line; i < end; i++)
                buffer[i - line] = buffer[i];
            end -= line;
            line = 0;
        }
    }
    publish(DWELL_TICK_MAPS, buffer, line);
}

static void publish_maps(void)
{
    char *buffer = dwell_map_private(MAPS_BUFFER);
    if (!buffer)
        return;
    long descriptor =
        dwell_syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        descriptor = dwell_syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        filter_maps(descriptor, buffer);
        dwell_syscall(SYS_close, descriptor);
    }
    dwell_syscall(SYS_munmap, buffer, MAPS_BUFFER);
}

static bool share_ring(int descriptor, bool is_forked)
{
    for (ring_size = wanted_ring_size;
         ring_size && DWELL_TICK_UNIT + ring_size > dwell_share_capacity();)
        ring_size /= 2;
    struct dwell_tick_ring *made =
        ring_size >= MAPS_BUFFER && dwell_share_size_file(descriptor, DWELL_TICK_UNIT + ring_size)
            ? dwell_map_shared(descriptor, DWELL_TICK_UNIT + ring_size)
            : NULL;
    if (!made)
        return false;
    made->magic = DWELL_TICK_RING_MAGIC;
    made->pid = (uint32_t)dwell_syscall(SYS_getpid);
    made->is_forked = is_forked;
    made->created_ns = dwell_now_ns();
    dwell_syscall(SYS_prctl, PR_GET_NAME, made->name, 0L, 0L, 0L);
    ring = made;
    publish_maps();
    return dwell_share_send(descriptor);
}

// The child of a fork reports its own failure through its parent's ring.
static void open_ring(void)
{
    struct dwell_tick_ring *parents = atomic_exchange(&ring, NULL);
    size_t parents_size = ring_size;
    long descriptor = dwell_syscall(SYS_memfd_create, "dwell", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool is_shared = descriptor >= 0 && share_ring((int)descriptor, parents != NULL);
    if (descriptor >= 0)
        dwell_syscall(SYS_close, descriptor);
    if (!is_shared && ring)
        dwell_syscall(SYS_munmap, atomic_exchange(&ring, NULL), DWELL_TICK_UNIT + ring_size);
    if (parents) {
        parents->is_incomplete |= !is_shared;
        dwell_syscall(SYS_munmap, parents, DWELL_TICK_UNIT + parents_size);
    }
}

static void open_ring_guarded(void)
{
    struct dwell_guard guard;
    bool is_guarded = dwell_guard_enter(&guard); // a hook holds the guard already
    open_ring();
    if (is_guarded)
        dwell_guard_leave(&guard);
}

static size_t take_number(const char **text)
{
    size_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = 10 * number + (size_t)(**text - '0');
    *text += **text == ',';
    return number;
}

static int count_loads(struct dl_phdr_info *library, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = library->dlpi_adds;
    return true;
}

static bool has_loaded_more(void)
{
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    return atomic_exchange(&published_loads, loads) != loads;
}

void dwell_tick_ring_open(void)
{
    static _Atomic int was_tried;
    if (atomic_exchange(&was_tried, true))
        return;
    const char *request = dwell_environment(DWELL_TICKS_VARIABLE);
    if (!request || !dwell_share_is_wanted())
        return;
    period_ns = (int64_t)take_number(&request);
    most_stack = take_number(&request);
    wanted_ring_size = take_number(&request);
    if (period_ns > 0 && (wanted_ring_size & (wanted_ring_size - 1)) == 0)
        open_ring_guarded();
}

void dwell_tick_ring_start(void)
{
    dwell_tick_ring_open();
    if (!ring)
        return;
    if (!dwell_ticks_start(period_ns, on_tick))
        ring->is_incomplete = true;
    pthread_atfork(NULL, NULL, open_ring_guarded);
}

void dwell_tick_ring_note_unload(void)
{
    struct dwell_guard guard;
    if (!has_own_ring())
        return;
    bool is_stale = has_loaded_more();
    if (!dwell_guard_enter(&guard))
        return;
    if (is_stale)
        publish_maps();
    publish(DWELL_TICK_UNLOAD, NULL, 0);
    ring->is_incomplete |= dwell_ticks_missed_threads() != 0;
    dwell_guard_leave(&guard);
}
