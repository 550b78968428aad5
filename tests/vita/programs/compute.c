// Written as for vitagprof. main calls compute 54 times, and does a quarter of the work itself
// after each call returns. Arguments: the output, and the steps in a quarter.
#include <stdio.h>
#include <stdlib.h>
#include <vitagprof.h>

static volatile unsigned sink;

// Aligned, since an emulator is slower on a loop that crosses a page.
#define APART __attribute__((noinline, aligned(512)))
#define SPIN(steps)                             \
    for (long step = (steps); step > 0; step--) \
    sink = sink * 33 + 1

APART void compute(long steps)
{
    SPIN(steps);
}

APART int main(int argc, char **argv)
{
    long quarter = argc > 2 ? atol(argv[2]) : 1;
    for (int i = 0; i < 54; i++) {
        compute(3 * quarter);
        SPIN(quarter);
    }
    printf("%p\n", (void *)main);
    gprof_stop(argv[1], 1);
    return gprof_error() ? 3 : 0;
}
