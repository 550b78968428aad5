// Holds libraries to dwell's own rule, that running out of memory ends the command. Left to itself,
// libdw crashes after some failed allocations, and after others quietly has fewer names to give.
// Only the executable links this file, since it stands in front of the C library's allocator.
#include "base/memory.h"

#include <dlfcn.h>
#include <stdlib.h>

// Clang links its sanitisers' allocator into the executable, where nothing can go in front of it.
#if defined(__GLIBC__) && !(defined(__clang__) && DWELL_SANITIZE)

// These run before a sanitiser has started.
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

// A damaged file may claim any size. Libraries expect such a request to fail, and reject the file.
enum { LARGEST_LIKELY_SIZE = 1 << 30 };

UNCHECKED static void *next_function(void *_Atomic *known, const char *name)
{
    if (!*known)
        *known = dlsym(RTLD_NEXT, name);
    return *known;
}

UNCHECKED static void *demand(void *block, size_t count, size_t size)
{
    if (!block && count && size && count <= LARGEST_LIKELY_SIZE / size)
        memory_exhausted();
    return block;
}

#define NEXT(function, known) ((__typeof__(function) *)next_function(known, #function))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
UNCHECKED void *malloc(size_t size)
{
    static void *_Atomic known;
    return demand(NEXT(malloc, &known)(size), 1, size);
}

UNCHECKED void *calloc(size_t count, size_t size)
{
    static void *_Atomic known;
    return demand(NEXT(calloc, &known)(count, size), count, size);
}

UNCHECKED void *realloc(void *block, size_t size)
{
    static void *_Atomic known;
    return demand(NEXT(realloc, &known)(block, size), 1, size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

// LeakSanitizer excuses the loader's blocks by their direct caller, which is now this file.
const char *__lsan_default_suppressions(void)
{
    return "leak:ld-linux";
}

const char *__lsan_default_options(void)
{
    return "print_suppressions=0";
}
#endif

#endif
