int twice(int value);
int never(void);

int twice(int value)
{
    return 2 * value;
}

int never(void)
{
    return twice(0);
}
