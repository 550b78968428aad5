// lint: --target=aarch64-none-elf -ffreestanding -Ibuild/lint/share/dwell/ports/blank
// dwell for one AArch64 core at EL1, from the blank pair. Compile this in place of dwell.c.
#define DWELL_OWN_PORT
#include "dwell.c" // NOLINT(bugprone-suspicious-include): so that the port is inlined

DWELL_UNCOUNTED static uintptr_t dwell_port_mask(void)
{
    uintptr_t state;
    __asm__ volatile("mrs %0, daif; msr daifset, #3" : "=r"(state) : : "memory");
    return state;
}

DWELL_UNCOUNTED static void dwell_port_restore(uintptr_t state)
{
    __asm__ volatile("msr daif, %0" : : "r"(state) : "memory");
}

DWELL_UNCOUNTED static unsigned dwell_port_cpu(void)
{
    return 0;
}

// Only the interrupt controller knows.
DWELL_UNCOUNTED static uint32_t dwell_port_interrupt(void)
{
    return 0;
}

DWELL_UNCOUNTED static unsigned dwell_port_machine(void)
{
    return 183; // EM_AARCH64
}

DWELL_UNCOUNTED static uintptr_t dwell_port_semihost(uintptr_t operation,
                                                     const uintptr_t *arguments)
{
    register uintptr_t x0 __asm__("x0") = operation;
    register const uintptr_t *x1 __asm__("x1") = arguments;
    __asm__ volatile("hlt #0xf000" : "+r"(x0) : "r"(x1) : "memory");
    return x0;
}

#if DWELL_COUNTS
// GCC calls the hook of -pg as it would any function, having saved the arguments, so C will do.
void dwell_mcount(uintptr_t site) __asm__("_mcount");

DWELL_UNCOUNTED void dwell_mcount(uintptr_t site)
{
    uintptr_t callee = (uintptr_t)__builtin_return_address(0);
    if (!dwell_count_known_call(site, callee))
        dwell_count_new_call(site, callee);
}
#endif
