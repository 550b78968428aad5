// A library or plugin. -DLEAF=name makes builds that differ in nothing but that name.
#include "hooks.h"

static DEFINE_LEAF(LEAF)

    NOINLINE void run(int calls, void (*callback)(void))
{
    while (calls-- > 0)
        LEAF();
    callback();
}
