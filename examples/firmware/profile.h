// What each example board's profile.c does to start dwell.
#ifndef PROFILE_H
#define PROFILE_H

#include "dwell.h"

// Adds the board's clock and timer to the config, and its UART if a stream has no output. Then
// starts or restarts the profile on each of DWELL_CPUS. Call it on CPU 0.
enum dwell_result board_start_profile(struct dwell_config *config);

#endif
