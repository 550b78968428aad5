// perf.data, as a file or as perf writes it into a pipe: its sections, and its stream of records.
#include "base/decompressor.h"
#include "read/perf/queue.h"

#include <inttypes.h>

enum { MAGIC_SIZE = 8, PIPE_HEADER_SIZE = 16, FILE_HEADER_SIZE = 104, SECTION_SIZE = 16 };
enum { LAST_FEATURE = 12, LARGEST_SECTION = 64 << 20, UNPACKED_PIECE = 1 << 17 };

struct perf_file {
    struct input *input;
    struct perf_layout layout;
    struct perf_samples samples;
    struct record_queue queue;
    struct decompressor *decompressor;
    VEC(uint8_t) unpacked; // the start of a record whose end is still compressed
    struct arena sections;
    uint64_t section_bytes;
};

static void perf_file_deinit(struct perf_file *file)
{
    queue_deinit(&file->queue);
    perf_samples_deinit(&file->samples);
    layout_deinit(&file->layout);
    decompressor_destroy(file->decompressor);
    vec_deinit(&file->unpacked);
    arena_deinit(&file->sections);
}

static bool has_magic(struct bytes start, const char *magic)
{
    return start.size >= MAGIC_SIZE && memcmp(start.data, magic, MAGIC_SIZE) == 0;
}

static bool sniff(struct bytes start)
{
    return has_magic(start, "PERFILE2") || has_magic(start, "2ELIFREP") ||
           has_magic(start, "PERFFILE");
}

static struct error *damaged(const struct perf_file *file, const char *what)
{
    return error_failure("%s: %s, at or before byte %" PRIu64
                         "; copy the file again, or record again",
                         file->layout.importer.reading->input->name, what, file->input->offset);
}

// Fails the cursor if the record is not whole, and gives it a size of 0 if it can never be.
static struct perf_record take_record(struct cursor *in, uint16_t *size)
{
    struct perf_record record = {.type = cursor_u32(in), .body.big_endian = in->big_endian};
    record.misc = cursor_u16(in);
    *size = cursor_u16(in);
    *size = in->failed ? RECORD_HEADER_SIZE : *size < RECORD_HEADER_SIZE ? 0 : *size;
    record.body.bytes = cursor_bytes(in, (uint64_t)*size - RECORD_HEADER_SIZE);
    return record;
}

static struct error *use_record(struct perf_file *file, struct perf_record record)
{
    struct cursor *in = &record.body;
    if (record.type < RECORD_ATTRIBUTES && !file->layout.events.count)
        return damaged(file, "it has records before it has any event");
    if (record.type < RECORD_ATTRIBUTES) {
        queue_add(&file->queue, record);
    } else if (record.type == RECORD_END_OF_ROUND) {
        queue_end_round(&file->queue);
    } else if (record.type == RECORD_BUILD_ID) {
        layout_read_build_id(&file->layout, record);
    } else if (record.type == RECORD_FEATURE) {
        uint64_t feature = cursor_u64(in);
        layout_read_feature(&file->layout, feature, *in);
    } else if (record.type == RECORD_ATTRIBUTES) {
        struct cursor attributes = *in;
        cursor_skip(&attributes, 4); // its type comes before its size
        attributes = (struct cursor){cursor_bytes(in, cursor_u32(&attributes)),
                                     .big_endian = in->big_endian};
        if (!layout_add_event(&file->layout, attributes, *in))
            return damaged(file, "an event is malformed, or there are too many");
    }
    return NULL;
}

// All compressed records are pieces of one stream, which holds ordinary ones.
static struct error *unpack(struct perf_file *file, struct perf_record packed)
{
    struct cursor *body = &packed.body;
    struct bytes piece =
        cursor_bytes(body, packed.type == RECORD_COMPRESSED ? cursor_left(body) : cursor_u64(body));
    if (!file->decompressor && !(file->decompressor = decompressor_create(piece)))
        return damaged(file, "its records are compressed, but not with zstd");
    for (size_t made = 1; made;) {
        vec_reserve(&file->unpacked, file->unpacked.count + UNPACKED_PIECE);
        made = decompressor_run(file->decompressor, &piece,
                                file->unpacked.items + file->unpacked.count, UNPACKED_PIECE);
        struct cursor in = {{file->unpacked.items, file->unpacked.count + made},
                            .big_endian = body->big_endian};
        size_t used = 0;
        uint16_t size;
        for (struct perf_record record; record = take_record(&in, &size), !in.failed; used = in.at)
            TRY(use_record(file, record));
        if (!size || decompressor_damage(file->decompressor) ||
            decompressor_is_bomb(file->decompressor))
            return damaged(file, "its compressed records are damaged, or unpack to too much");
        file->unpacked.count = in.bytes.size - used;
        memmove(file->unpacked.items, file->unpacked.items + used, file->unpacked.count);
    }
    return NULL;
}

// Returns false if the input ends first.
static bool skip_to(struct input *input, uint64_t offset)
{
    for (struct bytes ahead; input->offset < offset && (ahead = input_peek(input, 1)).size;)
        input_skip(input, (size_t)MIN(ahead.size, offset - input->offset));
    return input->offset == offset;
}

