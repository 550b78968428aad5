// QEMU's virt board, with one Cortex-A53 at EL1. The result of main() becomes QEMU's exit status.
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

enum { BOARD_CLOCK_HZ = 62500000 };

uint32_t board_clock(void);
void board_write(const void *bytes, size_t size);
// From now on, calls `tick` once a period with the address that it interrupted.
void board_set_timer(uint32_t period, void (*tick)(uintptr_t pc));
_Noreturn void board_exit(int status);

// For start.S.
void board_init(void);
void board_interrupt(uintptr_t pc);

#endif
