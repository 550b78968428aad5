// Makes 1,000 calls before forking, and then 100 in the parent and 10 in each of three children.
#include "hooks.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

DEFINE_LEAF(leaf)

NOINLINE static void call_leaf(int times)
{
    while (times-- > 0)
        leaf();
}

NOINLINE static void be_child(void)
{
    call_leaf(10);
    _exit(0);
}

int main(void)
{
    call_leaf(1000);
    if (fork() == 0)
        be_child();
    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) // a fork that libc knows nothing of
        be_child();
    if (vfork() == 0)
        be_child();
    while (wait(NULL) > 0)
        continue;
    call_leaf(100);
}
