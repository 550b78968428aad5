// How a process tells the recorder of its calls to dwell_start() and dwell_stop(): a ring of
// switches, which stands in for the arcs of one chunk of its segment.
#ifndef DWELL_FORMAT_PHASES_H
#define DWELL_FORMAT_PHASES_H

#include <stdatomic.h>
#include <stdint.h>

// One letter. The runtime overwrites it, so that a program that is run starts as its parent was.
#define DWELL_PHASE_VARIABLE "DWELL_PHASE"
// Set when Callgrind does the recording. The runtime then tells it of the switches instead.
#define DWELL_CALLGRIND_VARIABLE "DWELL_CALLGRIND"

enum {
    DWELL_PHASE_RECORDING = 'R', // these two are as the recorder set them
    DWELL_PHASE_PAUSED = 'P',
    DWELL_PHASE_STARTED = 'r',
    DWELL_PHASE_STOPPED = 'p',
};

enum { DWELL_SWITCHES_KEPT = 32000 };

// It need not change anything: one also marks a process's start and its exit.
struct dwell_switch {
    int64_t time_ns;
    int64_t cpu_ns, system_ns; // what the whole process had used by then
    uint64_t is_recording;
};

struct dwell_phase_log {
    _Atomic uint64_t count; // switch i is at i % DWELL_SWITCHES_KEPT
    struct dwell_switch switches[DWELL_SWITCHES_KEPT];
};

#endif
