// A library or plugin. -DLEAF=name makes builds that differ in nothing but that name.
#include "hooks.h"

static DEFINE_LEAF(LEAF)

    NOINLINE void run(int calls, void (*callback)(void))
{
    while (calls-- > 0)
        LEAF();
    callback();
}

#ifdef LATE_CALLS
// Its priority makes it run after the library has called __cxa_finalize.
NOINLINE __attribute__((destructor(200))) static void unload_late(void)
{
    for (int i = 0; i < LATE_CALLS; i++)
        LEAF();
}
#endif
