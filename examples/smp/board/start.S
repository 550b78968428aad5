// Where all four cores start, and where they take interrupts. Everything runs in system mode, so
// an interrupt uses the stack of the code that it interrupts, and interrupts can nest.
#define SYSTEM_MODE 0x1f
#define STACK_BITS 14

    .syntax unified
    .arm
    .section .vectors, "ax"
    .balign 32
    .type   vectors, %function
vectors:
    b       reset
    .rept   5
    b       fault
    .endr
    b       interrupt
    b       fault
    .size   vectors, . - vectors

    .global reset
    .type   reset, %function
reset:
    cpsid   if, #SYSTEM_MODE
    ldr     r0, =vectors
    mcr     p15, 0, r0, c12, c0, 0 // VBAR
    mov     r0, #0xf00000
    mcr     p15, 0, r0, c1, c0, 2 // CPACR: allow the FPU
    isb
    mov     r0, #0x40000000
    vmsr    fpexc, r0
    mrc     p15, 0, r0, c0, c0, 5 // MPIDR
    and     r0, r0, #3
    ldr     r1, =stacks_end
    sub     sp, r1, r0, lsl #STACK_BITS
    blx     board_reset
fault:
    cpsid   if, #SYSTEM_MODE
    mov     r0, #99
    blx     board_exit
    .size   reset, . - reset

// Saves a struct board_context, and resumes the one that board_interrupt() returns.
    .type   interrupt, %function
interrupt:
    sub     lr, lr, #4
    srsdb   sp!, #SYSTEM_MODE
    cps     #SYSTEM_MODE
    push    {r0-r12, lr}
    vpush   {d0-d15}
    vmrs    r0, fpscr
    push    {r0, r1}
    mov     r0, sp
    bic     sp, r0, #7
    blx     board_interrupt
    mov     r4, r0
    bic     sp, r0, #7
    blx     board_resume
    mov     sp, r4
    pop     {r0, r1}
    vmsr    fpscr, r0
    vpop    {d0-d15}
    pop     {r0-r12, lr}
    clrex
    rfeia   sp!
    .size   interrupt, . - interrupt
