// Three parts of work under `outer` and one beside it, in two processes, with page faults.
// An argument keeps it running until it is killed.
#include "spin.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

NOINLINE static void leaf(void)
{
    SPIN_MS(150);
}

NOINLINE static void outer(void)
{
    leaf();
    sink++;
}

NOINLINE static void touch(void)
{
    enum { SIZE = 1 << 24 };
    volatile char *memory = malloc(SIZE);
    for (int at = 0; memory && at < SIZE; at += 4096)
        memory[at] = 1;
    free((void *)memory);
    SPIN_MS(50);
}

int main(int argc, char **argv)
{
    (void)argv;
    pid_t child = fork();
    do {
        outer();
        touch();
    } while (argc > 1 && child);
    return child && wait(NULL) != child;
}
