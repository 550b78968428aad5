// execs COUNT [PROGRAM]: replaces itself COUNT times, computing in between. With PROGRAM, it also
// has a child do so and become that program with no environment, in which nothing handles a tick.
#include "spin.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int run_bare(const char *program)
{
    if (fork() == 0) {
        SPIN_MS(3);
        execle(program, program, NULL, (char *[]){NULL});
        _exit(127);
    }
    int status;
    return wait(&status) > 0 ? status : -1;
}

int main(int count, char **words)
{
    long left = count > 1 ? strtol(words[1], NULL, 10) : 0;
    if (left == 0)
        return puts("done") < 0;
    if (count > 2 && run_bare(words[2]) != 0)
        return 1;
    SPIN_MS(0.2);
    char next[24];
    snprintf(next, sizeof next, "%ld", left - 1);
    words[1] = next;
    execv(words[0], words);
    return 127;
}
