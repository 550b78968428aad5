#include "spin.h"

NOINLINE static void counted(void)
{
    __asm__ volatile("");
}

int main(void)
{
    for (int i = 0; i < 1234; i++)
        counted();
    return 0;
}
