// What the functions that stand in front of libc's have in common.
#ifndef DWELL_LINUX_LIFECYCLE_H
#define DWELL_LINUX_LIFECYCLE_H

// Does what the runtime's constructor does, unless that has been done.
void dwell_runtime_start(void);
// The function that ours of the same name hides, or NULL in a static program. `*cache` starts NULL.
void *dwell_next_function(void *_Atomic *cache, const char *name);

#endif
