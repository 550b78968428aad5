// Writes a capture whose zones have known times. Each frame of thread "main" is
//
//     frame 100 us: update 30 us (physics 20 us, level 2), walk 40 us (walk 10 us)
//
// and thread "worker" runs a job, of 1 us in the first frame and 1 us more in each one after.
#include "format/encoder.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRAME = 1, UPDATE, PHYSICS, WALK, JOB, ROOM_FOR_A_FRAME = 20 * DWELL_LARGEST_EVENT };

static uint8_t buffer[DWELL_LARGEST_BLOCK];
static struct dwell_events events;

static void send(enum dwell_block_kind kind)
{
    static uint16_t sequence;
    size_t size = dwell_block_seal(&events.block, kind, 0, sequence++, dwell_checksum);
    if (fwrite(buffer, 1, size, stdout) != size)
        exit(EXIT_FAILURE);
    dwell_events_open(&events, buffer, sizeof buffer);
}

static void define(enum dwell_block_kind kind, const uint64_t numbers[5], const char *name)
{
    dwell_put_record(&events.block,
                     &(struct dwell_record){numbers, 5, (const char *[]){name, "game.c"}, 2});
    send(kind);
}

static void put_frame(uint64_t number)
{
    uint64_t start = 1000 * number;
    dwell_put_thread(&events, 1);
    dwell_put_point(&events, DWELL_EVENT_FRAME, start, FRAME, 0);
    dwell_put_begin(&events, start, FRAME);
    dwell_put_begin(&events, start + 10, UPDATE);
    dwell_put_begin(&events, start + 15, PHYSICS);
    dwell_put_end(&events, start + 35);
    dwell_put_end(&events, start + 40);
    dwell_put_begin(&events, start + 50, WALK);
    dwell_put_begin(&events, start + 60, WALK);
    dwell_put_end(&events, start + 70);
    dwell_put_end(&events, start + 90);
    dwell_put_end(&events, start + 100);
    dwell_put_thread(&events, 2);
    dwell_put_begin(&events, start, JOB);
    dwell_put_end(&events, start + 1 + number % 1000);
}

int main(int argc, char **argv)
{
    uint64_t frames = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    dwell_events_open(&events, buffer, sizeof buffer);
    define(DWELL_BLOCK_RUN, (uint64_t[5]){1, 0, 8, 0, 1000000}, "game");
    define(DWELL_BLOCK_THREADS, (uint64_t[5]){1, 0, 101}, "main");
    define(DWELL_BLOCK_THREADS, (uint64_t[5]){2, 0, 102}, "worker");
    define(DWELL_BLOCK_LABELS, (uint64_t[5]){FRAME, 10}, "frame");
    define(DWELL_BLOCK_LABELS, (uint64_t[5]){UPDATE, 20, 1}, "update");
    define(DWELL_BLOCK_LABELS, (uint64_t[5]){PHYSICS, 30, 2}, "physics");
    define(DWELL_BLOCK_LABELS, (uint64_t[5]){WALK, 40}, "walk");
    define(DWELL_BLOCK_LABELS, (uint64_t[5]){JOB, 50}, "job");
    for (uint64_t number = 0; number < frames; number++) {
        if (!dwell_block_has_room(&events.block, ROOM_FOR_A_FRAME))
            send(DWELL_BLOCK_EVENTS);
        put_frame(number);
    }
    send(DWELL_BLOCK_EVENTS);
    return fflush(stdout) != 0;
}
