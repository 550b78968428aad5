// Loads, runs and unloads each plugin in turn, and prints where it lay.
// Usage: plugins [PATH CALLS]...
#include "hooks.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

DEFINE_LEAF(called_back)

int main(int argc, char **argv)
{
    for (int i = 1; i + 1 < argc; i += 2) {
        void *plugin = dlopen(argv[i], RTLD_LAZY);
        if (!plugin)
            return 1;
        void *run = dlsym(plugin, "run");
        ((void (*)(int, void (*)(void)))run)(atoi(argv[i + 1]), called_back);
        printf("%p\n", run);
        dlclose(plugin);
    }
}
