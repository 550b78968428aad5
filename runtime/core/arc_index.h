// Finds a thread's arc by its two addresses. The hooks in runtime/arch/ search it in assembly, so
// its layout and hash are spelt out here for them.
//
// The index only points to arcs. A hook that a signal interrupts may resume on an index that has
// since been replaced or wiped: it then finds the right arc or none, and never a wrong one.
#ifndef DWELL_CORE_ARC_INDEX_H
#define DWELL_CORE_ARC_INDEX_H

#include "format/segment.h"

#define DWELL_ARC_HASH 0x2c9277b5
#define DWELL_INDEX_MASK_AT 32
#define DWELL_INDEX_SLOTS_AT (DWELL_INDEX_MASK_AT + 6 * __SIZEOF_POINTER__)

#ifndef __ASSEMBLER__
#include <stdbool.h>
#include <stddef.h>

// Zeroed memory is an index that finds nothing and is always full.
struct dwell_arc_index {
    struct dwell_arc none; // all zero, so that it matches no call
    uintptr_t mask;
    uintptr_t count;
    uintptr_t size; // in bytes
    // These three are the port's.
    struct dwell_arc_index *older;
    struct dwell_chunk *first_chunk, *chunk;
    // The distance from the index to each arc. An empty slot thus leads to `none`, which saves
    // the hook a test.
    uintptr_t slots[];
};

// `slot_count` is a power of two.
static inline size_t dwell_arc_index_size(size_t slot_count)
{
    return sizeof(struct dwell_arc_index) + slot_count * sizeof(uintptr_t);
}

// Three slots in four stay empty, so that the first probe nearly always decides.
static inline bool dwell_arc_index_is_full(const struct dwell_arc_index *index)
{
    return index->count >= index->mask / 4;
}

// Another thread may retire the arc at any moment.
static inline uint64_t dwell_arc_callee(const struct dwell_arc *arc)
{
    return __atomic_load_n(&arc->callee, __ATOMIC_RELAXED);
}

// NULL if there is none.
struct dwell_arc *dwell_arc_index_find(const struct dwell_arc_index *index, uint64_t site,
                                       uint64_t callee);
// The index must not be full, and the arc must never move.
void dwell_arc_index_add(struct dwell_arc_index *index, struct dwell_arc *arc);

// How many slots the successor of a full index needs.
size_t dwell_arc_index_slots_needed(const struct dwell_arc_index *index);
// Makes an index in zeroed memory, with the arcs of `old` that are not retired.
struct dwell_arc_index *dwell_arc_index_rebuild(void *memory, size_t slot_count,
                                                const struct dwell_arc_index *old);

#endif
#endif
