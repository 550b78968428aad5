// Works, calls and opens zones in known amounts, all inside one long zone. Given an argument, it
// then says "ready" and works until it is ended.
#include "spin.h"

#include <dwell.h>
#include <stdio.h>
#include <unistd.h>

NOINLINE static void counted(void)
{
    __asm__ volatile("");
}

NOINLINE static void step(void)
{
    DWELL_BEGIN("step");
    SPIN_MS(2);
    for (int i = 0; i < 100; i++)
        counted();
    DWELL_MARK("stepped");
    DWELL_END();
}

int main(int count, char **arguments)
{
    (void)arguments;
    DWELL_BEGIN("whole");
    for (int i = 0; i < 400; i++)
        step();
    DWELL_END();
    if (count == 1)
        return 0;
    dprintf(STDOUT_FILENO, "ready\n");
    for (;;)
        SPIN_MS(10);
}
