// The programs in a folder, for profiles that do not name theirs.
#pragma once

#include "symbols/binary.h"

typedef VEC(struct binary *) binary_vec;

// Opens those that `wanted` accepts, in the order of their names. Libraries and object files are
// not programs.
binary_vec programs_in(const char *folder, bool (*wanted)(struct binary *, void *), void *context);
// Entries may be NULL.
void programs_close(binary_vec *programs);
