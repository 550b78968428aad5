// QEMU's virt board, with up to four harts of 32 or 64 bits. Hart 0 runs main(), whose result
// becomes QEMU's exit status.
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

enum { BOARD_CPUS = 4, BOARD_CLOCK_HZ = 10000000 };

unsigned board_cpu(void);
uint32_t board_clock(void);
// Has another hart run `job` once it has finished its last, and waits for it to have done so.
void board_run_on(unsigned cpu, void (*job)(void));
void board_wait_for(unsigned cpu);

// `handler` takes the machine timer's interrupt on every hart, and must set the timer again.
void board_on_timer(void (*handler)(uintptr_t pc));

void board_write(const void *bytes, size_t size);
_Noreturn void board_exit(int status);

#endif
