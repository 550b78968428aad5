// The file through which a process on Linux sends the recorder its zones. It is made at the first
// zone of each process image, and again in the child of a fork, which repeats its parent's labels.
// It reaches the recorder as a segment does (segment.h), is as sparse, and is trusted as little.
//
// It holds this header, the labels, and then the rings (zone_ring.h), each of which one thread
// writes. The runtime hands a dead thread's ring to a new one by itself, with a THREAD record, so
// the recorder need not watch for deaths. It only polls: it loads a ring's `head`, then
// `label_bytes`, which covers every label used before that head; reads; and stores `tail`.
//
// A thread that was asked to wait for room polls `tail`. If that stands still for
// DWELL_ZONE_PATIENCE_S, the thread takes the recorder for gone, and drops until it moves.
#ifndef DWELL_FORMAT_ZONE_FILE_H
#define DWELL_FORMAT_ZONE_FILE_H

#include "format/zone_ring.h"

#define DWELL_ZONE_FILE_MAGIC UINT32_C(0x316e6f7a) // where a segment has its version

// Settings, which users may also set.
#define DWELL_ZONE_BUFFER_VARIABLE "DWELL_ZONE_BUFFER" // bytes in a ring; K or M may follow
#define DWELL_ZONE_WAIT_VARIABLE "DWELL_ZONE_WAIT"     // 1: wait for room rather than drop
#define DWELL_ZONE_LEVEL_VARIABLE "DWELL_ZONE_LEVEL"   // the highest level to record
// "system" asks for CLOCK_MONOTONIC. So does the name of any counter but the runtime's own, so a
// recorder that passes DWELL_COUNTER_NAME can read the clock even of an emulated program.
#define DWELL_ZONE_CLOCK_VARIABLE "DWELL_ZONE_CLOCK"

enum {
    DWELL_ZONE_PATIENCE_S = 5,
    DWELL_ZONE_SMALLEST_RING = 1 << 10, // in bytes of words; sizes are rounded up to a power of two
    DWELL_ZONE_USUAL_RING = 4 << 20,
    DWELL_ZONE_LARGEST_RING = 1 << 30,
    DWELL_ZONE_ALIGNMENT = 64 << 10, // the largest page
    DWELL_ZONE_LABELS_AT = 256,
    DWELL_ZONE_RINGS_AT = 16 << 20,
};

enum dwell_zone_clock { DWELL_ZONE_SYSTEM_CLOCK, DWELL_ZONE_CPU_COUNTER };

struct dwell_zone_file {
    uint32_t magic;
    uint32_t pid; // as the process itself sees it, like the tids
    int64_t created_ns;
    uint64_t created_ticks; // the same moment, on `clock`
    uint32_t clock;         // ticks are CLOCK_MONOTONIC's ns, or those of dwell_read_counter()
    uint32_t ring_words;
    _Atomic uint32_t ring_count;
    _Atomic uint32_t label_bytes;
    _Atomic uint32_t unbuffered;  // events lost by threads that could get no ring
    _Atomic uint32_t is_unheeded; // set by a recorder that will read no more, so that none waits
};

static inline uint64_t dwell_zone_ring_offset(uint32_t ring_words, uint32_t index)
{
    uint64_t size = sizeof(struct dwell_zone_ring) + ring_words * (uint64_t)sizeof(uint64_t);
    uint64_t stride = (size + DWELL_ZONE_ALIGNMENT - 1) & -(uint64_t)DWELL_ZONE_ALIGNMENT;
    return DWELL_ZONE_RINGS_AT + index * stride;
}

// The runtime uses the counter only where it runs at one rate and agrees between CPUs.
#if defined(__x86_64__) || defined(__i386__)
#define DWELL_COUNTER_NAME "tsc"
static inline uint64_t dwell_read_counter(void)
{
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define DWELL_COUNTER_NAME "cntvct"
static inline uint64_t dwell_read_counter(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}
#else
#define DWELL_COUNTER_NAME "system"
static inline uint64_t dwell_read_counter(void)
{
    return 0;
}
#endif

#endif
