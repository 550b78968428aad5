// Works and makes 1,000 calls, then ends as the argument says. "wait" prints its pid, and returns
// when standard input ends.
#include "spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

NOINLINE static void work(void)
{
    SPIN_MS(200);
}

NOINLINE static void counted(void)
{
    __asm__ volatile("");
}

int main(int count, char **arguments)
{
    const char *how = arguments[count - 1];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    work();
    for (int i = 0; i < 1000; i++)
        counted();

    if (strcmp(how, "crash") == 0)
        *(volatile int *)NULL = 0;
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    if (strcmp(how, "wait") == 0) {
        dprintf(STDOUT_FILENO, "ready %d\n", getpid());
        while (getchar() != EOF) {
        }
        counted();
        puts("finished");
    }
}
