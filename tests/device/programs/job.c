// Code that runs at any address. Built with -DJOB=NAME and -DSEED=NUMBER.
#ifdef JOB
unsigned JOB(unsigned turns)
{
    volatile unsigned state = SEED;
    while (turns--)
        state = state + 1;
    return state;
}
#endif
