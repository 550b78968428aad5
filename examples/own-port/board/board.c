// lint: --target=aarch64-none-elf -ffreestanding
#include "board.h"

// Otherwise -pg would count the profiler's own clock, timer and output.
#define UNCOUNTED __attribute__((no_instrument_function))

#define GIC_DISTRIBUTOR ((volatile uint32_t *)0x08000000)
#define GIC_CPU ((volatile uint32_t *)0x08010000)
#define UART ((volatile uint32_t *)0x09000000)

enum { GIC_CONTROL = 0, GIC_PRIORITY_MASK = 1, GIC_ACKNOWLEDGE = 3, GIC_END = 4, GIC_ENABLE = 64 };
enum { UART_DATA = 0, UART_FLAGS = 6, UART_CONTROL = 12, UART_FULL = 0x20, UART_SENDS = 0x101 };
enum { TIMER_INTERRUPT = 27 };

static uint32_t timer_period;
static uint64_t deadline;
static void (*on_tick)(uintptr_t pc);

UNCOUNTED static uint64_t now(void)
{
    uint64_t ticks;
    __asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

// From the last deadline and not from now, or the handler's delay would lengthen each period.
UNCOUNTED static void advance_timer(void)
{
    deadline += ((now() - deadline) / timer_period + 1) * timer_period;
    __asm__ volatile("msr cntv_cval_el0, %0; isb" : : "r"(deadline) : "memory");
}

UNCOUNTED void board_init(void)
{
    UART[UART_CONTROL] = UART_SENDS;
    GIC_DISTRIBUTOR[GIC_ENABLE] = 1U << TIMER_INTERRUPT;
    GIC_DISTRIBUTOR[GIC_CONTROL] = 1;
    GIC_CPU[GIC_PRIORITY_MASK] = 0xff;
    GIC_CPU[GIC_CONTROL] = 1;
}

UNCOUNTED uint32_t board_clock(void)
{
    return (uint32_t)now();
}

UNCOUNTED void board_write(const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size; size--) {
        while (UART[UART_FLAGS] & UART_FULL)
            continue;
        UART[UART_DATA] = *byte++;
    }
}

UNCOUNTED void board_set_timer(uint32_t period, void (*tick)(uintptr_t pc))
{
    __asm__ volatile("msr cntv_ctl_el0, xzr; isb" : : : "memory");
    timer_period = period;
    on_tick = tick;
    deadline = now();
    advance_timer();
    __asm__ volatile("msr cntv_ctl_el0, %0" : : "r"(1UL) : "memory");
}

UNCOUNTED void board_interrupt(uintptr_t pc)
{
    uint32_t interrupt = GIC_CPU[GIC_ACKNOWLEDGE];
    if (interrupt != TIMER_INTERRUPT)
        return; // spurious, since no other is enabled
    advance_timer();
    on_tick(pc);
    GIC_CPU[GIC_END] = interrupt;
}
