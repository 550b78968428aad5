/* dwell's port to RISC-V, of 32 or 64 bits, in machine mode. Harts are numbered from 0. For more
 * than one, define DWELL_CPUS; that needs the A extension. */
#ifndef DWELL_PORT_H
#define DWELL_PORT_H

#include <stdint.h>

/* Where the core-local interruptor is: SiFive's chips and QEMU have it here. */
#ifndef DWELL_CLINT
#define DWELL_CLINT 0x2000000
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* For dwell_config.clock: mtime. */
uint32_t dwell_mtime_clock(void);
/* For dwell_config.set_timer: each hart's machine timer. Set mstatus.MIE, and have the trap
 * handler call the next with mepc. */
void dwell_machine_timer(uint32_t period);
void dwell_machine_timer_tick(uintptr_t pc);

#ifdef __cplusplus
}
#endif

#endif
