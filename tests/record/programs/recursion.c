// Works at the bottom of direct and of mutual recursion, as deep as the argument says.
#include "spin.h"

#include <stdlib.h>

NOINLINE static void bottom(void)
{
    SPIN_MS(200);
}

NOINLINE static void direct(int depth)
{
    depth ? direct(depth - 1) : bottom();
}

static void pong(int depth);

NOINLINE static void ping(int depth)
{
    depth ? pong(depth - 1) : bottom();
}

NOINLINE static void pong(int depth)
{
    depth ? ping(depth - 1) : bottom();
}

int main(int count, char **arguments)
{
    int depth = count > 1 ? atoi(arguments[1]) : 50;
    direct(depth);
    ping(depth);
}
