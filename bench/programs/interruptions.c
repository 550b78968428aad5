// Reads the clock for a second, and prints the share of it that went by between two readings too
// far apart for the program to have been running. That resolves a cost of 1%, which comparing
// the durations of two runs cannot.
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { SECOND_NS = 1000000000, SHORTEST_INTERRUPTION_NS = 1000, STACK_BYTES = 80 * 1024 };

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (long long)now.tv_sec * SECOND_NS + now.tv_nsec;
}

int main(void)
{
    // The kernel copies only as much stack as is in use.
    char stack[STACK_BYTES];
    memset(stack, 1, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory");

    long long started = now_ns(), last = started, lost = 0;
    while (last - started < SECOND_NS) {
        long long now = now_ns();
        if (now - last >= SHORTEST_INTERRUPTION_NS)
            lost += now - last;
        last = now;
    }
    printf("{\"percentLost\": %f}\n", 100.0 * lost / (last - started));
    return 0;
}
