// locks PLUGIN: two threads loop on each of the things that hold a lock which a profiler's own
// handler might want.
#include "spin.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <stdexcept>
#include <thread>
#include <vector>

static const char *plugin;

NOINLINE static bool load()
{
    void *library = dlopen(plugin, RTLD_NOW);
    auto twice = reinterpret_cast<int (*)(int)>(dlsym(library, "plugin_twice"));
    return twice(21) == 42 && dlclose(library) == 0;
}

NOINLINE static bool allocate()
{
    std::vector<std::vector<char>> blocks;
    for (size_t size = 1; size < 5000; size += 50)
        blocks.emplace_back(size);
    return blocks.size() == 100;
}

NOINLINE static bool trace()
{
    void *callers[32];
    return backtrace(callers, 32) > 2;
}

NOINLINE static bool throw_and_catch()
{
    try {
        throw std::runtime_error("meant");
    } catch (const std::runtime_error &) {
        return true;
    }
}

static void repeat(bool (*step)())
{
    timespec used{};
    while (used.tv_sec == 0 && used.tv_nsec < 100000000) {
        for (int i = 0; i < 50; i++)
            if (!step())
                abort();
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    }
}

int main(int, char **words)
{
    plugin = words[1];
    std::vector<std::thread> threads;
    for (auto step : {load, allocate, trace, throw_and_catch}) {
        threads.emplace_back(repeat, step);
        threads.emplace_back(repeat, step);
    }
    for (auto &thread : threads)
        thread.join();
    puts("done");
}
