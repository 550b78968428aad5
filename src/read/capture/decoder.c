#include "read/capture/decoder.h"

#include "base/units.h"

void decoder_init(struct decoder *decoder, struct reading *reading)
{
    *decoder = (struct decoder){
        .reading = reading,
        .builder = reading->builder,
        .run = reading_add_run(reading, (struct run){.has_stacks = true}),
        .clock_hz = NS_PER_SECOND,
    };
}

void decoder_deinit(struct decoder *decoder)
{
    for (size_t kind = 0; kind < COUNT_OF(decoder->rows); kind++)
        id_map_deinit(&decoder->rows[kind]);
    id_map_deinit(&decoder->space_of_process);
    vec_each (space, &decoder->spaces)
        address_space_deinit(space);
    vec_deinit(&decoder->spaces);
    id_map_deinit(&decoder->open_zones_of_thread);
    vec_each (open, &decoder->open_zones)
        vec_deinit(&open->zones);
    vec_deinit(&decoder->open_zones);
    vec_deinit(&decoder->values);
}

static uint32_t known(const struct decoder *decoder, enum dwell_block_kind kind, uint64_t id)
{
    return id_map_get(&decoder->rows[kind], id);
}

static uint32_t remember(struct decoder *decoder, enum dwell_block_kind kind, uint64_t id,
                         uint32_t row)
{
    id_map_set(&decoder->rows[kind], id, row);
    return row;
}

// Processes, threads and labels get blank rows, which a later definition fills in.

process_id decoder_process(struct decoder *decoder, uint64_t id)
{
    process_id row = known(decoder, DWELL_BLOCK_PROCESSES, id);
    return row ? row
               : remember(
                     decoder, DWELL_BLOCK_PROCESSES, id,
                     builder_add_process(decoder->builder, (struct process){.run = decoder->run}));
}

thread_id decoder_thread(struct decoder *decoder, uint64_t id)
{
    thread_id row = known(decoder, DWELL_BLOCK_THREADS, id);
    if (row)
        return row;
    struct thread thread = {.process = decoder_process(decoder, 0)};
    return remember(decoder, DWELL_BLOCK_THREADS, id, builder_add_thread(decoder->builder, thread));
}

label_id decoder_label(struct decoder *decoder, uint64_t id)
{
    label_id row = known(decoder, DWELL_BLOCK_LABELS, id);
    if (row)
        return row;
    struct label label = {.name = builder_string(decoder->builder, "[lost]")};
    return remember(decoder, DWELL_BLOCK_LABELS, id, builder_add_label(decoder->builder, label));
}

metric_id decoder_metric(struct decoder *decoder, uint64_t id)
{
    metric_id row = known(decoder, DWELL_BLOCK_METRICS, id);
    decoder->undefined_uses += !row;
    return row ? row : builder_metric(decoder->builder, "[lost]", "units", 1);
}

module_id decoder_module(struct decoder *decoder, uint64_t id)
{
    module_id row = known(decoder, DWELL_BLOCK_MODULES, id);
    if (row || id == 0)
        return row;
    decoder->undefined_uses++;
    struct module module = {.path = builder_string(decoder->builder, "[lost]"), .file_size = id};
    return builder_module(decoder->builder, module);
}

location_id decoder_location(struct decoder *decoder, uint64_t id)
{
    location_id row = known(decoder, DWELL_BLOCK_LOCATIONS, id);
    decoder->undefined_uses += !row;
    return row ? row : builder_placeholder(decoder->builder, DWELL_ROLE_LOST);
}

stack_id decoder_stack(struct decoder *decoder, uint64_t id)
{
    stack_id row = known(decoder, DWELL_BLOCK_STACKS, id);
    decoder->undefined_uses += !row;
    return row ? row
               : builder_stack(decoder->builder, 0,
                               builder_placeholder(decoder->builder, DWELL_ROLE_LOST));
}

struct address_space *decoder_space(struct decoder *decoder, process_id process)
{
    uint32_t number = id_map_get(&decoder->space_of_process, process);
    if (!number) {
        vec_extend_to(&decoder->spaces, decoder->spaces.count + 1);
        number = (uint32_t)decoder->spaces.count;
        id_map_set(&decoder->space_of_process, process, number);
    }
    return &decoder->spaces.items[number - 1];
}

int64_t decoder_time_ns(struct decoder *decoder, uint64_t ticks)
{
    int64_t since_start = (int64_t)(ticks - decoder->start_ticks);
    int64_t time_ns = decoder->clock_hz == NS_PER_SECOND
                          ? since_start
                          : round_saturating((double)since_start * 1e9 / (double)decoder->clock_hz);
    time_ns = MAX(time_ns, 0);
    decoder->latest_ns = MAX(decoder->latest_ns, time_ns);
    return time_ns;
}
