// Work that falls into independent pieces, on as many threads as there are CPUs.
#pragma once

#include <stddef.h>

// At least 1. DWELL_THREADS overrides it.
size_t parallel_width(void);

// Calls `work` for each index below `count`, and returns when all are done. The caller's thread
// takes part, and does it all if no other can be started.
void parallel_for(size_t count, void (*work)(size_t index, void *context), void *context);
