// With second.c, a program of two files that takes no time.
int twice(int value);

static int count_down(int from)
{
    if (from == 0)
        return 0;
    return count_down(from - 1) + twice(from);
}

int main(void)
{
    int total = 0;
    for (int round = 0; round < 3; round++)
        total += count_down(round);
    return total == 0;
}
