// The EVENTS block, in which a writer with no tables gives run-time addresses and clock ticks.
#include "read/capture/decoder.h"

#include "base/units.h"

// All of it starts afresh in each block.
struct event_stream {
    struct decoder *decoder;
    struct cursor *in;
    uint64_t thread;
    int32_t cpu;
    uint64_t ticks, address;
    u32_vec locations;
};

// Ticks mean nothing until a RUN block has given the clock.
static int64_t read_time(struct event_stream *stream)
{
    stream->ticks += (uint64_t)cursor_zigzag(stream->in);
    if (!stream->decoder->has_run_block)
        return NO_TIME;
    return decoder_time_ns(stream->decoder, stream->ticks);
}

static uint64_t read_address(struct event_stream *stream)
{
    return stream->address += (uint64_t)cursor_zigzag(stream->in);
}

static thread_id current_thread(const struct event_stream *stream)
{
    return decoder_thread(stream->decoder, stream->thread);
}

// A process that announced no mappings runs its one program where it was linked.
static location_id locate(const struct event_stream *stream, uint64_t address)
{
    struct builder *builder = stream->decoder->builder;
    thread_id thread = current_thread(stream);
    const struct address_space *space =
        decoder_space(stream->decoder, builder->profile->threads.items[thread].process);
    if (space->current.count || stream->decoder->run_flags & DWELL_RUN_HAS_MAPPINGS)
        return address_space_locate(space, builder, address, 0);
    return builder_location(builder, builder_module(builder, (struct module){0}), address, 0);
}

// With the period lost, the cost is the number of periods.
static struct metric_value cost_of_periods(struct decoder *decoder, uint64_t metric,
                                           uint64_t periods)
{
    struct metric_value cost = {.metric = decoder_metric(decoder, metric)};
    if (__builtin_mul_overflow(periods, MAX(column_value(&decoder->periods, cost.metric), 1),
                               &cost.value))
        cost.value = INT64_MAX;
    return cost;
}

static location_id locate_caller(const struct event_stream *stream, const struct run *run,
                                 uint64_t address)
{
    const struct machine *machine = run->walks_frames ? machine_for(run->machine) : NULL;
    if (run->walks_frames && !address)
        return 0;
    return locate(stream,
                  call_of_return_address(machine ? address & machine->code_address_mask : address));
}

static void read_sample(struct event_stream *stream)
{
    struct builder *builder = stream->decoder->builder;
    const struct run *run = &builder->profile->runs.items[stream->decoder->run];
    struct sample sample = {.time_ns = read_time(stream), .cpu = stream->cpu, .count = 1};
    uint64_t metric = cursor_varint(stream->in), periods = cursor_varint(stream->in);
    uint64_t depth = cursor_varint(stream->in);
    stream->in->failed |= depth == 0;
    stream->locations.count = 0;
    for (uint64_t i = 0; i < depth && !stream->in->failed; i++) {
        uint64_t address = read_address(stream);
        if (!stream->in->failed)
            vec_push(&stream->locations,
                     i ? locate_caller(stream, run, address) : locate(stream, address));
    }
    if (stream->in->failed)
        return;

    if (run->walks_frames)
        frame_walks_check(&stream->decoder->frame_walks, stream->decoder->reading, run->machine,
                          &stream->locations);
    while (stream->locations.count)
        sample.stack = builder_stack(builder, sample.stack, vec_pop(&stream->locations));
    sample.thread = current_thread(stream);
    struct metric_value value = cost_of_periods(stream->decoder, metric, periods);
    builder_add_sample(builder, sample, &value, 1);
}

static void read_arc(struct event_stream *stream)
{
    uint64_t site = read_address(stream), callee = read_address(stream);
    uint64_t calls = cursor_varint(stream->in);
    stream->in->failed |= calls > INT64_MAX;
    if (stream->in->failed)
        return;
    struct arc arc = {.thread = current_thread(stream), .calls = (int64_t)calls};
    arc.site = locate(stream, call_of_return_address(site));
    arc.callee = locate(stream, call_of_return_address(callee));
    builder_add_arc(stream->decoder->builder, arc, NULL, 0);
}

// A lost block may have ended some open zones and begun others, so no later end can be matched
// with a begin from before it.
static void forget_doubtful_zones(struct decoder *decoder, struct open_zones *open)
{
    if (open->losses != decoder->losses[open->stream]) {
        decoder->unusable_events += (int64_t)open->zones.count;
        open->zones.count = 0;
    }
}

