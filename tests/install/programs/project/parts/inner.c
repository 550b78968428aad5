#include "parts.h"

__attribute__((noinline)) void inner(void)
{
    for (int turn = 0; turn < 100000; turn++)
        __asm__ volatile("" : "+r"(turn));
}
