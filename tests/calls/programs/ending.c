// Makes 123,456 calls and spends some time, then ends as its argument says.
#include "hooks.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

DEFINE_LEAF(leaf)

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "return";
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // The recorder sees most calls while the program runs, and the last few only afterwards.
    for (int i = 0; i < 123400; i++)
        leaf();
    SPIN_MS(80);
    usleep(250000);
    for (int i = 0; i < 56; i++)
        leaf();

    if (strcmp(how, "crash") == 0)
        *(volatile int *)NULL = 0;
    if (strcmp(how, "abort") == 0)
        abort();
    if (strcmp(how, "_exit") == 0)
        _exit(7);
    if (strcmp(how, "exec") == 0)
        execlp("true", "true", NULL);
    if (strcmp(how, "wait") == 0) {
        dprintf(STDOUT_FILENO, "waiting as %d\n", getpid());
        pause();
    }
}
