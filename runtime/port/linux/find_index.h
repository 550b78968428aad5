// How a hook finds its thread's arc index on Linux. runtime/arch/hook.h has the contract.
#ifndef DWELL_LINUX_FIND_INDEX_H
#define DWELL_LINUX_FIND_INDEX_H

#include "runtime/port/linux/calls.h"

// clang-format off
    .hidden dwell_hook_state, dwell_count_new_call

#if defined __x86_64__
// These hooks test the state themselves, before they have a register to spare.
.macro load_index index
    mov     dwell_thread_arcs@gottpoff(%rip), \index
    mov     %fs:(\index), \index
.endm

#elif defined __aarch64__
.macro find_index index, scratch, scratch_word, if_undecided, if_idle
    adrp    \scratch, dwell_hook_state
    ldr     \scratch_word, [\scratch, :lo12:dwell_hook_state]
    cmp     \scratch_word, DWELL_HOOK_COUNTING
    b.hi    \if_idle
    b.lo    \if_undecided
    adrp    \index, :gottprel:dwell_thread_arcs
    ldr     \index, [\index, :gottprel_lo12:dwell_thread_arcs]
    mrs     \scratch, tpidr_el0
    ldr     \index, [\scratch, \index]
.endm

#elif defined __arm__
#ifdef __thumb2__
#define PC_AHEAD 4
#else
#define PC_AHEAD 8
#endif
.macro find_index index, scratch, if_undecided, if_idle
    ldr     \scratch, .Lstate\@
1:  add     \scratch, pc
    ldr     \scratch, [\scratch]
    cmp     \scratch, #DWELL_HOOK_COUNTING
    beq     2f
    bhi     \if_idle
    b       \if_undecided
    .p2align 2
.Lstate\@:
    .word   dwell_hook_state - (1b + PC_AHEAD)
.Loffset\@:
    .word   dwell_thread_arcs(gottpoff) + (. - (3f + PC_AHEAD))
2:  ldr     \index, .Loffset\@
3:  add     \index, pc
    ldr     \index, [\index]
    mrc     p15, 0, \scratch, c13, c0, 3
    ldr     \index, [\scratch, \index]
.endm

#elif defined __i386__
.macro find_index index, scratch, if_undecided, if_idle
    call    1f
1:  .cfi_adjust_cfa_offset 4
    pop     \scratch
    .cfi_adjust_cfa_offset -4
2:  add     $_GLOBAL_OFFSET_TABLE_ + (2b - 1b), \scratch
    cmpl    $DWELL_HOOK_COUNTING, dwell_hook_state@GOTOFF(\scratch)
    ja      \if_idle
    jb      \if_undecided
    mov     dwell_thread_arcs@gotntpoff(\scratch), \index
    mov     %gs:(\index), \index
.endm

#elif defined __riscv
.macro find_index index, scratch, if_undecided, if_idle
    lw      \index, dwell_hook_state
    li      \scratch, DWELL_HOOK_COUNTING
    bgtu    \index, \scratch, \if_idle
    bltu    \index, \scratch, \if_undecided
    la.tls.ie \index, dwell_thread_arcs
    add     \index, \index, tp
    ld      \index, 0(\index)
.endm
#endif
// clang-format on

#endif
