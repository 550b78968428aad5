// The records that open and close a run, which is the life of one process image.
#ifndef DWELL_ALONE_RUN_H
#define DWELL_ALONE_RUN_H

#include "format/capture.h"

#include <stdbool.h>
#include <stdint.h>

// Opens the file if need be. `period_ns` is 0 where no samples are taken.
bool dwell_run_begin(int64_t started_ns, uint64_t period_ns);
void dwell_run_end(enum dwell_ending ending, int status);

#endif
