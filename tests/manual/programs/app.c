// The program that the manual's commands speak of: it has their functions, zones and frames.
#include <dwell.h>
#include <unistd.h>

static volatile unsigned sink;

__attribute__((noinline)) void multiply(void)
{
    for (unsigned i = 0; i < 50000; i++)
        sink *= i;
}

__attribute__((noinline)) void parse(void)
{
    DWELL_ZONE("update");
    multiply();
    for (unsigned i = 0; i < 50000; i++)
        sink += i;
}

// The argument + asks for a run that is long enough to sample.
int main(int argc, char **argv)
{
    dwell_start();
    for (int frame = 0; frame < (argc > 1 && argv[1][0] == '+' ? 1000 : 5); frame++) {
        DWELL_FRAME();
        DWELL_COUNTER("bodies", frame);
        parse();
    }
    usleep(20000);
    return 0;
}
