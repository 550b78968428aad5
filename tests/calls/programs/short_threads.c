// Runs waves of short threads, and prints after each how much of the segment is in use and how
// many mappings it has. It lets the recorder notice the deaths in between.
#include "own_segment.h"

#include <pthread.h>
#include <unistd.h>

enum { WAVES = 4, THREADS = 500 };

DEFINE_LEAF(leaf)

NOINLINE static void *worker(void *unused)
{
    TIMES_16(leaf();)
    return unused;
}

NOT_COUNTED static int count_mappings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;)
        count += c == '\n';
    fclose(maps);
    return count;
}

int main(void)
{
    struct dwell_segment *segment = segment_at(0);
    for (unsigned wave = 1; wave <= WAVES; wave++) {
        for (int i = 0; i < THREADS; i++) {
            pthread_t thread;
            pthread_create(&thread, NULL, worker, NULL);
            pthread_join(thread, NULL);
        }
        while (segment->returned < wave * THREADS)
            usleep(10000);
        printf("%lu %d\n", (unsigned long)segment->used, count_mappings());
    }
}
