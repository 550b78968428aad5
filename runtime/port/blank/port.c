// The port. The top of dwell.h says what to write here, or in a file of your own.
#include "runtime/device/port.h"

#ifndef DWELL_OWN_PORT
uintptr_t dwell_port_mask(void)
{
    return 0;
}

void dwell_port_restore(uintptr_t state)
{
    (void)state;
}

unsigned dwell_port_cpu(void)
{
    return 0;
}

uint32_t dwell_port_interrupt(void)
{
    return 0;
}

unsigned dwell_port_machine(void)
{
    return 0;
}

uintptr_t dwell_port_semihost(uintptr_t operation, const uintptr_t *arguments)
{
    (void)operation;
    (void)arguments;
    return UINTPTR_MAX;
}
#endif
