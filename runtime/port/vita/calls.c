// Counts calls in one table that all threads share, and follows where each thread is. Built with
// -mgeneral-regs-only, so that the usual way through hook.S need not save d0-d7.
// lint: --target=arm-linux-gnueabihf -Iexamples/vita/stand-in/include
#include "runtime/port/vita/run.h"

#include <errno.h>

// For hook.S. Both addresses are return addresses: the callee's, and the hook's.
bool dwell_vita_count_known_call(uint32_t site, uint32_t callee, uint32_t sp);
void dwell_vita_count_any_call(uint32_t site, uint32_t callee, uint32_t sp);
// NOLINTBEGIN(bugprone-reserved-identifier)
void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);
// NOLINTEND(bugprone-reserved-identifier)

enum { ARC_MASK = (1 << ARC_BITS) - 1, STACK_PAGE_BITS = 12, SHORTEST_INSTRUCTION = 2 };

static uint64_t key_of(uint32_t site, uint32_t callee)
{
    return (uint64_t)callee << 32 | site;
}

static uint32_t first_slot(uint32_t site, uint32_t callee)
{
    return hash_to_bits(site + callee * 31, ARC_BITS);
}

static void count(struct run *run, uint32_t site, uint32_t callee)
{
    uint64_t key = key_of(site, callee);
    uint32_t first = first_slot(site, callee);
    for (uint32_t i = 0; i < MOST_PROBES; i++) {
        struct arc *arc = &run->arcs[(first + i) & ARC_MASK];
        uint64_t found = LOAD(arc->key);
        if (found == key || (!found && CLAIM(arc->key, key))) {
            ADD(arc->calls, 1);
            return;
        }
    }
    ADD(run->lost_calls, 1);
}

// The stack pointer tells which thread this is with no call to the system.
static struct thread **stack_hint(struct run *run, uint32_t sp)
{
    return &run->stack_hints[hash_to_bits(sp >> STACK_PAGE_BITS, STACK_HINT_BITS)];
}

static void note_hook(struct thread *thread, uint32_t site, uint32_t callee)
{
    STORE(thread->place, callee - SHORTEST_INSTRUCTION);
    thread->hooked_site = site;
}

// False, with nothing counted, if the arc or this part of the stack is new.
bool dwell_vita_count_known_call(uint32_t site, uint32_t callee, uint32_t sp)
{
    struct run *run = LOAD(dwell_vita_counting);
    struct thread *thread = run ? LOAD(*stack_hint(run, sp)) : NULL;
    if (!thread || sp - LOAD(thread->stack) >= LOAD(thread->stack_size))
        return false;
    // A key changes only from 0, so a torn read matches nothing, and it needs no 64-bit atomic.
    struct arc *arc = &run->arcs[first_slot(site, callee)];
    for (; *(volatile uint64_t *)&arc->key != key_of(site, callee); arc++)
        if (!*(volatile uint64_t *)&arc->key || arc == &run->arcs[ARC_MASK])
            return false;
    ADD(arc->calls, 1);
    note_hook(thread, site, callee);
    return true;
}

// Starting may print, and the program may be about to read errno.
static struct run *counting_run(void)
{
    struct run *run = LOAD(dwell_vita_counting);
    if (run)
        return run;
    int program_errno = errno;
    dwell_vita_run();
    errno = program_errno;
    return ACQUIRE(dwell_vita_counting);
}

void dwell_vita_count_any_call(uint32_t site, uint32_t callee, uint32_t sp)
{
    struct run *run = counting_run();
    if (!run)
        return;
    count(run, site, callee);
    struct thread *thread = dwell_vita_this_thread(run);
    if (thread) {
        STORE(*stack_hint(run, sp), thread);
        note_hook(thread, site, callee);
    }
}

// The shadow stack. An inlined function calls these hooks too, with the site of the function that
// holds it, and only the frames before it can tell. A frame that is missing, because the stack was
// full or the run began later, costs no more than that.

static uint32_t depth_of(const struct thread *thread)
{
    uint32_t depth = LOAD(thread->depth); // once, since gprof_start may clear it
    return depth < DEEPEST_SHADOW ? depth : DEEPEST_SHADOW;
}

static bool share_a_frame(const struct shadow_frame *a, const struct shadow_frame *b)
{
    return a->sp == b->sp && a->site == b->site;
}

// Returns a return address into the caller, or what passes for one if `entered` is inlined.
static uint32_t push(struct thread *thread, struct shadow_frame entered)
{
    uint32_t depth = depth_of(thread), site = entered.site;
    for (; depth; depth--) { // drops what longjmp or an exception left behind
        const struct shadow_frame *top = &thread->shadow[depth - 1];
        if (top->sp > entered.sp)
            break;
        if (share_a_frame(top, &entered) && top->function != entered.function) {
            site = top->function + SHORTEST_INSTRUCTION;
            break;
        }
    }
    if (depth < DEEPEST_SHADOW)
        thread->shadow[depth++] = entered;
    STORE(thread->depth, depth);
    return site;
}

// Returns an address in the function that goes on. The hook may have been tail-called, and then
// `left.sp` is the caller's.
static uint32_t pop(struct thread *thread, struct shadow_frame left)
{
    uint32_t depth = depth_of(thread);
    for (uint32_t i = depth; i-- && thread->shadow[i].sp <= left.sp;) {
        if (thread->shadow[i].function == left.function && thread->shadow[i].site == left.site) {
            depth = i;
            break;
        }
    }
    STORE(thread->depth, depth);
    const struct shadow_frame *top = depth ? &thread->shadow[depth - 1] : NULL;
    bool was_inlined = top && share_a_frame(top, &left);
    return was_inlined ? top->function : left.site - SHORTEST_INSTRUCTION;
}

#define CALLER_FRAME(function, site)                                 \
    ((struct shadow_frame){(uintptr_t)(function), (uintptr_t)(site), \
                           (uintptr_t)__builtin_dwarf_cfa()})

// NOLINTBEGIN(bugprone-reserved-identifier)
void __cyg_profile_func_enter(void *function, void *site)
{
    struct run *run = counting_run();
    if (!run)
        return;
    struct shadow_frame frame = CALLER_FRAME(function, site);
    struct thread *thread = dwell_vita_this_thread(run);
    uint32_t from = frame.site;
    bool is_counted = false;
    if (thread) {
        is_counted = thread->hooked_site == frame.site;
        from = push(thread, frame);
        thread->hooked_site = 0;
        STORE(thread->place, frame.function);
        STORE(thread->tracks_exits, true);
    }
    if (!is_counted)
        count(run, from, frame.function + SHORTEST_INSTRUCTION);
}

void __cyg_profile_func_exit(void *function, void *site)
{
    struct run *run = LOAD(dwell_vita_counting);
    struct thread *thread = run ? dwell_vita_this_thread(run) : NULL;
    if (thread)
        STORE(thread->place, pop(thread, CALLER_FRAME(function, site)));
}
// NOLINTEND(bugprone-reserved-identifier)
