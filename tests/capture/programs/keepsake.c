// The program that version1.dwell is a recording of.
static volatile unsigned long state;

__attribute__((always_inline)) static inline void churn(void)
{
    for (unsigned long i = 0; i < 8000000; i++)
        state = state * 31 + i;
}

__attribute__((noipa)) void heavy(void)
{
    churn();
}

__attribute__((noipa)) void light(void)
{
    churn();
}

int main(void)
{
    for (int i = 0; i < 30; i++)
        heavy();
    for (int i = 0; i < 10; i++)
        light();
    return 7;
}
