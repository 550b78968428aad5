// A program with no -pg of its own that gives up its environment and its descriptors, and only
// then loads a counted plugin. It prints its parent's id.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print_parent(void)
{
    printf("%d\n", getppid());
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    clearenv();
    for (int descriptor = 3; descriptor < 1024; descriptor++)
        close(descriptor);
    void *run = dlsym(dlopen(argv[1], RTLD_NOW), "run");
    ((void (*)(int, void (*)(void)))run)(50, print_parent);
    return dup(0) != 3; // the runtime has left none open
}
