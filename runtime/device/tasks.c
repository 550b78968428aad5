// The hooks of an RTOS. They write nothing: the next event says whose it is.
#include "runtime/device/state.h"

#if DWELL_TASKS
static void dwell_set_context(struct dwell_cpu *cpu)
{
    cpu->context = cpu->interrupt ? 2 * cpu->interrupt->id + 1 : cpu->task ? 2 * cpu->task->id : 0;
}

void dwell_task_switch(struct dwell_task *task)
{
    uintptr_t interrupts = dwell_port_mask();
    struct dwell_cpu *cpu = dwell_this_cpu();
    cpu->task = task;
    dwell_set_context(cpu);
    dwell_port_restore(interrupts);
}

struct dwell_task *dwell_interrupt_enter(struct dwell_task *interrupt)
{
    uintptr_t interrupts = dwell_port_mask();
    struct dwell_cpu *cpu = dwell_this_cpu();
    struct dwell_task *outer = cpu->interrupt;
    cpu->interrupt = interrupt;
    dwell_set_context(cpu);
    dwell_port_restore(interrupts);
    return outer;
}

void dwell_interrupt_leave(struct dwell_task *outer)
{
    dwell_interrupt_enter(outer);
}
#endif
