// The ring through which a process on Linux sends the recorder its samples when there are no perf
// events. It reaches the recorder as a segment does (segment.h), and is trusted as little.
//
// Any thread may write: it moves `head` past the room that it needs, fills that, and sets `kind`
// last. The recorder zeroes what it has read before it moves `tail`.
#ifndef DWELL_FORMAT_TICK_RING_H
#define DWELL_FORMAT_TICK_RING_H

#include <stdatomic.h>
#include <stdint.h>

// "PERIOD_NS,STACK_BYTES,RING_BYTES" asks every process for a ring.
#define DWELL_TICKS_VARIABLE "DWELL_TICKS"
#define DWELL_TICK_RING_MAGIC UINT32_C(0x316b6974) // where a segment has its version

// The header takes one unit, and each record whole units, so that read ones can be freed as pages.
enum { DWELL_TICK_UNIT = 4096, DWELL_TICK_REGISTERS = 32, DWELL_TICK_NAME = 16 };

struct dwell_tick_ring {
    uint32_t magic;
    uint32_t pid; // as the process itself sees it
    int64_t created_ns;
    char name[DWELL_TICK_NAME];
    _Atomic uint64_t head, tail; // these only grow
    _Atomic uint64_t lost_samples, lost_periods;
    uint32_t is_forked;             // rather than started by exec
    _Atomic uint32_t is_incomplete; // set if a thread, or a child process, could not be sampled
};

enum dwell_tick_kind {
    DWELL_TICK_UNFINISHED,
    DWELL_TICK_PADDING, // no record wraps round the end
    DWELL_TICK_SAMPLE,  // a dwell_tick_sample
    DWELL_TICK_MAPS,    // the executable lines of /proc/self/maps
    DWELL_TICK_UNLOAD,  // other code may take the addresses of a library from now on
};

struct dwell_tick_record {
    _Atomic uint32_t kind;
    uint32_t size; // with this header and the padding
    uint32_t body_size;
    uint32_t unused;
    int64_t time_ns;
    uint64_t body[];
};

struct dwell_tick_sample {
    uint32_t tid, cpu;
    uint32_t periods, kernel_periods;
    char thread_name[DWELL_TICK_NAME];
    uint64_t pc;
    uint64_t registers[DWELL_TICK_REGISTERS]; // by DWARF number
    uint8_t stack[];                          // from the stack pointer upwards
};

#endif
