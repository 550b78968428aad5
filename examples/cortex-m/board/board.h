// Arm's MPS2 with a Cortex-M3 or M4 or, with -DMICROBIT, the BBC micro:bit's Cortex-M0, as QEMU has
// them. The result of main() becomes QEMU's exit status.
#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

#ifdef MICROBIT
enum { BOARD_CLOCK_HZ = 16000000 };
#else
enum { BOARD_CLOCK_HZ = 25000000 };
#endif

uint32_t board_clock(void);
void board_write(const void *bytes, size_t size);
_Noreturn void board_exit(int status);

// Firmware may define any of these.
void HardFault_Handler(void);
void PendSV_Handler(void);
void SysTick_Handler(void);

#endif
