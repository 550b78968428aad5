// lint: --target=riscv32-unknown-elf -march=rv32imac -ffreestanding
#include "board.h"

#include <stdatomic.h>

#define UNCOUNTED __attribute__((no_instrument_function))
#define FINISHER (*(volatile uint32_t *)0x100000)
#define SOFTWARE_INTERRUPT ((volatile uint32_t *)0x2000000)
#define MTIME (*(volatile uint32_t *)0x200bff8)
#define UART_DATA (*(volatile uint8_t *)0x10000000)

enum { SOFTWARE = 3, TIMER = 7, MSTATUS_MIE = 8, FAULT_STATUS = 99 };

int main(void);
_Noreturn void board_reset(unsigned cpu); // for start.S

extern uint32_t bss_start[], bss_end[];

// Atomics are all whole words, which the A extension handles with no library.
static atomic_int is_booting = 1; // not in .bss, since it is read before that is cleared
static void (*_Atomic jobs[BOARD_CPUS])(void);
static void (*on_timer)(uintptr_t pc);

UNCOUNTED unsigned board_cpu(void)
{
    uintptr_t hart;
    __asm__ volatile("csrr %0, mhartid" : "=r"(hart));
    return (unsigned)hart;
}

UNCOUNTED __attribute__((interrupt("machine"), aligned(4))) static void trap(void)
{
    uintptr_t cause, pc;
    __asm__ volatile("csrr %0, mcause; csrr %1, mepc" : "=r"(cause), "=r"(pc));
    if ((intptr_t)cause >= 0)
        board_exit(FAULT_STATUS);
    if ((uint8_t)cause == TIMER)
        on_timer(pc);
    else
        SOFTWARE_INTERRUPT[board_cpu()] = 0;
}

// With interrupts masked, so that a wake-up cannot fall between the test and the sleep.
UNCOUNTED static void sleep_while_job_is(unsigned cpu, _Bool is_running)
{
    while ((jobs[cpu] != NULL) == is_running) {
        __asm__ volatile("csrc mstatus, %0" : : "i"(MSTATUS_MIE) : "memory");
        if ((jobs[cpu] != NULL) == is_running)
            __asm__ volatile("wfi");
        __asm__ volatile("csrs mstatus, %0" : : "i"(MSTATUS_MIE) : "memory");
    }
}

UNCOUNTED static void set_job(unsigned cpu, void (*job)(void))
{
    jobs[cpu] = job;
    __asm__ volatile("fence" ::: "memory");
    for (unsigned each = 0; each < BOARD_CPUS; each++)
        SOFTWARE_INTERRUPT[each] = 1;
}

UNCOUNTED void board_reset(unsigned cpu)
{
    if (cpu == 0) {
        for (volatile uint32_t *word = bss_start; word < bss_end; word++)
            *word = 0;
        is_booting = 0;
    }
    while (is_booting) {
    }
    __asm__ volatile("csrw mtvec, %0" : : "r"(trap));
    __asm__ volatile("csrw mie, %0" : : "r"(1 << SOFTWARE));
    __asm__ volatile("csrs mstatus, %0" : : "i"(MSTATUS_MIE) : "memory");
    if (cpu == 0)
        board_exit(main());
    for (;;) {
        sleep_while_job_is(cpu, 0);
        jobs[cpu]();
        set_job(cpu, NULL);
    }
}

UNCOUNTED uint32_t board_clock(void)
{
    return MTIME;
}

UNCOUNTED void board_wait_for(unsigned cpu)
{
    sleep_while_job_is(cpu, 1);
}

UNCOUNTED void board_run_on(unsigned cpu, void (*job)(void))
{
    board_wait_for(cpu);
    set_job(cpu, job);
}

UNCOUNTED void board_on_timer(void (*handler)(uintptr_t pc))
{
    on_timer = handler;
}

UNCOUNTED void board_write(const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size--; byte++)
        UART_DATA = *byte;
}

UNCOUNTED void board_exit(int status)
{
    FINISHER = (uint32_t)status << 16 | 0x3333;
    for (;;)
        __asm__ volatile("wfi");
}
