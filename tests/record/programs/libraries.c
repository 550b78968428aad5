// Spends equal times in libc, in a linked library, and in each plugin that an argument names. A
// plugin is unloaded before the next is loaded, so they come to lie at the same address.
#include "spin.h"

#include <dlfcn.h>
#include <stdlib.h>

void linked_work(void);

NOINLINE static void use_libc(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (int i = 0; i < 2000; i++)
            __asm__ volatile("" : : "g"(strtoull("1234567890123456789", NULL, 10)));
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < 200000000);
}

NOINLINE static void use_plugin(const char *path, const char *function)
{
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        abort();
    ((void (*)(void))dlsym(plugin, function))();
    dlclose(plugin);
}

// Arguments: PLUGIN FUNCTION...
int main(int count, char **arguments)
{
    use_libc();
    linked_work();
    for (int i = 1; i + 1 < count; i += 2)
        use_plugin(arguments[i], arguments[i + 1]);
}
