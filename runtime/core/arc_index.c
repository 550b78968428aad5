#include "runtime/core/arc_index.h"

_Static_assert(offsetof(struct dwell_arc_index, mask) == DWELL_INDEX_MASK_AT &&
                   offsetof(struct dwell_arc_index, slots) == (size_t)DWELL_INDEX_SLOTS_AT &&
                   offsetof(struct dwell_arc, site) == DWELL_ARC_SITE_AT &&
                   offsetof(struct dwell_arc, callee) == DWELL_ARC_CALLEE_AT &&
                   offsetof(struct dwell_arc, calls) == DWELL_ARC_CALLS_AT,
               "the hooks rely on these offsets");

enum { FEWEST_SLOTS = 256, SLOTS_PER_ARC = 12 };

static struct dwell_arc *arc_in(const struct dwell_arc_index *index, uintptr_t slot)
{
    uintptr_t distance = index->slots[slot];
    return distance ? (struct dwell_arc *)((uintptr_t)index + distance) : NULL;
}

// The slot that holds this arc, or the empty one where it belongs. Every call pays for the first
// slot, so that is cheap and uses only low bits; the step brings in the high ones, which keeps
// code that is laid out at regular distances from piling up.
static uintptr_t search(const struct dwell_arc_index *index, uint64_t site, uint64_t callee)
{
    uint32_t hash = (uint32_t)callee * DWELL_ARC_HASH + (uint32_t)site;
    uint32_t step = __builtin_bswap32(hash * DWELL_ARC_HASH) | 1;
    for (;; hash += step) {
        const struct dwell_arc *arc = arc_in(index, hash & index->mask);
        if (!arc || (arc->site == site && dwell_arc_callee(arc) == callee))
            return hash & index->mask;
    }
}

struct dwell_arc *dwell_arc_index_find(const struct dwell_arc_index *index, uint64_t site,
                                       uint64_t callee)
{
    return arc_in(index, search(index, site, callee));
}

void dwell_arc_index_add(struct dwell_arc_index *index, struct dwell_arc *arc)
{
    index->slots[search(index, arc->site, dwell_arc_callee(arc))] =
        (uintptr_t)arc - (uintptr_t)index;
    index->count++;
}

static bool is_live(const struct dwell_arc *arc)
{
    return arc && !(dwell_arc_callee(arc) & DWELL_ARC_RETIRED);
}

size_t dwell_arc_index_slots_needed(const struct dwell_arc_index *index)
{
    size_t live = 0, slot_count = FEWEST_SLOTS;
    for (uintptr_t at = 0; at <= index->mask; at++)
        live += is_live(arc_in(index, at));
    while (slot_count < SLOTS_PER_ARC * live)
        slot_count *= 2;
    return slot_count;
}

struct dwell_arc_index *dwell_arc_index_rebuild(void *memory, size_t slot_count,
                                                const struct dwell_arc_index *old)
{
    struct dwell_arc_index *index = memory;
    index->mask = slot_count - 1;
    index->size = dwell_arc_index_size(slot_count);
    for (uintptr_t at = 0; at <= old->mask; at++) {
        struct dwell_arc *arc = arc_in(old, at);
        if (is_live(arc))
            dwell_arc_index_add(index, arc);
    }
    return index;
}
