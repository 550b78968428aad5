// Spends its time in 128 distinct stacks, and in one that is deeper than Pyroscope allows.
#include "spin.h"

static void branch(unsigned path, int depth);

NOINLINE static void left(unsigned path, int depth)
{
    branch(path, depth);
}

NOINLINE static void right(unsigned path, int depth)
{
    branch(path, depth);
}

NOINLINE static void branch(unsigned path, int depth)
{
    if (depth)
        (path & 1 ? left : right)(path >> 1, depth - 1);
    else
        SPIN_MS(3);
}

int main(void)
{
    for (unsigned path = 0; path < 128; path++)
        branch(path, 7);
    for (int turn = 0; turn < 10; turn++)
        branch(0, 600);
}
