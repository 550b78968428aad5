// A program with a stray write, which lands in the memory that it shares with the recorder.
// Usage: scribble FIELD BYTE, or scribble random SEED
#include "own_segment.h"

#include <unistd.h>

DEFINE_LEAF(leaf)

#define FILL_IF_NAMED(field)          \
    if (strcmp(argv[1], #field) == 0) \
    memset((void *)&field, value, sizeof field)

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    TIMES_16(leaf();)
    struct dwell_segment *segment = segment_at(0);
    struct dwell_chunk *chunk = segment_at(segment->first_chunk);
    struct dwell_arc *arc = &chunk->arcs[1];
    int value = atoi(argv[2]);
    FILL_IF_NAMED(*segment);
    FILL_IF_NAMED(segment->used);
    FILL_IF_NAMED(*chunk);
    FILL_IF_NAMED(chunk->arc_count);
    FILL_IF_NAMED(*arc);
    FILL_IF_NAMED(arc->calls);

    if (strcmp(argv[1], "random") == 0) {
        srand((unsigned)value);
        // Slowly, so that the recorder reads it in many states.
        for (int i = 0; i < 60; i++) {
            uint32_t *words = rand() % 2 ? (uint32_t *)segment : (uint32_t *)chunk;
            words[rand() % 24] = rand() % 2 ? (uint32_t)rand() : (uint32_t)1 << rand() % 32;
            usleep(4000);
        }
    }
    _exit(0);
}
