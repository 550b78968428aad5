// All that a run keeps, in one block of fixed size. The block is never freed, since any thread may
// be inside a hook when the run ends.
#ifndef DWELL_VITA_RUN_H
#define DWELL_VITA_RUN_H

#include "runtime/port/vita/hook.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)
#define ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
// Takes a place that holds 0, and is true if it now holds `value`, whoever put that there.
#define CLAIM(place, value) \
    (__sync_bool_compare_and_swap(&(place), 0, value) || LOAD(place) == (value))

enum {
    PERIOD_US = 1000,

    SAMPLE_BITS = 14,
    THREAD_BITS = 6,
    LABEL_BITS = 9,
    MOST_PROBES = 256,
    MOST_EVENTS = 12000,
    MOST_NAMES = 255, // of threads, living or ended
    DEEPEST_SHADOW = 64,
    THUMB_BIT = 1,
};

struct arc {
    uint64_t key; // the callee above the site; both are return addresses
    uint64_t calls;
};

struct sample {
    uint32_t pc, thread, periods;
};

// How a sample's address was found, from best to worst.
enum attribution { BY_REAL_PC, BY_EXITS, BY_LAST_ENTERED, ATTRIBUTIONS };

struct shadow_frame {
    uint32_t function, site, sp;
};

struct thread {
    int id;          // 0 for a free slot
    uint32_t number; // from 1 in order of appearance; 0 for all those past MOST_NAMES
    uint32_t stack, stack_size;
    uint32_t place; // where the hooks last saw it
    bool is_ready;  // for the sampler

    bool tracks_exits;
    uint32_t depth;
    struct shadow_frame shadow[DEEPEST_SHADOW];

    uint32_t zone_depth;
    uint64_t logged_zones; // a bit for each depth

    // The sampler's own.
    uint64_t run_us, unsampled_us;
};

struct thread_name {
    int id;
    char text[32];
};

struct label {
    uint64_t hash;
    const char *file;
    uint32_t line, level;
    char name[44];
};

struct event {
    int64_t value;
    uint64_t us : 40; // since the start
    uint64_t label : 10, thread : 8, has_value : 1;
    uint64_t kind : 5; // an enum dwell_event, or 0 until it is written
};

struct run {
    struct thread *stack_hints[1 << STACK_HINT_BITS]; // by the page of the stack pointer
    struct arc arcs[1 << ARC_BITS];
    uint64_t end_of_arcs; // an empty key, at which hook.S stops
    struct thread threads[1 << THREAD_BITS];
    struct thread_name names[MOST_NAMES + 1];
    struct sample samples[1 << SAMPLE_BITS];
    struct event events[MOST_EVENTS];
    uint32_t thread_count, event_count;
    uint64_t started_us, ended_us;
    uint64_t periods_by[ATTRIBUTIONS];
    uint64_t unseen_us; // CPU time of threads that were never again found at work
    uint64_t lost_calls, lost_periods, lost_events;
    bool has_missed_threads;
    uint8_t output[4096];

    // Zones remember their labels, so these outlast a run. They must come last.
    struct label labels[1 << LABEL_BITS];
};

static inline uint32_t hash_to_bits(uint32_t value, unsigned bits)
{
    return value * GOLDEN_RATIO >> (32 - bits);
}

// The run in progress, unless it is paused. Otherwise NULL.
extern __attribute__((visibility("hidden"))) struct run *dwell_vita_counting;

// The run in progress, paused or not, or NULL. The program's first call starts one.
struct run *dwell_vita_run(void);

// The calling thread, or NULL if the table is full.
struct thread *dwell_vita_this_thread(struct run *run);

// Returns 0 or the system's error.
int dwell_vita_start_sampler(struct run *run);
void dwell_vita_stop_sampler(void);

#endif
