// From an address to its line and its chain of inlined calls.
//
// libdw's own scope queries walk a whole unit for every address. This index walks each unit
// once, when the first address falls in it, and answers by binary search from then on.
#pragma once

#include "symbols/binary.h"
#include "symbols/dwarf_function.h"

struct source_frame {
    const struct source_function *function; // NULL where only the line is known
    const char *file;                       // NULL if unknown
    uint32_t line;
};

typedef VEC(struct source_frame) source_frame_vec;

static inline bool source_frames_equal(const struct source_frame *a, const struct source_frame *b)
{
    return a->function == b->function && a->file == b->file && a->line == b->line;
}

struct dwarf_index;

// A file with no usable DWARF gives an empty index. Both arguments must outlive it.
struct dwarf_index *dwarf_index_create(struct binary *holder, const struct symbol_table *symbols);
// Accepts NULL.
void dwarf_index_destroy(struct dwarf_index *index);

bool dwarf_index_is_empty(const struct dwarf_index *index);
// A .dwo or dwz file that the lookups so far have had to do without, or NULL.
const char *dwarf_index_missing_file(const struct dwarf_index *index);
// NULL if the file has no DWARF. It knows neither lines nor the locations of variables.
Dwarf *dwarf_index_handle(const struct dwarf_index *index);

// Replaces `*frames` with the chain at `address`, innermost first; it is empty for an address
// that the DWARF does not cover. What the frames point to lives as long as the index.
void dwarf_index_lookup(struct dwarf_index *index, uint64_t address, source_frame_vec *frames);
// Only the innermost file and line, which spares the walk through the unit's functions.
struct source_frame dwarf_index_line(struct dwarf_index *index, uint64_t address);
// The next address at which the chain may be another, or UINT64_MAX.
uint64_t dwarf_index_next_change(struct dwarf_index *index, uint64_t address);
