// The -pg hook for 64-bit RISC-V.
//
// _mcount is an ordinary call after the prologue, so the compiler has put the arguments away.
// GCC passes the caller's return address in a0, and makes no frame record. Clang 14 does the
// opposite. So a0 is tried first, and if that finds no arc, riscv64_caller.c tells which it is.
// A site must never be left in a0, where the next hook would take it for its own.
#include "runtime/arch/hook.h"

// Counts the call from a0 to a1 and returns, or goes on with both intact.
.macro count_if_known
    find_index t0, t1, .Lunknown\@, .Lreturn\@
    li      t2, DWELL_ARC_HASH
    mul     t1, a1, t2
    add     t1, t1, a0 // the hash
    mul     t3, t1, t2
    li      t2, 0
    .rept   4
    andi    t4, t3, 0xff
    srli    t3, t3, 8
    slli    t2, t2, 8
    or      t2, t2, t4
    .endr
    ori     t2, t2, 1 // the step
    ld      t3, DWELL_INDEX_MASK_AT(t0)
.Lnext_slot\@:
    and     t4, t1, t3
    slli    t4, t4, 3
    add     t4, t4, t0
    ld      t4, DWELL_INDEX_SLOTS_AT(t4)
    beqz    t4, .Lunknown\@
    add     t4, t4, t0
    add     t1, t1, t2
    ld      t5, DWELL_ARC_SITE_AT(t4)
    ld      t6, DWELL_ARC_CALLEE_AT(t4)
    bne     t5, a0, .Lnext_slot\@
    bne     t6, a1, .Lnext_slot\@
    addi    t4, t4, DWELL_ARC_CALLS_AT
    li      t5, 1
    amoadd.d zero, t5, (t4) // one instruction, so no signal can split it
    li      a0, 0
.Lreturn\@:
    ret
.Lunknown\@:
.endm

    .text
begin_function _mcount
    mv      a1, ra
    count_if_known
    mv      a2, s0
    tail    dwell_count_either_call
end_function _mcount

    .hidden dwell_count_call
begin_function dwell_count_call
    count_if_known
    tail    dwell_count_new_call
end_function dwell_count_call
