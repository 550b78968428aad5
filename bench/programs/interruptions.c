// Reads the clock for a second, and prints the share of it that went by between two readings too
// far apart for the program to have been running. That resolves a cost of 1%, which comparing
// the durations of two runs cannot.
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    SECOND_NS = 1000000000,
    SHORTEST_INTERRUPTION_NS = 1000,
    LONGEST_INTERRUPTION_NS = 250000, // a longer gap is another program's turn, and is left out
    STACK_BYTES = 80 * 1024,
};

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

    long long watched = 0, lost = 0;
    for (long long last = now_ns(), gap; watched < SECOND_NS; last += gap) {
        gap = now_ns() - last;
        if (gap > LONGEST_INTERRUPTION_NS)
            continue;
        watched += gap;
        if (gap >= SHORTEST_INTERRUPTION_NS)
            lost += gap;
    }
    printf("{\"percentLost\": %f}\n", 100.0 * lost / watched);
    return 0;
}
