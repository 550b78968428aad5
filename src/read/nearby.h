// What a folder holds: programs, for profiles that do not name theirs, and profiles.
#pragma once

#include "symbols/binary.h"

typedef VEC(struct binary *) binary_vec;

// Opens those that `wanted` accepts, in the order of their names. Libraries and object files are
// not programs.
binary_vec programs_in(const char *folder, bool (*wanted)(struct binary *, void *), void *context);
// Entries may be NULL.
void programs_close(binary_vec *programs);

// The name of the newest callgrind.out.* or cachegrind.out.* in the current folder that is not
// empty, which is the caller's; or NULL.
char *newest_valgrind_file(void);
