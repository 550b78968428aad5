// Reads dwell's own captures: sends each block to its decoder, and accounts for those missing.
#include "read/capture/blocks.h"
#include "read/capture/decoder.h"

#include "base/units.h"

#include <inttypes.h>

struct capture_reader {
    struct block_scanner scanner;
    struct decoder decoder;
    uint16_t next_sequence[UINT8_MAX + 1]; // by stream
    bool has_blocks;
    int64_t lost_blocks;
};

static void finish_run(struct capture_reader *reader)
{
    struct decoder *decoder = &reader->decoder;
    struct builder *builder = decoder->builder;
    const char *name = reader->scanner.input->name;
    struct run *run = &builder->profile->runs.items[decoder->run];
    if (!decoder->has_ended)
        run->elapsed_ns = decoder->latest_ns;

    if (!decoder->has_ended &&
        (decoder->will_end || reader->scanner.trailing_bytes || !reader->has_blocks))
        builder_note(builder,
                     "The recorder was killed or is still running, or the file was not copied "
                     "whole; record or copy it again.",
                     "%s is cut short, after %s of the run.", name,
                     format_duration((double)decoder->latest_ns).text);
    if (reader->lost_blocks)
        builder_note(
            builder, "Copy or record it again.",
            "%s is damaged: %s block%s missing or unreadable%s.", name,
            format_count(reader->lost_blocks).text, reader->lost_blocks == 1 ? " is" : "s are",
            decoder->undefined_uses ? ", and cost that refers to them is under [lost]" : "");
    else if (decoder->undefined_uses)
        builder_note(builder, "Copy or record it again.",
                     "%s uses ids that it never defines; their cost is under [lost].", name);
    decoder_deinit(decoder);
}

// A RUN block repeats the current run's, unless the writer has started again.
static bool starts_another_run(const struct capture_reader *reader, const struct block *block)
{
    if (block->kind != DWELL_BLOCK_RUN || !reader->has_blocks)
        return false;
    struct cursor payload = block->payload;
    const struct decoder *decoder = &reader->decoder;
    return decoder->has_ended || (block->sequence == 0 && reader->next_sequence[block->stream]) ||
           (decoder->has_run_block &&
            decode_record(&payload).numbers[DWELL_RUN_ID] != decoder->run_number);
}

static void decode_block(struct decoder *decoder, struct block *block)
{
    static void (*const packed[DWELL_BLOCK_KINDS])(struct decoder *, struct cursor *) = {
        [DWELL_BLOCK_LOCATIONS] = decode_locations, [DWELL_BLOCK_STACKS] = decode_stacks,
        [DWELL_BLOCK_SAMPLES] = decode_samples,     [DWELL_BLOCK_ARCS] = decode_arcs,
        [DWELL_BLOCK_EVENTS] = decode_events,
    };
    if (block->kind < DWELL_BLOCK_KINDS && packed[block->kind])
        packed[block->kind](decoder, &block->payload);
    else
        decode_records(decoder, block->kind, &block->payload);
}

static struct error *read_capture(struct reading *reading)
{
    struct capture_reader reader = {.scanner.input = reading->input};
    decoder_init(&reader.decoder, reading);
    for (struct block block; block_scanner_next(&reader.scanner, &block);) {
        if (block.version != DWELL_FORMAT_VERSION) {
            decoder_deinit(&reader.decoder);
            return error_failure("%s: it is in capture format %u, and this dwell reads format %u; "
                                 "use a newer dwell",
                                 reading->input->name, block.version, DWELL_FORMAT_VERSION);
        }
        if (starts_another_run(&reader, &block)) {
            finish_run(&reader);
            reader = (struct capture_reader){.scanner = reader.scanner};
            decoder_init(&reader.decoder, reading);
        }
        decode_block(&reader.decoder, &block);
        reader.lost_blocks += (uint16_t)(block.sequence - reader.next_sequence[block.stream]);
        reader.lost_blocks += block.payload.failed;
        reader.next_sequence[block.stream] = block.sequence + 1;
        reader.has_blocks = true;
    }
    finish_run(&reader);
    if (reader.scanner.stray_bytes)
        builder_note(reading->builder, "",
                     "%s holds %s that are not part of any whole block, the first at byte %" PRIu64
                     ".",
                     reading->input->name, format_size((double)reader.scanner.stray_bytes).text,
                     reader.scanner.first_stray_offset);
    return NULL;
}

const struct format capture_format = {"dwell", blocks_sniff, read_capture};
