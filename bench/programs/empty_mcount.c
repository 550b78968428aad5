// The least that a preloaded profiler can cost a -pg program. It also keeps glibc's timer off.

// NOLINTBEGIN(bugprone-reserved-identifier)
void mcount(void)
{
}

void _mcount(void) __attribute__((alias("mcount")));

void __monstartup(unsigned long low, unsigned long high)
{
    (void)low;
    (void)high;
}

void _mcleanup(void)
{
}
// NOLINTEND(bugprone-reserved-identifier)
