// The -pg hooks for 32-bit ARM and Thumb.
//
//   __gnu_mcount_nc  is called after an extra `push {lr}`, which it must pop into lr. The
//                    function's arguments are still live, and the stack may be 4 off alignment.
//   mcount           is Clang's, unless it is given -meabi gnu: an ordinary call after the
//                    prologue, whose frame record is at r7 in Thumb code and at r11 otherwise.
#include "runtime/arch/hook.h"

#if !defined __ARM_FEATURE_LDREX || !(__ARM_FEATURE_LDREX & 8)
#error "The runtime needs 64-bit atomics: build it with -march=armv6k or -march=armv7-a."
#endif

    .syntax unified
    .cfi_sections .debug_frame
#ifdef __thumb2__
    .thumb
#else
    .arm
#endif

.macro save registers:vararg
    .irp    register, \registers
    .cfi_adjust_cfa_offset 4
    .endr
    .set    .Loffset, 0
    .irp    register, \registers
    .cfi_rel_offset \register, .Loffset
    .set    .Loffset, .Loffset + 4
    .endr
.endm

    .text
begin_function __gnu_mcount_nc
    .cfi_def_cfa_offset 4
    push    {r0-r3, lr}
    save    r0, r1, r2, r3, lr
    ldr     r0, [sp, #20]
    mov     r1, lr
    bl      dwell_count_call
    pop     {r0-r3, ip, lr}
    .cfi_def_cfa_offset 0
    .cfi_register lr, ip
    bx      ip
end_function __gnu_mcount_nc

begin_function mcount
    tst     lr, #1
    ite     ne
    ldrne   r0, [r7, #4]
    ldreq   r0, [r11, #4]
    mov     r1, lr
    b       dwell_count_call
end_function mcount

// It also keeps the floating-point arguments, and takes the stack however it is aligned.
    .hidden dwell_count_call
begin_function dwell_count_call
    push    {r4-r7, lr}
    save    r4, r5, r6, r7, lr
    bic     r0, r0, #1 // the mark of Thumb code
    bic     r1, r1, #1
    find_index r2, r3, .Lnew, .Lreturn
    ldr     r7, =DWELL_ARC_HASH
    mla     r6, r1, r7, r0 // the hash
    mul     r7, r6, r7
    rev     r7, r7
    orr     r7, r7, #1 // the step
.Lnext_slot:
    ldr     r3, [r2, #DWELL_INDEX_MASK_AT]
    and     r3, r3, r6
    add     r3, r2, r3, lsl #2
    ldr     r3, [r3, #DWELL_INDEX_SLOTS_AT]
    cmp     r3, #0
    beq     .Lnew
    add     r3, r3, r2
    add     r6, r6, r7
    ldrd    r4, r5, [r3, #DWELL_ARC_CALLEE_AT]
    ldr     ip, [r3, #DWELL_ARC_SITE_AT]
    cmp     r5, #0 // or it is retired
    itt     eq
    cmpeq   r4, r1
    cmpeq   ip, r0
    bne     .Lnext_slot

    add     r3, r3, #DWELL_ARC_CALLS_AT
1:  ldrexd  r4, r5, [r3] // a signal makes the store fail
    adds    r4, r4, #1
    adc     r5, r5, #0
    strexd  ip, r4, r5, [r3]
    cmp     ip, #0
    bne     1b
.Lreturn:
    pop     {r4-r7, pc}

.Lnew:
    mov     r7, sp
    .cfi_def_cfa_register r7
    bic     r4, r7, #7
    mov     sp, r4
#ifdef __ARM_PCS_VFP
    vpush   {d0-d7}
#endif
    bl      dwell_count_new_call
#ifdef __ARM_PCS_VFP
    vpop    {d0-d7}
#endif
    mov     sp, r7
    b       .Lreturn
    .ltorg
end_function dwell_count_call
