// Finds the debug information that was split off a binary, in the places where GDB looks.
#pragma once

#include "symbols/binary.h"

// Returns NULL unless a file is found that provably belongs to `binary`.
struct binary *debug_file_find(const struct binary *binary);
