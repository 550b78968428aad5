// Counts calls in a small table. An arc that must give up its place is written to the stream.
#include "runtime/device/state.h"

#if DWELL_COUNTS
enum { DWELL_PROBES = 8 };

static inline struct dwell_arc *dwell_arc_at(const struct dwell_cpu *cpu, uintptr_t index)
{
    return &cpu->arcs[index & dwell_device.arc_mask];
}

static inline uintptr_t dwell_arc_home(uintptr_t site, uintptr_t callee)
{
    return (uint32_t)(site + (callee << 5)) * UINT32_C(0x9e3779b1) >> 16;
}

// An arc's calls are of all tasks, so they go under none.
static void dwell_write_arc(struct dwell_cpu *cpu, struct dwell_arc *arc)
{
    if (arc->calls && dwell_prepare(cpu, 0))
        dwell_trace_arc(&cpu->trace, arc->site, arc->callee, arc->calls);
    else if (arc->calls)
        dwell_lose(cpu, DWELL_TALLY_LOST_CALLS, arc->calls);
    arc->calls = 0;
}

void dwell_write_arcs(struct dwell_cpu *cpu)
{
    for (uintptr_t index = 0; index <= dwell_device.arc_mask; index++) {
        uintptr_t interrupts = dwell_port_mask();
        if (!dwell_claim(cpu)) {
            dwell_port_restore(interrupts);
            return;
        }
        dwell_write_arc(cpu, dwell_arc_at(cpu, index));
        dwell_release(cpu, interrupts);
    }
}

__attribute__((used, flatten)) bool dwell_count_known_call(uintptr_t site, uintptr_t callee)
{
    if (dwell_gate_v1_ <= 0)
        return true;
    uintptr_t interrupts = dwell_port_mask();
    struct dwell_cpu *cpu = dwell_this_cpu();
    bool is_counted = false;
    if (DWELL_CPUS == 1 ? !cpu->claimant : dwell_claim(cpu)) {
        struct dwell_arc *arc = dwell_arc_at(cpu, dwell_arc_home(site, callee));
        is_counted = arc->site == site && arc->callee == callee && (int32_t)arc->calls >= 0;
        if (is_counted)
            arc->calls++;
        if (DWELL_CPUS > 1)
            dwell_unlock(&cpu->claimant);
    }
    dwell_port_restore(interrupts);
    return is_counted;
}

// The arc's own entry near its home, or else the one there with the fewest calls.
static struct dwell_arc *dwell_find_arc(struct dwell_cpu *cpu, uintptr_t home, uintptr_t site,
                                        uintptr_t callee)
{
    struct dwell_arc *least = dwell_arc_at(cpu, home);
    for (uintptr_t probe = 0; probe < DWELL_PROBES; probe++) {
        struct dwell_arc *arc = dwell_arc_at(cpu, home + probe);
        if (arc->site == site && arc->callee == callee)
            return arc;
        least = arc->calls < least->calls ? arc : least;
    }
    dwell_write_arc(cpu, least);
    least->site = site;
    least->callee = callee;
    return least;
}

__attribute__((used)) void dwell_count_new_call(uintptr_t site, uintptr_t callee)
{
    uintptr_t interrupts = dwell_port_mask();
    struct dwell_cpu *cpu = dwell_this_cpu();
    if (!dwell_claim(cpu)) {
        dwell_lose(cpu, DWELL_TALLY_LOST_CALLS, 1);
        dwell_port_restore(interrupts);
        return;
    }
    if (dwell_gate_v1_ > 0) {
        struct dwell_arc *arc = dwell_find_arc(cpu, dwell_arc_home(site, callee), site, callee);
        if ((int32_t)++arc->calls < 0)
            dwell_write_arc(cpu, arc);
    }
    dwell_release(cpu, interrupts);
}

static void dwell_count(uintptr_t site, uintptr_t callee)
{
    if (!dwell_count_known_call(site, callee))
        dwell_count_new_call(site, callee);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
// An entry counts as two arcs, of which the reader keeps one: an inlined function calls this too.
void __cyg_profile_func_enter(void *function, void *site)
{
    enum { INTO_FUNCTION = 2 };
    uintptr_t entry = (uintptr_t)__builtin_return_address(0);
    dwell_count((uintptr_t)site, entry);
    dwell_count(entry, (uintptr_t)function + INTO_FUNCTION);
}

void __cyg_profile_func_exit(void *function, void *site)
{
    (void)function;
    (void)site;
}
// NOLINTEND(bugprone-reserved-identifier)
#else
void dwell_write_arcs(struct dwell_cpu *cpu)
{
    (void)cpu;
}
#endif
