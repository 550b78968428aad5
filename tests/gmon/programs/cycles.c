// A chain of calls, a recursive function and a cycle of two, all of which take time.
#include "spin.h"

NOINLINE static void leaf(void)
{
    SPIN_MS(10);
}

NOINLINE void descend(int depth)
{
    SPIN_MS(10);
    if (depth)
        descend(depth - 1);
    else
        leaf();
}

NOINLINE void pong(int turns);

NOINLINE void ping(int turns)
{
    SPIN_MS(15);
    leaf();
    if (turns)
        pong(turns - 1);
}

NOINLINE void pong(int turns)
{
    SPIN_MS(10);
    ping(turns);
}

NOINLINE void play(void)
{
    ping(3);
    descend(4);
}

int main(void)
{
    void (*volatile through_pointer)(void) = leaf;
    for (int round = 0; round < 2; round++) {
        play();
        through_pointer();
    }
    pong(0);
    return 0;
}
