// The zones and points of a window.
#pragma once

#include "capture/window.h"

// Returns how many zones crossed an end of the window, and were cut there.
int64_t window_write_events(struct capture_writer *writer, const struct kept_events *kept,
                            struct window window);
