// Two functions whose time is all in OpenMP regions: three parts in `relax`, one in `scatter`.
#include "spin.h"

NOINLINE static void relax(int ms)
{
#pragma omp parallel num_threads(2)
    SPIN_MS(ms);
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 4; i++)
        SPIN_MS(ms);
}

NOINLINE static void scatter(int ms)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 2; i++) {
#pragma omp task
        SPIN_MS(ms);
    }
}

int main(void)
{
    relax(50);
    scatter(50);
}
