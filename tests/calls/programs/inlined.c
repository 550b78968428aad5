// Functions that are inlined in some places, in all, and into each other.
#include "hooks.h"

#define INLINE __attribute__((always_inline)) static inline

DEFINE_LEAF(leaf)

INLINE void inner(void)
{
    leaf();
}

INLINE void outer(void)
{
    inner();
    inner();
}

static void sometimes(void)
{
    leaf();
}

static void (*volatile out_of_line)(void) = sometimes;

NOINLINE void holder(void)
{
    outer();
    inner();
    sometimes();
    out_of_line();
}

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void)
{
    for (volatile int i = 0; i < 10; i++)
        holder();
    holder();
    outer();
    volatile int ten = 10;
    return fibonacci(ten) != 55;
}
