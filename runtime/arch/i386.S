// The -pg hooks for i386.
//
//   mcount      is called after the prologue: the caller's return address is at 4(%ebp).
//   __fentry__  is called first of all: it is at 4(%esp).
//
// Arguments may be live in any register, so all are kept. The C code behind the hook is built to
// leave the x87 and vector registers alone.
#include "runtime/arch/hook.h"

.macro save register
    push    %\register
    .cfi_adjust_cfa_offset 4
    .cfi_rel_offset %\register, 0
.endm

.macro restore register
    pop     %\register
    .cfi_adjust_cfa_offset -4
    .cfi_restore %\register
.endm

#define SAVED 28

.macro hook name, site, callee
begin_function \name
#ifdef __CET__
    endbr32
#endif
    .irp    register, eax, ecx, edx, ebx, esi, edi, ebp
    save    \register
    .endr
    mov     \site, %esi
    mov     \callee, %edi
    jmp     count
end_function \name
.endm

    .text
    hook    mcount, 4(%ebp), SAVED(%esp)
    hook    __fentry__, SAVED+4(%esp), SAVED(%esp)
    hook    dwell_count_call, SAVED+4(%esp), SAVED+8(%esp)
    .hidden dwell_count_call
    .globl  _mcount
    .type   _mcount, @function
    .set    _mcount, mcount

// Entered with the registers saved, the site in %esi and the callee in %edi.
    .type   count, @function
count:
    .cfi_startproc
    .irp    register, eax, ecx, edx, ebx, esi, edi, ebp
    .cfi_adjust_cfa_offset 4
    .cfi_rel_offset %\register, 0
    .endr
    find_index %ebx, %eax, .Lnew, .Lreturn
    imul    $DWELL_ARC_HASH, %edi, %eax
    add     %esi, %eax // the hash
    imul    $DWELL_ARC_HASH, %eax, %edx
    bswap   %edx
    or      $1, %edx // the step
.Lnext_slot:
    and     DWELL_INDEX_MASK_AT(%ebx), %eax
    mov     DWELL_INDEX_SLOTS_AT(%ebx, %eax, 4), %ebp
    test    %ebp, %ebp
    jz      .Lnew
    add     %ebx, %ebp
    add     %edx, %eax
    cmp     %esi, DWELL_ARC_SITE_AT(%ebp)
    jne     .Lnext_slot
    cmp     %edi, DWELL_ARC_CALLEE_AT(%ebp)
    jne     .Lnext_slot
    cmpl    $0, DWELL_ARC_CALLEE_AT+4(%ebp) // or it is retired
    jne     .Lnext_slot

    // Neither a signal nor the recorder may find the count half written.
    mov     DWELL_ARC_CALLS_AT(%ebp), %eax
    mov     DWELL_ARC_CALLS_AT+4(%ebp), %edx
1:  mov     %eax, %ebx
    mov     %edx, %ecx
    add     $1, %ebx
    adc     $0, %ecx
    cmpxchg8b DWELL_ARC_CALLS_AT(%ebp)
    jne     1b
.Lreturn:
    .cfi_remember_state
    .irp    register, ebp, edi, esi, ebx, edx, ecx, eax
    restore \register
    .endr
    ret

.Lnew:
    .cfi_restore_state
    mov     %esp, %ebp
    .cfi_def_cfa_register %ebp
    and     $-16, %esp
    sub     $8, %esp
    push    %edi
    push    %esi
    call    dwell_count_new_call
    mov     %ebp, %esp
    .cfi_def_cfa_register %esp
    jmp     .Lreturn
end_function count
