// Clang before version 17 makes each OpenMP region a function with a name such as
// ".omp_outlined..2", and neither its symbol nor its debug information says whose it is. The code
// does: the function that a region came from is the one that refers to it.
#pragma once

#include "symbols/binary.h"
#include "symbols/symbol_table.h"

// Zeroed, it is ready for use with one binary.
struct regions {
    VEC(uint64_t) referrer_of_symbol;
};

void regions_deinit(struct regions *regions);

// The address of an instruction that calls the region or takes its address, or 0. It understands
// x86-64 and AArch64.
uint64_t regions_referrer(struct regions *regions, struct binary *binary,
                          const struct symbol *region);
