/* dwell's port to the Cortex-A9 MPCore. Code must run in a privileged mode and, with several
 * cores, dwell's data and buffer must lie in shareable, cacheable memory, for the locks' sake. */
#ifndef DWELL_PORT_H
#define DWELL_PORT_H

#include <stdint.h>

#ifndef DWELL_CPUS
#define DWELL_CPUS 4
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* For dwell_config.clock: the global timer. Its rate is PERIPHCLK. */
uint32_t dwell_global_clock(void);
/* For dwell_config.set_timer: each core's private timer, at the same rate. Enable its interrupt,
 * 29, on each core, and have the handler call the next with lr - 4. */
void dwell_private_timer(uint32_t period);
void dwell_private_timer_tick(uintptr_t pc);

#ifdef __cplusplus
}
#endif

#endif
