// Calls within the program, into a library and back, and from libc.
#include "hooks.h"

#include <stdlib.h>

void run(int calls, void (*callback)(void));

DEFINE_LEAF(leaf)
DEFINE_LEAF(called_back)
DEFINE_LEAF(at_exit)

NOINLINE void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    leaf();
}

NOINLINE __attribute__((constructor)) static void before_main(void)
{
    leaf();
}

NOINLINE int main(void)
{
    atexit(at_exit);
    recurse(30);
    for (int i = 0; i < 7; i++)
        run(100, called_back);
    return 0;
}
