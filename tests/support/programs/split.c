// Spends three quarters of its time in one function and a quarter in another.
#include "spin.h"

NOINLINE static void three_parts(void)
{
    SPIN_MS(450);
}

NOINLINE static void one_part(void)
{
    SPIN_MS(150);
}

int main(void)
{
    three_parts();
    one_part();
    return 0;
}
