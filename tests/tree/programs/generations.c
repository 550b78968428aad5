// generations HOW: a parent computes for 100 ms and its forked child for 200 ms. The child then
// starts this program again, through a link named "grandchild", and that computes for 300 ms.
#include "spin.h"

#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

NOINLINE static void in_parent(void)
{
    SPIN_MS(100);
}

NOINLINE static void in_child(void)
{
    SPIN_MS(200);
}

NOINLINE static void in_grandchild(void)
{
    SPIN_MS(300);
}

// NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, cert-env33-c)
NOINLINE static void start_grandchild(const char *how)
{
    static char *const command[] = {(char *)"./grandchild", NULL};
    if (strcmp(how, "posix_spawn") == 0) {
        posix_spawn(NULL, command[0], NULL, NULL, command, environ);
    } else if (strcmp(how, "system") == 0) {
        system(command[0]);
    } else if ((strcmp(how, "vfork") == 0 ? vfork() : fork()) == 0) {
        execv(command[0], command);
        _exit(127);
    }
}
// NOLINTEND(clang-analyzer-security.insecureAPI.vfork, cert-env33-c)

int main(int count, char **words)
{
    if (count == 1) {
        in_grandchild();
        return 0;
    }
    in_parent();
    if (fork() == 0) {
        prctl(PR_SET_NAME, "child");
        start_grandchild(words[1]);
        in_child();
    }
    wait(NULL);
}
