// Computes and sleeps before, within and after the phase that is recorded.
#include "clock.h"

#include <dwell.h>
#include <stdio.h>

NOINLINE static void outside(void)
{
    SLEEP_MS(200);
    SPIN_MS(100);
}

NOINLINE static void inside(void)
{
    SPIN_MS(50);
    SLEEP_MS(500);
}

int main(void)
{
    outside();
    double start = now_ms();
    dwell_start();
    inside();
    dwell_stop();
    printf("%f\n", now_ms() - start);
    outside();
    return 0;
}
