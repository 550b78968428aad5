// Works at the bottom of a recursion of 1 KB frames, as deep as the argument says.
#include "spin.h"

#include <stdlib.h>

NOINLINE static void bottom(void)
{
    SPIN_MS(200);
}

NOINLINE static void descend(long depth)
{
    volatile char frame[1024];
    frame[0] = 0;
    depth ? descend(depth - 1) : bottom();
    (void)frame[0];
}

int main(int count, char **arguments)
{
    descend(count > 1 ? strtol(arguments[1], NULL, 10) : 0);
}
