// Makes a capture of one window of the flight recorder's history.
#pragma once

#include "record/processes.h"

struct flight_window {
    int64_t start_ns, end_ns; // since the start of the run
    char *reason;             // such as "a frame took 41 ms", or NULL for the recording's end
};

// Writes the output file itself. The session's run, notes and totals become those of the window,
// so this is the last thing to do with it.
MUST_USE struct error *flight_save_last(struct processes *processes, struct flight_window window);

// A copy of the recorder that writes a numbered capture, so that reading debug information and
// waiting for the disk cost the recording nothing. A zeroed one is idle.
struct saver {
    pid_t pid; // or 0
    int answers;
};

void saver_start(struct saver *saver, struct processes *processes, struct flight_window window);
// Tells the user how it went once the saver is done, which makes it idle.
void saver_attend(struct saver *saver, const struct record_options *options, bool waits);