static struct error *read_records(struct perf_file *file, uint64_t end, bool *is_cut)
{
    struct input *input = file->input;
    while (input->offset < end) {
        struct cursor in = {input_peek(input, UINT16_MAX), .big_endian = file->layout.big_endian};
        uint16_t size;
        struct perf_record record = take_record(&in, &size);
        if (!size && end != UINT64_MAX)
            return damaged(file, "a record is shorter than its own header");
        if (in.failed) {
            *is_cut |= in.bytes.size || end != UINT64_MAX;
            return NULL;
        }
        bool is_packed = record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2;
        TRY((is_packed ? unpack : use_record)(file, record));
        uint64_t payload = record.type == RECORD_AUXTRACE       ? cursor_u64(&record.body)
                           : record.type == RECORD_TRACING_DATA ? cursor_u32(&record.body)
                                                                : 0;
        input_skip(input, size);
        if (!skip_to(input, input->offset + MIN(payload, INT64_MAX))) {
            *is_cut = true;
            return NULL;
        }
    }
    return NULL;
}

// Empty if it is not all there.
static struct cursor read_span(struct perf_file *file, uint64_t offset, uint64_t size)
{
    struct cursor span = {.big_endian = file->layout.big_endian};
    if (size > LARGEST_SECTION - file->section_bytes)
        return span;
    file->section_bytes += size;
    AUTO_FREE uint8_t *bytes = NEW(uint8_t, size + 1);
    if (input_read_at(file->input, offset, bytes, size))
        span.bytes = (struct bytes){arena_copy(&file->sections, bytes, size), size};
    return span;
}

static struct cursor read_section(struct perf_file *file, struct cursor *description)
{
    uint64_t offset = cursor_u64(description);
    return read_span(file, offset, cursor_u64(description));
}

static struct error *read_events(struct perf_file *file, struct cursor *header)
{
    uint64_t size = cursor_u64(header);
    struct cursor all = read_section(file, header);
    while (cursor_left(&all)) {
        struct cursor attributes = {cursor_bytes(&all, size - SECTION_SIZE),
                                    .big_endian = all.big_endian};
        if (!layout_add_event(&file->layout, attributes, read_section(file, &all)))
            return damaged(file, "an event is malformed, or there are too many");
    }
    return file->layout.events.count ? NULL : damaged(file, "its list of events is missing");
}

// What the records mean is told after them, so a file that comes through a pipe is spooled first.
static struct error *read_sections(struct perf_file *file, bool *is_cut)
{
    struct cursor header = read_span(file, 0, FILE_HEADER_SIZE);
    cursor_skip(&header, PIPE_HEADER_SIZE);
    TRY(read_events(file, &header));
    uint64_t start = cursor_u64(&header), size = cursor_u64(&header);
    cursor_skip(&header, SECTION_SIZE); // an old list of names
    uint64_t features = size ? cursor_u64(&header) : 0, next = start + size;
    for (uint64_t feature = 0; feature <= LAST_FEATURE; feature++) {
        if (!(features >> feature & 1))
            continue;
        struct cursor description = read_span(file, next, SECTION_SIZE);
        layout_read_feature(&file->layout, feature, read_section(file, &description));
        next += SECTION_SIZE;
    }
    *is_cut = size == 0;
    if (!skip_to(file->input, start))
        return damaged(file, "it ends before its records begin");
    return read_records(file, size ? start + size : UINT64_MAX, is_cut);
}

static struct error *read_seekable(struct perf_file *file, bool *is_cut)
{
    if (input_is_seekable(file->input))
        return read_sections(file, is_cut);
    struct input spool;
    TRY(input_spool(file->input, &spool));
    struct input *original = file->input;
    file->input = &spool;
    struct error *error = read_sections(file, is_cut), *spool_error = input_close(&spool);
    file->input = original;
    error_destroy(spool_error ? error : NULL);
    return spool_error ? spool_error : error;
}

static struct error *read_perf_data(struct reading *reading)
{
    struct bytes start = input_peek(reading->input, PIPE_HEADER_SIZE);
    CLEANUP(perf_file_deinit)
    struct perf_file file = {.input = reading->input,
                             .layout.big_endian = has_magic(start, "2ELIFREP")};
    importer_init(&file.layout.importer, reading, (struct run){0});
    file.samples.tasks.layout = &file.layout;
    file.queue.samples = &file.samples;

    struct cursor in = {start, MAGIC_SIZE, .big_endian = file.layout.big_endian};
    bool is_cut = false;
    if (cursor_u64(&in) == PIPE_HEADER_SIZE) {
        input_skip(reading->input, PIPE_HEADER_SIZE);
        TRY(read_records(&file, UINT64_MAX, &is_cut));
    } else {
        TRY(read_seekable(&file, &is_cut));
    }
    queue_finish(&file.queue);
    perf_samples_finish(&file.samples);
    if (is_cut)
        builder_note(
            reading->builder, "Stop perf with Ctrl-C, and copy the whole file.",
            "%s was not finished, or has been cut short, so its last samples may be missing.",
            reading->input->name);
    return NULL;
}

const struct format perf_data_format = {"perf.data", sniff, read_perf_data};
