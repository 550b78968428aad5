// What each architecture's file provides beside the compilers' hooks, and what it asks of a port.
//
// A port provides dwell_count_new_call(site, callee), for a call that is not in the index, and a
// header "find_index.h" with an assembler macro of that name. The macro loads the arc index of
// the running thread into its first register and may spoil the next. Or it jumps to the first of
// its two labels, to leave the call to C, or to the second, to ignore it.
#ifndef DWELL_ARCH_HOOK_H
#define DWELL_ARCH_HOOK_H

#ifdef __ASSEMBLER__
#include "find_index.h"
#include "runtime/arch/assembly.h"
#include "runtime/core/arc_index.h"
#else
#include <stdint.h>

// Adds one to an arc, as the hooks do. Both ends are return addresses.
void dwell_count_call(uintptr_t site, uintptr_t callee);
#endif

#endif
