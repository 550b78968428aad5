// Checks a finished recording against the system's own accounts of the program, and against its
// binaries, and writes down what the samples could not see.
#pragma once

#include "capture/history.h"
#include "record/processes.h"

// What `root` and the other processes that are running have used, with the children they reaped.
struct usage accounts_read(const struct processes *processes, uint32_t root);
// `usage` is that of the whole recording, pauses included.
void accounts_settle(const struct processes *processes, struct usage usage);
// The part of that which concerns CPU time, for a `usage` that leaves out what was paused.
void accounts_settle_time(struct session *session, struct usage usage);
// Adds to the session's history what was used since `*accounted`, and brings that up to date.
// `usage` is the program's so far.
void accounts_keep(const struct session *session, struct usage usage, struct account *accounted);
