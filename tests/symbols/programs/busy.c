#include "spin.h"

#include <unistd.h>

static inline __attribute__((always_inline)) void inlined_work(void)
{
    SPIN_MS(150); // line: spin
}

static NOINLINE void hidden_work(void)
{
    inlined_work();
}

// With an argument, it deletes its own file before it ends.
int main(int argc, char **argv)
{
    hidden_work();
    return argc > 1 ? unlink(argv[0]) : 0;
}
