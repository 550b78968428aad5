// Finds a thread's arc by its two addresses. The hooks in runtime/arch/ search it in assembly, so
// its layout and hash are spelt out here for them.
//
// The index holds only pointers. A hook that a signal interrupts may resume on an index that has
// since been replaced or wiped: it then finds the right arc or none, and never a wrong one.
#ifndef DWELL_CORE_ARC_INDEX_H
#define DWELL_CORE_ARC_INDEX_H

#include "format/segment.h"

// The first slot is ((site + 2 * callee) * DWELL_ARC_HASH >> 32) & mask, then the next, and so on.
#define DWELL_ARC_HASH 0x9e3779b97f4a7c15
#define DWELL_INDEX_MASK_AT 0
#define DWELL_INDEX_SLOTS_AT (6 * __SIZEOF_POINTER__)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>

// Zeroed memory is an index that finds nothing and is always full.
struct dwell_arc_index {
    uintptr_t mask;
    uintptr_t count;
    uintptr_t size; // in bytes
    // These three are the port's.
    struct dwell_arc_index *older;
    struct dwell_chunk *first_chunk, *chunk;
    struct dwell_arc *slots[];
};

// `slot_count` is a power of two.
static inline size_t dwell_arc_index_size(size_t slot_count)
{
    return sizeof(struct dwell_arc_index) + slot_count * sizeof(struct dwell_arc *);
}

// Three slots in four stay empty, so that the first probe nearly always decides.
static inline bool dwell_arc_index_is_full(const struct dwell_arc_index *index)
{
    return index->count >= index->mask / 4;
}

// The slot that holds this arc, or the empty one where it belongs.
static inline struct dwell_arc **dwell_arc_index_slot(struct dwell_arc_index *index, uint64_t site,
                                                      uint64_t callee)
{
    for (uintptr_t at = (uintptr_t)((site + 2 * callee) * DWELL_ARC_HASH >> 32);; at++) {
        struct dwell_arc **slot = &index->slots[at & index->mask];
        if (!*slot || ((*slot)->site == site && (*slot)->callee == callee))
            return slot;
    }
}

// How many slots the successor of a full index needs.
size_t dwell_arc_index_slots_needed(const struct dwell_arc_index *index);
// Makes an index in zeroed memory, with the arcs of `old` that are not retired.
struct dwell_arc_index *dwell_arc_index_rebuild(void *memory, size_t slot_count,
                                                const struct dwell_arc_index *old);

#endif
#endif
