// lint: --target=thumbv7m-none-eabi
#include "runtime/port/cortex-m/dwell_port.h"

#include "runtime/device/port.h"
#include "runtime/port/arm/mcount.h"

#define DWELL_REGISTER(address) (*(volatile uint32_t *)(address))
#define DWELL_SYST_CSR DWELL_REGISTER(0xe000e010)
#define DWELL_SYST_RVR DWELL_REGISTER(0xe000e014)
#define DWELL_SYST_CVR DWELL_REGISTER(0xe000e018)
#define DWELL_DEMCR DWELL_REGISTER(0xe000edfc)
#define DWELL_DWT_CTRL DWELL_REGISTER(0xe0001000)
#define DWELL_DWT_CYCCNT DWELL_REGISTER(0xe0001004)
#define DWELL_DWT_LAR DWELL_REGISTER(0xe0001fb0)

inline uintptr_t dwell_port_mask(void)
{
    uintptr_t state;
    __asm__ volatile("mrs %0, primask\n cpsid i" : "=r"(state)::"memory");
    return state;
}

inline void dwell_port_restore(uintptr_t state)
{
    __asm__ volatile("msr primask, %0" ::"r"(state) : "memory");
}

unsigned dwell_port_cpu(void)
{
    return 0;
}

inline uint32_t dwell_port_interrupt(void)
{
    uint32_t exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    return exception;
}

unsigned dwell_port_machine(void)
{
    return 40;
}

uintptr_t dwell_port_semihost(uintptr_t operation, const uintptr_t *arguments)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

uint32_t dwell_cycle_clock(void)
{
    enum { TRACE_ENABLE = 1 << 24, COUNT_CYCLES = 1 };
    if (!(DWELL_DWT_CTRL & COUNT_CYCLES)) {
        DWELL_DEMCR |= TRACE_ENABLE;
        DWELL_DWT_LAR = 0xc5acce55; // the M7 locks the unit
        DWELL_DWT_CTRL |= COUNT_CYCLES;
    }
    return DWELL_DWT_CYCCNT;
}

static uint32_t dwell_systick_base;

// Each sample reads it, so it sees every reload.
uint32_t dwell_systick_clock(void)
{
    enum { HAS_RELOADED = 1 << 16 };
    uintptr_t interrupts = dwell_port_mask();
    uint32_t left = DWELL_SYST_CVR, period = DWELL_SYST_RVR + 1;
    if (DWELL_SYST_CSR & HAS_RELOADED) {
        dwell_systick_base += period;
        left = DWELL_SYST_CVR;
    }
    uint32_t now = dwell_systick_base + (left ? period - left : 0);
    dwell_port_restore(interrupts);
    return now;
}

void dwell_systick_timer(uint32_t period)
{
    enum { RUN_AND_INTERRUPT = 7 };
    DWELL_SYST_RVR = period - 1;
    DWELL_SYST_CVR = 0;
    DWELL_SYST_CSR = RUN_AND_INTERRUPT;
}

__attribute__((used)) void dwell_no_handler(void)
{
}

__attribute__((used)) void dwell_sample_exception(const uint32_t *frame)
{
    enum { PC = 6, PSR = 7, EXCEPTION_MASK = 0x1ff };
    dwell_sample_interrupt(frame[PC], frame[PSR] & EXCEPTION_MASK);
}
