// main calls outer, which calls middle, which calls inner, which spends the time.
// -DBARE_MIDDLE takes the frame pointer from middle alone.
#include "spin.h"

NOINLINE void inner(void)
{
    SPIN_MS(300);
}

#ifdef BARE_MIDDLE
__attribute__((noipa, optimize("no-optimize-sibling-calls", "omit-frame-pointer")))
#else
NOINLINE
#endif
void middle(void)
{
    inner();
}

NOINLINE void outer(void)
{
    middle();
}

NOINLINE int main(void)
{
    outer();
    return 0;
}
