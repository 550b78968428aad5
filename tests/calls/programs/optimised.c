// Calls that the optimiser removes or turns into jumps.
#include "hooks.h"

DEFINE_LEAF(leaf)
DEFINE_LEAF(jumped_to)

__attribute__((always_inline)) static inline void inlined(void)
{
    leaf();
}

__attribute__((noinline)) void ends_in_call(void)
{
    jumped_to();
}

int main(void)
{
    for (volatile int i = 0; i < 10; i++) {
        inlined();
        ends_in_call();
    }
}
