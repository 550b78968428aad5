// Spends its time on known lines, which the tests find by their comments.
#include "spin.h"

static NOINLINE void leaf(int ms)
{
    SPIN_MS(ms); // leaf's work
}

static inline __attribute__((always_inline)) void folded(void)
{
    SPIN_MS(100); // inlined work
}

static NOINLINE void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1); // recursive call
    else
        leaf(100);
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        leaf(100); // three calls
    folded();      // inlined call
    descend(5);
    return 0;
}
