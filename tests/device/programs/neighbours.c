// lint: --target=thumbv7m-none-eabi -ffreestanding -Iexamples/firmware -Iexamples/cortex-m/board
// lint: -Ibuild/lint/share/dwell/ports/cortex-m
// Two tiny neighbours in the middle of half a megabyte of code, with more arcs than a table holds.
#include "firmware.h"

#ifndef HALF
#define HALF "0x40000"
#endif
#define BALLAST(name) __asm__(".text\n" #name ": .space " HALF "\n")
#define TEN_TIMES(call) call, call, call, call, call, call, call, call, call, call

BALLAST(before);

APART static void left(uint32_t turns)
{
    while (turns--)
        __asm__ volatile("");
}

APART static void right(uint32_t turns)
{
    while (turns--)
        __asm__ volatile("");
}

APART static void often(void)
{
    __asm__ volatile("");
}

int main(void)
{
    start();
    for (int round = 0; round < 100; round++) {
        left(150003);
        right(50001);
        TEN_TIMES((TEN_TIMES((often(), often(), often()))));
    }
    dwell_finish();
    return 0;
}

BALLAST(after);
