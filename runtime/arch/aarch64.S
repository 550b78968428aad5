// The -pg hook for AArch64.
//
// _mcount is an ordinary call after the prologue, so the compiler has put the arguments away.
// GCC passes the caller's return address in x0 and Clang 14 does not, but both have made a frame
// record that holds it.
#include "runtime/arch/hook.h"

// Further from the stack pointer than this, x29 is taken to hold something else.
#define LARGEST_FRAME_BITS 28

#define BTI_C hint 34
#define XPACLRI hint 7

    .text
begin_function _mcount
    BTI_C
    mov     x1, x30
    .cfi_register x30, x1
    mov     x9, sp
    sub     x9, x29, x9
    lsr     x9, x9, LARGEST_FRAME_BITS
    cbnz    x9, 1f
    ldr     x30, [x29, 8]
    XPACLRI // the saved address may be signed
    mov     x0, x30
    mov     x30, x1
1:  b       dwell_count_call
end_function _mcount

    .globl  mcount
    .type   mcount, %function
    .set    mcount, _mcount

    .hidden dwell_count_call
begin_function dwell_count_call
    BTI_C
    find_index x9, x10, w10, .Lnew, .Lreturn
    ldr     x10, [x9, DWELL_INDEX_MASK_AT]
    add     x11, x9, DWELL_INDEX_SLOTS_AT
    mov     w12, DWELL_ARC_HASH & 0xffff
    movk    w12, DWELL_ARC_HASH >> 16, lsl 16
    madd    w13, w1, w12, w0 // the hash
    mul     w12, w13, w12
    rev     w12, w12
    orr     w12, w12, 1 // the step
.Lnext_slot:
    and     x14, x13, x10
    ldr     x14, [x11, x14, lsl 3]
    cbz     x14, .Lnew
    add     x14, x9, x14
    add     w13, w13, w12
    ldp     x15, x16, [x14, DWELL_ARC_SITE_AT]
    cmp     x15, x0
    ccmp    x16, x1, 0, eq
    b.ne    .Lnext_slot

    add     x14, x14, DWELL_ARC_CALLS_AT
1:  ldxr    x15, [x14] // a signal makes the store fail
    add     x15, x15, 1
    stxr    w16, x15, [x14]
    cbnz    w16, 1b
.Lreturn:
    ret
.Lnew:
    b       dwell_count_new_call
end_function dwell_count_call
