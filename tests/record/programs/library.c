// A shared library of one function, whose name the build gives as WORK.
#include "spin.h"

void WORK(void)
{
    SPIN_MS(200);
}
