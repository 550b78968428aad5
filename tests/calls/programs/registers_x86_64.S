// Calls each hook from many places, twice, with a value of its own in every general register.
// It exits with 1 if any of them changes. No compiler would keep so many alive.
#define REGISTERS rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15

.macro each_register operation
    .set    value, -0x12345678
    .irp    register, REGISTERS
    .set    value, value + 0x01010101
    \operation $value, %\register
    jne     changed
    .endr
.endm

// So that each_register's jump is never taken.
.macro load value, register
    mov     \value, \register
    cmp     \value, \register
.endm

.macro function name, hook, has_frame
    .type   \name, @function
\name:
    .if     \has_frame
    push    %rbp
    mov     %rsp, %rbp
    .endif
    .rept   600
    call    *\hook@GOTPCREL(%rip)
    each_register cmp
    .endr
    .if     \has_frame
    pop     %rbp
    .endif
    ret
    .size   \name, . - \name
.endm

    .text
    function with_mcount, mcount, 1
    function with_fentry, __fentry__, 0

    .globl  main
    .type   main, @function
main:
    each_register load
    .rept   2
    call    with_mcount
    call    with_fentry
    .endr
    xor     %edi, %edi
    jmp     leave
changed:
    mov     $1, %edi
leave:
    and     $-16, %rsp
    call    exit@PLT
    .size   main, . - main

    .section .note.GNU-stack, "", @progbits
