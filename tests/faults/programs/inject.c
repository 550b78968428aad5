// Preloaded, it makes something go wrong at dwell's allocation number FAULT_AT. That allocation
// fails, unless FAULT_CUT names a file to cut to a quarter or FAULT_SIGNAL a signal to send.
// FAULT_COUNTS names a file for two numbers: the allocations before the first temporary file, and
// all.
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(function)                         \
    static __typeof__(function) *_Atomic next; \
    if (!next)                                 \
    next = (__typeof__(function) *)dlsym(RTLD_NEXT, #function)

static pid_t victim;
static long fault_at, before_temporary;
static atomic_long allocations;

__attribute__((constructor)) static void start(void)
{
    const char *at = getenv("FAULT_AT");
    fault_at = at ? strtol(at, NULL, 10) : 0;
    if (strcmp(program_invocation_short_name, "dwell") == 0)
        victim = getpid();
}

__attribute__((destructor)) static void finish(void)
{
    const char *path = getenv("FAULT_COUNTS");
    long all = allocations;
    FILE *file = path && victim == getpid() ? fopen(path, "w") : NULL;
    if (file) {
        fprintf(file, "%ld %ld", before_temporary, all);
        fclose(file);
    }
}

static bool fails(void)
{
    if (!victim || ++allocations != fault_at || victim != getpid())
        return false;
    const char *cut = getenv("FAULT_CUT"), *number = getenv("FAULT_SIGNAL");
    struct stat status;
    if (cut)
        return stat(cut, &status) != 0 || truncate(cut, status.st_size / 4) != 0;
    if (number)
        return kill(victim, (int)strtol(number, NULL, 10)) != 0;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
void *malloc(size_t size)
{
    NEXT(malloc);
    return fails() ? NULL : next(size);
}

void *calloc(size_t count, size_t size)
{
    NEXT(calloc);
    return fails() ? NULL : next(count, size);
}

void *realloc(void *block, size_t size)
{
    NEXT(realloc);
    return fails() ? NULL : next(block, size);
}

int mkostemp(char *pattern, int flags)
{
    NEXT(mkostemp);
    if (!before_temporary)
        before_temporary = allocations;
    return next(pattern, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
