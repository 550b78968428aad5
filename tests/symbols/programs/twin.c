extern volatile int sink;

static __attribute__((noinline)) int helper(int n)
{
    return sink - n * 7;
}

int twin_entry(int n)
{
    return helper(n) + 2;
}
