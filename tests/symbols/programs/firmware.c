// Linked at address 0 without `unused`, whose debug information then claims the same addresses.
volatile int sink;

static inline __attribute__((always_inline)) void unused_step(int n)
{
    sink += n;
    sink *= n;
}

void unused(void)
{
    unused_step(3);
    unused_step(5);
    unused_step(7);
    unused_step(9);
}

void reset(void) // line: reset
{
    for (;;)
        sink = sink * 3 + 1;
}