static struct open_zones *open_zones(const struct event_stream *stream)
{
    struct decoder *decoder = stream->decoder;
    uint32_t number = id_map_get(&decoder->open_zones_of_thread, stream->thread);
    if (!number) {
        vec_extend_to(&decoder->open_zones, decoder->open_zones.count + 1);
        number = (uint32_t)decoder->open_zones.count;
        id_map_set(&decoder->open_zones_of_thread, stream->thread, number);
    }
    struct open_zones *open = &decoder->open_zones.items[number - 1];
    forget_doubtful_zones(decoder, open);
    open->stream = decoder->stream;
    open->losses = decoder->losses[decoder->stream];
    return open;
}

static bool is_usable(struct event_stream *stream, int64_t time_ns)
{
    stream->decoder->unusable_events += time_ns == NO_TIME;
    return !stream->in->failed && time_ns != NO_TIME;
}

static void read_begin(struct event_stream *stream)
{
    struct zone zone = {.start_ns = read_time(stream)};
    uint64_t label = cursor_varint(stream->in);
    if (!is_usable(stream, zone.start_ns))
        return;
    struct open_zones *open = open_zones(stream);
    zone.depth = (uint32_t)open->zones.count;
    zone.thread = current_thread(stream);
    zone.label = decoder_label(stream->decoder, label);
    vec_push(&open->zones, zone);
}

static void end_innermost_zone(struct decoder *decoder, struct open_zones *open, int64_t end_ns)
{
    struct zone zone = vec_pop(&open->zones);
    zone.end_ns = MAX(end_ns, zone.start_ns);
    builder_add_zone(decoder->builder, zone);
}

static void read_end(struct event_stream *stream)
{
    int64_t end_ns = read_time(stream);
    if (!is_usable(stream, end_ns))
        return;
    struct open_zones *open = open_zones(stream);
    if (open->zones.count)
        end_innermost_zone(stream->decoder, open, end_ns);
    else
        stream->decoder->unusable_events++;
}

static void read_point(struct event_stream *stream, bool is_counter)
{
    struct point point = {.time_ns = read_time(stream), .is_counter = is_counter};
    uint64_t label = cursor_varint(stream->in);
    point.value = cursor_zigzag(stream->in);
    if (!is_usable(stream, point.time_ns))
        return;
    point.thread = current_thread(stream);
    point.label = decoder_label(stream->decoder, label);
    builder_add_point(stream->decoder->builder, point);
}

void decode_events(struct decoder *decoder, struct cursor *in)
{
    struct event_stream stream = {.decoder = decoder, .in = in, .cpu = NO_CPU};
    while (cursor_left(in)) {
        uint8_t event = cursor_u8(in);
        if (event == DWELL_EVENT_THREAD)
            stream.thread = cursor_varint(in);
        else if (event == DWELL_EVENT_CPU)
            stream.cpu = (int32_t)(cursor_varint(in) & INT32_MAX) - 1;
        else if (event == DWELL_EVENT_SAMPLE)
            read_sample(&stream);
        else if (event == DWELL_EVENT_ARC)
            read_arc(&stream);
        else if (event == DWELL_EVENT_BEGIN)
            read_begin(&stream);
        else if (event == DWELL_EVENT_END)
            read_end(&stream);
        else if (event == DWELL_EVENT_MARK || event == DWELL_EVENT_COUNTER)
            read_point(&stream, event == DWELL_EVENT_COUNTER);
        else
            in->failed = true;
    }
    vec_deinit(&stream.locations);
}

void finish_events(struct decoder *decoder)
{
    const char *name = decoder->reading->input->name;
    int64_t unended = 0;
    vec_each (open, &decoder->open_zones) {
        forget_doubtful_zones(decoder, open);
        for (; open->zones.count; unended++)
            end_innermost_zone(decoder, open, decoder->latest_ns);
    }
    if (unended)
        builder_note(decoder->builder, "",
                     "%s ends with %s zone%s still open, counted up to its last event.", name,
                     format_count(unended).text, plural(unended));
    if (decoder->unusable_events)
        builder_note(decoder->builder,
                     "Check that every zone that ends was begun, and that no output is dropped.",
                     "%s has %s event%s left out, for want of a zone's other end or of the clock.",
                     name, format_count(decoder->unusable_events).text,
                     plural(decoder->unusable_events));
}
