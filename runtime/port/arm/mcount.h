// The -pg hook of 32-bit ARM, for every profile. A function starts with
// `push {lr}; bl __gnu_mcount_nc`, and expects its arguments kept and that word popped into lr.
#ifndef DWELL_PORT_ARM_MCOUNT_H
#define DWELL_PORT_ARM_MCOUNT_H

#include "runtime/device/port.h"

#if DWELL_COUNTS
// NOLINTNEXTLINE(bugprone-reserved-identifier)
__attribute__((naked, used)) void __gnu_mcount_nc(void)
{
    __asm__(".syntax unified\n"
            "   push {r0-r3, lr}\n"
            "   ldr r0, [sp, #20]\n"
            "   mov r1, lr\n"
            "   bl dwell_count_known_call\n"
#ifdef __thumb2__
            "   cbnz r0, 1f\n"
#else
            "   cmp r0, #0\n"
            "   bne 1f\n"
#endif
            "   ldr r0, [sp, #20]\n"
            "   ldr r1, [sp, #16]\n"
#ifdef __ARM_PCS_VFP
            "   vpush {d0-d7}\n"
            "   bl dwell_count_new_call\n"
            "   vpop {d0-d7}\n"
#else
            "   bl dwell_count_new_call\n"
#endif
#if __ARM_ARCH_ISA_THUMB == 1 // which pops only into low registers
            "1: ldr r0, [sp, #16]\n"
            "   mov ip, r0\n"
            "   ldr r0, [sp, #20]\n"
            "   mov lr, r0\n"
            "   pop {r0-r3}\n"
            "   add sp, #8\n"
#else
            "1: pop {r0-r3, ip, lr}\n"
#endif
            "   bx ip\n");
}
#endif

#endif
