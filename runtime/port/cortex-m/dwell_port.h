/* dwell's port to Cortex-M, from the M0 up. It masks interrupts with PRIMASK, so only privileged
 * code may be profiled. Events in a handler go under its exception number by themselves. */
#ifndef DWELL_PORT_H
#define DWELL_PORT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For dwell_config.clock, both at the processor's rate. The first uses the DWT's cycle counter,
 * which an M0 and QEMU lack. The second needs SysTick to run, with its handler made below. */
uint32_t dwell_cycle_clock(void);
uint32_t dwell_systick_clock(void);

/* For dwell_config.set_timer. The period is in cycles of the processor, under 2^24. */
void dwell_systick_timer(uint32_t period);

/* Defines an interrupt handler that takes a sample, and then calls `next`: an RTOS's own handler,
 * a function that clears the interrupt, or dwell_no_handler. `next` must not be static. */
#define DWELL_TIMER_HANDLER(name, next)                                   \
    __attribute__((naked, no_instrument_function)) void name(void)        \
    {                                                                     \
        __asm__(".syntax unified\n"                                       \
                "   mov r0, sp\n"                                         \
                "   mov r1, lr\n"                                         \
                "   lsls r1, #29\n" /* bit 2 says which stack was used */ \
                "   bpl 1f\n"                                             \
                "   mrs r0, psp\n"                                        \
                "1: push {r4, lr}\n"                                      \
                "   bl dwell_sample_exception\n"                          \
                "   bl " #next "\n"                                       \
                "   pop {r4, pc}\n");                                     \
    }

void dwell_no_handler(void);
/* Takes the frame that the processor pushed. */
void dwell_sample_exception(const uint32_t *frame);

#ifdef __cplusplus
}
#endif

#endif
