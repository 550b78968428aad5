// What the environment asks of zones, and the clock that they are timed by.
#ifndef DWELL_ZONES_SETTINGS_H
#define DWELL_ZONES_SETTINGS_H

#include "format/zone_file.h"

enum { DWELL_FINEST_LEVEL = 255 };

struct dwell_zone_settings {
    uint32_t ring_words;
    uint32_t level;
    bool waits;
    bool asks_for_counter;
};

// A value that makes no sense gets a line on standard error, and the default.
struct dwell_zone_settings dwell_zone_settings_read(void);

// Costs a few system calls.
bool dwell_counter_is_steady(void);
// CLOCK_MONOTONIC through libc, which needs no system call for it.
uint64_t dwell_system_ticks(void);

struct dwell_moment {
    int64_t ns;
    uint64_t ticks;
};

// The present, on CLOCK_MONOTONIC and on `clock`.
struct dwell_moment dwell_moment_now(enum dwell_zone_clock clock);

#endif
