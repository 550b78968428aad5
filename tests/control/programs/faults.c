// Takes 3,000 page faults in one function and 1,000 in another. Prints how many it had in all.
#include "spin.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static inline __attribute__((always_inline)) void touch(size_t pages)
{
    size_t page = (size_t)getpagesize();
    char *memory =
        mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, pages * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < pages; i++)
        ((volatile char *)memory)[i * page] = 1;
}

static long faults(void)
{
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    return used.ru_minflt + used.ru_majflt;
}

NOINLINE static void many(void)
{
    touch(3000);
}

NOINLINE static void few(void)
{
    touch(1000);
}

int main(void)
{
    many();
    few();
    printf("%ld\n", faults());
    return 0;
}
