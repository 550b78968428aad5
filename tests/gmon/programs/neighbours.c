// Functions so small, when built with -Os, that a rounded return address falls in the one before.
// Caller N calls `target` N times: directly if N is even, and through a pointer if it is odd.
#include "spin.h"

static volatile int sink;

NOINLINE void target(void)
{
    sink++;
}

void (*pointer)(void) = target;

// clang-format off
#define PAIR(even, odd)                                \
    NOINLINE void caller_##even(void) { target(); sink = 1; sink = 2; } \
    NOINLINE void caller_##odd(void) { pointer(); sink = 1; sink++; }
#define CALL(even, odd)                                \
    for (int i = 0; i < (even); i++) caller_##even(); \
    for (int i = 0; i < (odd); i++) caller_##odd();
#define EACH(apply)                                    \
    apply(2, 3) apply(4, 5) apply(6, 7) apply(8, 9) apply(10, 11) apply(12, 13) apply(14, 15) \
    apply(16, 17)

EACH(PAIR)

int main(void)
{
    EACH(CALL)
    return 0;
}
