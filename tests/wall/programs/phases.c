// Sleeps for 900 ms and computes for 100 ms, in as many turns as its argument says.
#include "clock.h"

#include <stdio.h>
#include <stdlib.h>

NOINLINE static void rest(long ms)
{
    if (SLEEP_MS(ms) != 0)
        exit(1);
}

NOINLINE static void compute(long ms)
{
    SPIN_MS((double)ms);
}

int main(int count, char **words)
{
    long turns = count > 1 ? strtol(words[1], NULL, 10) : 1;
    double resting = 0, computing = 0;
    for (long turn = 0; turn < turns; turn++) {
        double start = now_ms();
        rest(900 / turns);
        double middle = now_ms();
        compute(100 / turns);
        resting += middle - start;
        computing += now_ms() - middle;
    }
    printf("{\"rest\": %f, \"compute\": %f}\n", resting, computing);
    return 0;
}
