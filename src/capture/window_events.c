#include "capture/window_events.h"

// Each thread's events are in the order of their times.
struct passage {
    enum { BEFORE, INSIDE, AFTER } place;
    struct open_zones open;
    int64_t dropped;       // since its last event before the window
    uint32_t cut_at_start; // of the zones still open
};

struct cutter {
    struct capture_writer *writer;
    struct window window;
    VEC(struct passage) passages; // by thread
    struct window_totals *totals;
    struct dwell_events out; // borrowed from the writer, for this thread:
    thread_id out_thread;
};

static struct dwell_events *output_for(struct cutter *cutter, thread_id thread)
{
    if (thread != cutter->out_thread ||
        !dwell_block_has_room(&cutter->out.block, DWELL_LARGEST_EVENT)) {
        capture_return_events(cutter->writer, &cutter->out);
        cutter->out = capture_borrow_events(cutter->writer, thread);
        cutter->out_thread = thread;
    }
    return &cutter->out;
}

static void copy_event(struct cutter *cutter, const struct event *event)
{
    struct dwell_events *out = output_for(cutter, event->thread);
    uint64_t time_ns =
        (uint64_t)MAX(event->time_ns, cutter->window.start_ns) - (uint64_t)cutter->window.start_ns;
    cutter->totals->zones += event->kind == DWELL_EVENT_BEGIN;
    if (event->kind == DWELL_EVENT_BEGIN)
        dwell_put_begin(out, time_ns, event->label);
    else if (event->kind == DWELL_EVENT_END)
        dwell_put_end(out, time_ns);
    else if (event->kind == DWELL_EVENT_VALUE)
        dwell_put_zone_value(out, event->value);
    else if (event->kind == DWELL_EVENT_LINK)
        dwell_put_zone_link(out, (uint64_t)event->value);
    else if (event->kind == DWELL_EVENT_GAP)
        dwell_put_gap(out, (uint64_t)event->value, event->kept, event->begun);
    else
        dwell_put_point(out, event->kind, time_ns, event->label, event->value);
}

// Begins again the zones that are open at the start, from where the window before ended them.
static void enter(struct cutter *cutter, thread_id thread)
{
    struct passage *passage = &cutter->passages.items[thread];
    uint64_t time_ns = (uint64_t)MAX(passage->open.latest_ns - cutter->window.start_ns, 0);
    uint32_t depth = 0;
    vec_each (zone, &passage->open.known) {
        if (zone->depth > depth)
            dwell_put_gap(output_for(cutter, thread), 0, depth, zone->depth - depth);
        dwell_put_begin(output_for(cutter, thread), time_ns, zone->label);
        if (zone->has_value)
            dwell_put_zone_value(output_for(cutter, thread), zone->value);
        if (zone->link)
            dwell_put_zone_link(output_for(cutter, thread), zone->link);
        depth = zone->depth + 1;
    }
    if (passage->open.depth > depth || passage->dropped)
        dwell_put_gap(output_for(cutter, thread), (uint64_t)passage->dropped, depth,
                      passage->open.depth - depth);
    passage->cut_at_start = (uint32_t)passage->open.known.count;
    cutter->totals->cut_zones += passage->cut_at_start;
    cutter->totals->resumed_zones += passage->cut_at_start;
    cutter->totals->zones += passage->cut_at_start;
    passage->place = INSIDE;
}

// Ends the zones that are open at the end.
static void leave(struct cutter *cutter, thread_id thread)
{
    struct passage *passage = &cutter->passages.items[thread];
    struct open_zones *open = &passage->open;
    struct event end = {.kind = DWELL_EVENT_END,
                        .thread = thread,
                        .time_ns = MAX(cutter->window.end_ns, open->latest_ns)};
    cutter->totals->cut_zones += (int64_t)open->known.count - passage->cut_at_start;
    while (open->known.count) {
        uint32_t depth = vec_pop(&open->known).depth + 1;
        if (open->depth > depth)
            dwell_put_gap(output_for(cutter, thread), 0, depth, 0);
        copy_event(cutter, &end);
        open->depth = depth - 1;
    }
    passage->place = AFTER;
}

static void advance(struct cutter *cutter, thread_id thread, int64_t time_ns)
{
    const struct passage *passage = &cutter->passages.items[thread];
    if (passage->place == BEFORE && time_ns >= cutter->window.start_ns)
        enter(cutter, thread);
    if (passage->place == INSIDE && time_ns > cutter->window.end_ns)
        leave(cutter, thread);
}

static void take_event(struct cutter *cutter, const struct event *event)
{
    vec_extend_to(&cutter->passages, (size_t)event->thread + 1);
    struct passage *passage = &cutter->passages.items[event->thread];
    advance(cutter, event->thread,
            cutter->window.takes_all ? cutter->window.start_ns : event->time_ns);
    if (passage->place == INSIDE)
        copy_event(cutter, event);
    else if (event->kind == DWELL_EVENT_GAP)
        passage->dropped += event->value;
    else if (event->time_ns != NO_TIME)
        passage->dropped = 0;
    open_zones_follow(&passage->open, event);
    passage->cut_at_start = (uint32_t)MIN(passage->cut_at_start, passage->open.known.count);
}

void window_write_events(struct capture_writer *writer, const struct kept_events *kept,
                         struct window window, struct window_totals *totals)
{
    if (!kept->oldest && !kept->open.count)
        return;
    struct cutter *cutter = &(struct cutter){.writer = writer,
                                             .window = window,
                                             .totals = totals,
                                             .out = capture_borrow_events(writer, 0)};
    vec_each (open, &kept->open)
        vec_push(&cutter->passages, (struct passage){.open = open_zones_copy(open)});

    for (const struct kept_block *block = kept->oldest; block; block = block->next) {
        struct event_reader reader = {.in.bytes = {block->payload, block->size}};
        for (struct event event; event_read(&reader, &event);)
            take_event(cutter, &event);
    }
    for (thread_id thread = 0; thread < cutter->passages.count; thread++) {
        cutter->passages.items[thread].dropped = 0; // nothing shows that it was in the window
        advance(cutter, thread, INT64_MAX);
        vec_deinit(&cutter->passages.items[thread].open.known);
    }
    capture_return_events(writer, &cutter->out);
    vec_deinit(&cutter->passages);
}
