// Where every hart starts, in machine mode. Those after the fourth sleep for good.
#define HARTS 4
#define STACK_BITS 14
#define FPU_ON 0x2000

    .section .text.reset, "ax"
    .global reset
    .type   reset, @function
reset:
    csrr    a0, mhartid
    li      t0, HARTS
    bgeu    a0, t0, 1f
    li      t0, FPU_ON
    csrs    mstatus, t0
    lla     sp, stacks_end
    slli    t0, a0, STACK_BITS
    sub     sp, sp, t0
    call    board_reset
1:  wfi
    j       1b
    .size   reset, . - reset
