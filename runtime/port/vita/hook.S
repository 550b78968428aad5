// The -pg hooks.
//
//   __gnu_mcount_nc  is GCC's. It is called after an extra `push {lr}`, which it must pop into lr.
//                    The function's arguments are still live, and the stack may be 4 off alignment.
//   mcount           is LLVM's: an ordinary call after the prologue, whose frame record is at r7 in
//                    Thumb code and at r11 otherwise.
#include "runtime/arch/assembly.h"

    .syntax unified
    .cfi_sections .debug_frame
    .thumb

begin_function mcount
    tst     lr, #1
    ite     ne
    ldrne   ip, [r7, #4]
    ldreq   ip, [r11, #4]
    push    {ip}
    b       __gnu_mcount_nc
end_function mcount

begin_function __gnu_mcount_nc
    push    {r0-r4, lr}
    mov     r4, sp
    bic     r2, r4, #7
    mov     sp, r2
    ldr     r0, [r4, #24]
    mov     r1, lr
    bl      dwell_vita_count_known_call
    cbz     r0, .Lunknown
.Lreturn:
    mov     sp, r4
    pop     {r0-r4, ip, lr}
    bx      ip

// Only this way reaches code that may use the floating-point registers.
.Lunknown:
    vpush   {d0-d7}
    ldr     r0, [r4, #24]
    ldr     r1, [r4, #20]
    mov     r2, r4
    bl      dwell_vita_count_any_call
    vpop    {d0-d7}
    b       .Lreturn
end_function __gnu_mcount_nc
