#include "runtime/core/arc_index.h"

_Static_assert(offsetof(struct dwell_arc_index, mask) == DWELL_INDEX_MASK_AT &&
                   offsetof(struct dwell_arc_index, slots) == (size_t)DWELL_INDEX_SLOTS_AT &&
                   offsetof(struct dwell_arc, site) == DWELL_ARC_SITE_AT &&
                   offsetof(struct dwell_arc, callee) == DWELL_ARC_CALLEE_AT &&
                   offsetof(struct dwell_arc, calls) == DWELL_ARC_CALLS_AT,
               "the hooks rely on these offsets");

enum { FEWEST_SLOTS = 256, SLOTS_PER_ARC = 12 };

static bool is_live(const struct dwell_arc *arc)
{
    return arc && !(arc->callee & DWELL_ARC_RETIRED);
}

size_t dwell_arc_index_slots_needed(const struct dwell_arc_index *index)
{
    size_t live = 0, slot_count = FEWEST_SLOTS;
    for (uintptr_t at = 0; at <= index->mask; at++)
        live += is_live(index->slots[at]);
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
        struct dwell_arc *arc = old->slots[at];
        if (is_live(arc)) {
            *dwell_arc_index_slot(index, arc->site, arc->callee) = arc;
            index->count++;
        }
    }
    return index;
}
