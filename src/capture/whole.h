// Writes a finished profile as a capture that reads back the same, with no need of the binaries.
#pragma once

#include "base/error.h"
#include "profile/profile.h"

// Metrics beyond DWELL_MOST_METRICS are left out, and the capture has a note that says so.
// Returns 0, or the errno of the write that failed. The descriptor stays the caller's.
MUST_USE int capture_write_profile(int descriptor, const struct profile *profile);
