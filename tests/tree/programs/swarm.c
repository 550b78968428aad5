// swarm COUNT: has that many children alive at once, each of which makes three calls. It first
// stops its recorder and leaves it few descriptors, so that they all come to it in one crowd.
#include "spin.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE static void leaf(void)
{
    __asm__ volatile("");
}

int main(int count, char **words)
{
    int ready[2], release[2];
    char byte = 0;
    if (pipe(ready) != 0 || pipe(release) != 0)
        return 1;
    if (prlimit(getppid(), RLIMIT_NOFILE, &(struct rlimit){128, 128}, NULL) != 0)
        return 1;
    kill(getppid(), SIGSTOP);
    for (long left = strtol(words[count - 1], NULL, 10); left > 0; left--) {
        pid_t child = fork();
        if (child == 0) {
            close(release[1]);
            for (int i = 0; i < 3; i++)
                leaf();
            _exit(write(ready[1], &byte, 1) != 1 || read(release[0], &byte, 1) != 0);
        }
        if (child < 0 || read(ready[0], &byte, 1) != 1)
            break;
    }
    kill(getppid(), SIGCONT);
    close(release[1]);
    while (wait(NULL) > 0)
        continue;
}
