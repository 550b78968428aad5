#include "runtime/core/zone_writer.h"

bool dwell_zone_fits(struct dwell_zone_writer *writer, uint32_t words)
{
    if (writer->ring)
        writer->tail = atomic_load_explicit(&writer->ring->tail, memory_order_acquire);
    return dwell_zone_seems_to_fit(writer, words);
}

// With one writer, this needs no atomic addition, which small CPUs lack.
static void count_drop(struct dwell_zone_ring *ring)
{
    if (ring)
        atomic_store_explicit(&ring->dropped,
                              atomic_load_explicit(&ring->dropped, memory_order_relaxed) + 1,
                              memory_order_relaxed);
}

void dwell_zone_point(struct dwell_zone_writer *writer, const struct dwell_zone_event *event)
{
    bool is_rare = event->kind == DWELL_ZONE_THREAD || event->kind == DWELL_ZONE_THREAD_NAME ||
                   event->kind == DWELL_ZONE_SNAPSHOT;
    uint32_t words = is_rare ? DWELL_ROOM_FOR_RARE : DWELL_ROOM_FOR_USUAL;
    if (dwell_zone_seems_to_fit(writer, words) || dwell_zone_fits(writer, words))
        dwell_zone_put(writer, *event);
    else
        count_drop(writer->ring);
}

void dwell_zone_leave_out(struct dwell_zone_writer *writer)
{
    uint32_t at = writer->depth++;
    if (at < DWELL_DEEPEST_ZONE)
        writer->is_left_out[at / 32] |= UINT32_C(1) << at % 32;
}

void dwell_zone_drop(struct dwell_zone_writer *writer)
{
    dwell_zone_leave_out(writer);
    count_drop(writer->ring);
}

bool dwell_zone_end_left_out(struct dwell_zone_writer *writer)
{
    uint32_t at = writer->depth - 1, bit = UINT32_C(1) << at % 32;
    if (at < DWELL_DEEPEST_ZONE) {
        if (!(writer->is_left_out[at / 32] & bit))
            return false;
        writer->is_left_out[at / 32] &= ~bit;
    }
    writer->depth = at;
    return true;
}

void dwell_zone_forget_open(struct dwell_zone_writer *writer)
{
    while (writer->depth)
        if (!dwell_zone_end_left_out(writer))
            writer->depth--;
    writer->kept = 0;
}
