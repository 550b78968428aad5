// lint: --target=arm-none-eabi -mcpu=cortex-a9 -ffreestanding -Iexamples/smp -Iexamples/smp/board
// Runs six tasks on four cores. The exit status is the number of the first check that fails.
#include "scheduler.h"

#include <stdatomic.h>

enum { TASKS = 6, STEPS = 1000000, STEPS_AWAKE = 100000 };

static struct task tasks[TASKS];
static atomic_uint right_sums, created, idle_tasks, switches, ticks;

static void add_up(void)
{
    volatile double step = 0.5;
    double sum = 0;
    for (int done = 0; done < STEPS; done++) {
        sum += step;
        if (done % STEPS_AWAKE == 0)
            task_sleep(BOARD_CLOCK_HZ / 1000);
    }
    right_sums += sum == STEPS * step;
}

static void count_task(const struct task *task, _Bool is_idle)
{
    created += task->name != NULL;
    idle_tasks += is_idle;
}

static void count_switch(const struct task *task)
{
    switches += task->run != NULL;
}

static void count_tick(void)
{
    ticks++;
}

int main(void)
{
    static const struct scheduler_hooks hooks = {
        .task_created = count_task, .task_switched_in = count_switch, .ticked = count_tick};
    for (struct task *task = tasks; task < tasks + TASKS; task++) {
        task->name = "add up";
        task->run = add_up;
        task->slice = 1;
    }
    scheduler_run(tasks, TASKS, BOARD_CPUS, &hooks);

    unsigned migrated = 0;
    for (const struct task *task = tasks; task < tasks + TASKS; task++)
        migrated += (task->cpus_seen & (task->cpus_seen - 1)) != 0;
    if (right_sums != TASKS)
        return 1;
    if (created != TASKS + BOARD_CPUS || idle_tasks != BOARD_CPUS)
        return 2;
    if (switches <= TASKS || ticks == 0)
        return 3;
    return migrated ? 0 : 4;
}
