// What every assembly file of the runtime starts with.
#ifndef DWELL_ARCH_ASSEMBLY_H
#define DWELL_ARCH_ASSEMBLY_H
// clang-format off

.macro begin_function name
    .globl  \name
    .type   \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end_function name
    .cfi_endproc
    .size   \name, . - \name
.endm

// One object that lacks these notes would cost the whole program its protections.
    .section .note.GNU-stack, "", %progbits
#ifdef __CET__
#include <cet.h>
#endif
#ifdef __ARM_FEATURE_BTI_DEFAULT
    .section .note.gnu.property, "a"
    .p2align 3
    .long   4, 16, 5 // the sizes of the name and the property; NT_GNU_PROPERTY_TYPE_0
    .asciz  "GNU"
    .long   0xc0000000, 4, 3, 0 // GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC
#endif
    .text

// clang-format on
#endif
