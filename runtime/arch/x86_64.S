// The -pg hooks for x86-64.
//
//   mcount      is called after the prologue: the caller's return address is at 8(%rbp).
//   __fentry__  is called first of all: it is at 8(%rsp).
//
// The function's arguments are still live, and the compiler does not treat this as a call, so
// every register is kept. The C code behind the hook is built to leave vector registers alone.
#include "runtime/arch/hook.h"

// Scratch registers wait in the red zone, which signal handlers respect.
#define SAVED_RAX -8(%rsp)
#define SAVED_RCX -16(%rsp)
#define SAVED_RDX -24(%rsp)
#define SAVED_RSI -32(%rsp)
#define SAVED_RDI -40(%rsp)
#define CALLEE (%rsp)

.macro first_slot site
    imul    $DWELL_ARC_HASH, CALLEE, %eax
    add     \site, %eax
.endm

// Turns the index in %rcx into the arc of slot %eax.
.macro follow_slot
    and     DWELL_INDEX_MASK_AT(%rcx), %eax
    add     DWELL_INDEX_SLOTS_AT(%rcx, %rax, 8), %rcx
.endm

// Counts the call if the arc in %rcx is its own.
.macro count site, scratch, if_other
    mov     \site, \scratch
    cmp     \scratch, DWELL_ARC_SITE_AT(%rcx)
    jne     \if_other
    mov     CALLEE, \scratch
    cmp     \scratch, DWELL_ARC_CALLEE_AT(%rcx)
    jne     \if_other
    incq    DWELL_ARC_CALLS_AT(%rcx) // one instruction, so no signal can split it
.endm

.macro restore_all
    mov     SAVED_RAX, %rax
    mov     SAVED_RCX, %rcx
    mov     SAVED_RDX, %rdx
    mov     SAVED_RSI, %rsi
    mov     SAVED_RDI, %rdi
.endm

.macro hook name, site
    .globl  \name
    .type   \name, @function
    .p2align 6
\name:
    .cfi_startproc
#ifdef __CET__
    endbr64
#endif
    cmpb    $DWELL_HOOK_COUNTING, dwell_hook_state(%rip)
    jne     .L\name\()_not_counting
    mov     %rax, SAVED_RAX
    mov     %rcx, SAVED_RCX
    load_index %rcx
    first_slot \site
    follow_slot
    count   \site, %rax, .L\name\()_search
    mov     SAVED_RAX, %rax
    mov     SAVED_RCX, %rcx
.L\name\()_return:
    ret

.L\name\()_search:
    mov     %rdx, SAVED_RDX
    mov     %rsi, SAVED_RSI
    mov     %rdi, SAVED_RDI
    load_index %rdx
    first_slot \site
    imul    $DWELL_ARC_HASH, %eax, %edi
    bswap   %edi
    or      $1, %edi
.L\name\()_next_slot:
    add     %edi, %eax
    mov     %rdx, %rcx
    follow_slot
    cmp     %rdx, %rcx
    je      .L\name\()_missing
    count   \site, %rsi, .L\name\()_next_slot
    restore_all
    ret

.L\name\()_missing:
    restore_all
    jmp     .L\name\()_in_c
.L\name\()_not_counting:
    ja      .L\name\()_return
.L\name\()_in_c:
    pushq   \site
    .cfi_adjust_cfa_offset 8
    jmp     count_in_c
    .cfi_endproc
    .size   \name, . - \name
.endm

    .text
    hook    mcount, 8(%rbp)
    hook    __fentry__, 8(%rsp)
    .globl  _mcount
    .type   _mcount, @function
    .set    _mcount, mcount

// Entered with the site pushed on top of the hook's return address.
    .type   count_in_c, @function
count_in_c:
    .cfi_startproc
    .cfi_def_cfa_offset 16
    push    %rbp
    .cfi_def_cfa_offset 24
    .cfi_offset %rbp, -24
    mov     %rsp, %rbp
    .cfi_def_cfa_register %rbp
    .irp    register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push    %\register
    .endr
    and     $-16, %rsp
    mov     8(%rbp), %rdi
    mov     16(%rbp), %rsi
    call    dwell_count_new_call
    lea     -9 * 8(%rbp), %rsp
    .irp    register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop     %\register
    .endr
    pop     %rbp
    .cfi_def_cfa %rsp, 16
    .cfi_restore %rbp
    add     $8, %rsp
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
    .size   count_in_c, . - count_in_c

    .hidden dwell_count_call
begin_function dwell_count_call
    cmpb    $DWELL_HOOK_COUNTING, dwell_hook_state(%rip)
    ja      .Lreturn
    jb      .Lnew
    load_index %rdx
    imul    $DWELL_ARC_HASH, %esi, %eax
    add     %edi, %eax
    imul    $DWELL_ARC_HASH, %eax, %r8d
    bswap   %r8d
    or      $1, %r8d
.Lnext_slot:
    mov     %rdx, %rcx
    follow_slot
    cmp     %rdx, %rcx
    je      .Lnew
    add     %r8d, %eax
    cmp     %rdi, DWELL_ARC_SITE_AT(%rcx)
    jne     .Lnext_slot
    cmp     %rsi, DWELL_ARC_CALLEE_AT(%rcx)
    jne     .Lnext_slot
    incq    DWELL_ARC_CALLS_AT(%rcx)
.Lreturn:
    ret
.Lnew:
    jmp     dwell_count_new_call
end_function dwell_count_call
