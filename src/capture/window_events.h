// The zones and points of a window.
#pragma once

#include "capture/window.h"

// Zones that cross an end of the window are cut there.
void window_write_events(struct capture_writer *writer, const struct kept_events *kept,
                         struct window window, struct window_totals *totals);
