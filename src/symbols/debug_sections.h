// Opens the DWARF sections of a file. libdw would inflate every compressed one, though half of
// their bytes describe variables, and before version 0.189 it cannot read zstd.
#pragma once

#include "base/cursor.h"
#include "symbols/binary.h"

#include <elfutils/libdw.h>

struct debug_sections {
    Dwarf *dwarf;        // NULL if there is no usable DWARF. Its line tables have no rows.
    struct cursor lines; // all of .debug_line
    VEC(void *) buffers; // those that stand in for sections
};

// At most once for a binary, which must outlive the sections.
void debug_sections_init(struct debug_sections *sections, struct binary *binary);
void debug_sections_deinit(struct debug_sections *sections);

// The file that dwz moved shared entries to, if it is missing or of another build; else NULL.
const char *debug_sections_missing_supplement(const struct debug_sections *sections);
