/* How to port dwell to another processor.
 *
 * Take the blank pair, dwell.c and dwell.h, and edit the functions under "The port" in dwell.c.
 * Each step gives a report of its own, so test as you go.
 *
 * 1. Zones. Write dwell_port_mask() and dwell_port_restore(); as they stand they suit firmware that
 *    has no interrupts. Give dwell_init() a buffer, a clock and an output. The clock is any counter
 *    that runs up through all 32 bits; turn one that runs down with ~, and widen a narrower one.
 *
 * 2. Samples. Start a periodic timer, and from its handler call dwell_sample() with the address
 * that was interrupted. Put the timer's period, in ticks of the clock, in dwell_config.period. Give
 * it the highest priority, or other handlers are never seen.
 *
 * 3. Call counts. -finstrument-functions works already. -pg is about twice as quick, and needs the
 *    hook that your compiler calls: compile an empty function with -pg -S to see its name and what
 *    it is passed. The hook finds two addresses, the function's return address (`site`) and its own
 *    (`callee`), and calls dwell_count_known_call(site, callee). If that returns false it calls
 *    dwell_count_new_call(site, callee), which may reach your output. It must keep every register
 *    that can hold an argument, floating-point ones too.
 *
 * 4. Several CPUs. Define DWELL_CPUS and write dwell_port_cpu(). The compiler must have a 32-bit
 *    compare-and-swap, all CPUs must share the clock, and each must call dwell_join().
 *
 * 5. The rest is optional. dwell_port_machine() lets the host check the ELF file's kind.
 *    dwell_port_interrupt() saves handlers from calling dwell_interrupt_enter().
 *    dwell_port_semihost() serves dwell_write_semihosting().
 *
 * Start each function that you add to dwell.c with DWELL_UNCOUNTED and its name with dwell_, so
 * that no hook runs in it and reports count it as [dwell]. */
#ifndef DWELL_PORT_H
#define DWELL_PORT_H

#endif
