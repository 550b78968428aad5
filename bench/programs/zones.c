// zones clock|zones COUNT [PER_SECOND]
// Makes COUNT empty zones, or pairs of clock reads, and prints the CPU time that each took.
#include <dwell.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH = 1000 };

static double read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// The cheapest clock that the machine has.
static inline void read_counter(void)
{
#if defined(__x86_64__)
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#elif defined(__aarch64__)
    __asm__ volatile("mrs x0, cntvct_el0" ::: "x0");
#else
    read_ns(CLOCK_MONOTONIC);
#endif
}

static void read_clocks(void)
{
    for (int i = 0; i < BATCH; i++) {
        read_counter();
        read_counter();
    }
}

static void make_zones(void)
{
    for (int i = 0; i < BATCH; i++) {
        DWELL_ZONE("empty");
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    void (*run_batch)(void) = strcmp(argv[1], "clock") == 0 ? read_clocks : make_zones;
    double count = strtod(argv[2], NULL);
    double ns_apart = argc > 3 ? 1e9 / strtod(argv[3], NULL) : 0;
    double start_ns = read_ns(CLOCK_MONOTONIC), start_cpu_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int64_t done = 0; (double)done < count; done += BATCH) {
        while (ns_apart > 0 && read_ns(CLOCK_MONOTONIC) < start_ns + (double)done * ns_apart)
            continue;
        run_batch();
    }
    printf("{\"nsEach\": %f, \"perSecond\": %f}\n",
           (read_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns) / count,
           count * 1e9 / (read_ns(CLOCK_MONOTONIC) - start_ns));
}
