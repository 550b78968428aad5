// Reset, the exception vectors and the way out.
    .macro function name
    .global \name
    .type \name, %function
\name:
    .endm

    .section .text.start, "ax"
function _start
    ldr x0, =stack_top
    mov sp, x0
    ldr x0, =vectors
    msr vbar_el1, x0
    mov x0, #3 << 20 // floating point does not trap
    msr cpacr_el1, x0
    isb
    ldr x0, =bss_start
    ldr x1, =bss_end
1:  str xzr, [x0], #8
    cmp x0, x1
    b.lo 1b
    bl board_init
    msr daifclr, #2
    bl main
    b board_exit
    .size _start, . - _start

    .text
function board_exit
    ldr x1, =0x20026 // semihosting's "the application has ended"
    mov w0, w0
    stp x1, x0, [sp, #-16]!
    mov x1, sp
    mov x0, #0x18
    hlt #0xf000
    .size board_exit, . - board_exit

// Stores or loads all that C may change. dwell_sample() is C, and may reach the output.
    .macro registers move
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,30
    \move x\n, [sp, #8 * \n]
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \move q\n, [sp, #256 + 16 * \n]
    .endr
    .endm

function interrupt
    sub sp, sp, #768
    registers str
    mrs x0, fpsr
    str x0, [sp, #8 * 31]
    mrs x0, elr_el1
    bl board_interrupt
    ldr x0, [sp, #8 * 31]
    msr fpsr, x0
    registers ldr
    add sp, sp, #768
    eret
    .size interrupt, . - interrupt

// The sixth is an IRQ at EL1. Any other ends the run, with a status that says which.
    .balign 2048
function vectors
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    .balign 128
    .if \n == 5
    b interrupt
    .else
    mov x0, #100 + \n
    b board_exit
    .endif
    .endr
    .size vectors, . - vectors

    .section .note.GNU-stack, "", %progbits
