// What the runtime tells Valgrind's Callgrind, under `dwell record --exact` and `--cache`.
#ifndef DWELL_LINUX_CALLGRIND_H
#define DWELL_LINUX_CALLGRIND_H

#include <stdbool.h>

bool dwell_callgrind_is_wanted(void);
// Makes forked children forget what their parent's threads had counted.
void dwell_callgrind_start(void);
// Turns the simulation on or off, if it is wanted.
void dwell_callgrind_switch(bool is_on);

#endif
