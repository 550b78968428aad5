// Tells the stream which file lies at which addresses. It asks the kernel, because a signal
// handler cannot ask the loader.
#ifndef DWELL_ALONE_MODULES_H
#define DWELL_ALONE_MODULES_H

#include <stdbool.h>
#include <stdint.h>

// Defines the code that was mapped since the last call. False if the kernel's list is unreadable.
bool dwell_modules_announce(void);
// Whatever is next seen in this range counts as new.
void dwell_modules_forget(uintptr_t start, uintptr_t size);

#endif
