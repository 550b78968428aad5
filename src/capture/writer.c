#include "capture/writer.h"

#include "base/units.h"
#include "format/encoder.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_STICKY_VALUES = 8 };

// What the packed records of the open blocks are relative to.
struct deltas {
    uint64_t address, time_ns, site, callee;
    struct sample sample;
    struct metric_value values[MOST_STICKY_VALUES];
    size_t value_count;
};

struct capture_writer {
    int descriptor;
    int write_errno;
    uint64_t size;
    uint16_t sequence;

    const struct profile *profile;
    run_id run;
    size_t defined[DWELL_BLOCK_KINDS]; // rows of the profile that are written, by kind
    stack_id last_stack;
    VEC(bool) file_is_defined; // by string id

    struct dwell_block blocks[DWELL_BLOCK_KINDS];
    struct deltas deltas;
    uint8_t buffers[DWELL_BLOCK_KINDS][DWELL_LARGEST_BLOCK];
};

static uint32_t fast_checksum(const uint8_t *bytes, size_t size)
{
    return (uint32_t)crc32(0, bytes, (uInt)size);
}

static void send_bytes(struct capture_writer *writer, const uint8_t *bytes, size_t size)
{
    while (size && !writer->write_errno) {
        ssize_t sent = write(writer->descriptor, bytes, size);
        if (sent >= 0) {
            bytes += sent;
            size -= (size_t)sent;
            writer->size += (size_t)sent;
        } else if (errno != EINTR) {
            writer->write_errno = errno;
        }
    }
}

// All blocks go together, in the order of their kinds, so that no use overtakes its definition.
static void send_blocks(struct capture_writer *writer)
{
    for (enum dwell_block_kind kind = DWELL_BLOCK_RUN; kind < DWELL_BLOCK_KINDS; kind++) {
        struct dwell_block *block = &writer->blocks[kind];
        if (block->start && !dwell_block_is_empty(block))
            send_bytes(writer, block->start,
                       dwell_block_seal(block, kind, 0, writer->sequence++, fast_checksum));
        dwell_block_open(block, writer->buffers[kind], DWELL_LARGEST_BLOCK);
    }
    writer->deltas = (struct deltas){.sample.cpu = NO_CPU};
}

static struct dwell_block *block_with_room(struct capture_writer *writer,
                                           enum dwell_block_kind kind, size_t size)
{
    if (!dwell_block_has_room(&writer->blocks[kind], size))
        send_blocks(writer);
    return &writer->blocks[kind];
}

static struct dwell_block *block_for_varints(struct capture_writer *writer,
                                             enum dwell_block_kind kind, size_t count)
{
    return block_with_room(writer, kind, count * DWELL_LARGEST_VARINT);
}

static void put_record(struct capture_writer *writer, enum dwell_block_kind kind,
                       struct dwell_record record)
{
    dwell_put_record(block_with_room(writer, kind, dwell_record_size(&record)), &record);
}

#define NUMBERS(array) .numbers = (array), .number_count = COUNT_OF(array)
#define TEXTS(array) .texts = (array), .text_count = COUNT_OF(array)

static const char *text(const struct capture_writer *writer, string_id id)
{
    return profile_text(writer->profile, id);
}

static void define_run(struct capture_writer *writer)
{
    const struct run *run = &writer->profile->runs.items[writer->run];
    uint64_t numbers[] = {
        [DWELL_RUN_ID] = (uint64_t)run->start_unix_ns,
        [DWELL_RUN_FLAGS] = (run->big_endian ? DWELL_RUN_BIG_ENDIAN : 0) |
                            (run->has_stacks ? DWELL_RUN_HAS_STACKS : 0) | DWELL_RUN_WILL_END,
        [DWELL_RUN_POINTER_SIZE] = run->pointer_size,
        [DWELL_RUN_MACHINE] = run->machine,
        [DWELL_RUN_CLOCK_HZ] = NS_PER_SECOND,
        [DWELL_RUN_START_UNIX_NS] = (uint64_t)run->start_unix_ns,
        [DWELL_RUN_CPUS] = run->cpus,
        [DWELL_RUN_STACK_BYTES] = run->stack_bytes,
    };
    const char *texts[] = {
        [DWELL_RUN_COMMAND] = text(writer, run->command),
        [DWELL_RUN_HOST] = text(writer, run->host),
        [DWELL_RUN_SAMPLER] = text(writer, run->sampler),
    };
    put_record(writer, DWELL_BLOCK_RUN, (struct dwell_record){NUMBERS(numbers), TEXTS(texts)});
}

static void define_metric(struct capture_writer *writer, metric_id id)
{
    const struct metric *metric = &writer->profile->metrics.items[id];
    uint64_t numbers[] = {[DWELL_METRIC_ID] = id, [DWELL_METRIC_PERIOD] = (uint64_t)metric->period};
    const char *texts[] = {
        [DWELL_METRIC_NAME] = text(writer, metric->name),
        [DWELL_METRIC_UNIT] = text(writer, metric->unit),
    };
    put_record(writer, DWELL_BLOCK_METRICS, (struct dwell_record){NUMBERS(numbers), TEXTS(texts)});
}

static void define_process(struct capture_writer *writer, process_id id)
{
    const struct process *process = &writer->profile->processes.items[id];
    uint64_t numbers[] = {[DWELL_PROCESS_ID] = id, [DWELL_PROCESS_PID] = process->pid};
    const char *texts[] = {[DWELL_PROCESS_NAME] = text(writer, process->name)};
    put_record(writer, DWELL_BLOCK_PROCESSES,
               (struct dwell_record){NUMBERS(numbers), TEXTS(texts)});
}

static void define_thread(struct capture_writer *writer, thread_id id)
{
    const struct thread *thread = &writer->profile->threads.items[id];
    uint64_t numbers[] = {
        [DWELL_THREAD_ID] = id,
        [DWELL_THREAD_PROCESS] = thread->process,
        [DWELL_THREAD_TID] = thread->tid,
    };
    const char *texts[] = {[DWELL_THREAD_NAME] = text(writer, thread->name)};
    put_record(writer, DWELL_BLOCK_THREADS, (struct dwell_record){NUMBERS(numbers), TEXTS(texts)});
}

static void define_module(struct capture_writer *writer, module_id id)
{
    const struct module *module = &writer->profile->modules.items[id];
    uint64_t numbers[] = {
        [DWELL_MODULE_ID] = id,
        [DWELL_MODULE_FILE_SIZE] = module->file_size,
        [DWELL_MODULE_MODIFIED_NS] = (uint64_t)module->modified_ns,
    };
    const char *texts[] = {
        [DWELL_MODULE_PATH] = text(writer, module->path),
        [DWELL_MODULE_BUILD_ID] = text(writer, module->build_id),
    };
    put_record(writer, DWELL_BLOCK_MODULES, (struct dwell_record){NUMBERS(numbers), TEXTS(texts)});
}

// Defines a file name on its first use, and returns its id.
static string_id use_file(struct capture_writer *writer, string_id path)
{
    vec_extend_to(&writer->file_is_defined, (size_t)path + 1);
    if (path && !writer->file_is_defined.items[path]) {
        writer->file_is_defined.items[path] = true;
        uint64_t numbers[] = {[DWELL_FILE_ID] = path};
        const char *texts[] = {[DWELL_FILE_PATH] = text(writer, path)};
        put_record(writer, DWELL_BLOCK_FILES,
                   (struct dwell_record){NUMBERS(numbers), TEXTS(texts)});
    }
    return path;
}

static void define_function(struct capture_writer *writer, function_id id)
{
    const struct function *function = &writer->profile->functions.items[id];
    uint64_t numbers[] = {
        [DWELL_FUNCTION_ID] = id,
        [DWELL_FUNCTION_MODULE_NAME] = use_file(writer, function->module_name),
        [DWELL_FUNCTION_FILE] = use_file(writer, function->file),
        [DWELL_FUNCTION_LINE] = function->line,
        [DWELL_FUNCTION_ROLE] = function->role,
    };
    const char *texts[] = {[DWELL_FUNCTION_SYMBOL] = text(writer, function->symbol)};
    put_record(writer, DWELL_BLOCK_FUNCTIONS,
               (struct dwell_record){NUMBERS(numbers), TEXTS(texts)});
}

static void define_frame(struct capture_writer *writer, frame_id id)
{
    const struct frame *frame = &writer->profile->frames.items[id];
    uint64_t numbers[] = {
        [DWELL_FRAME_ID] = id,
        [DWELL_FRAME_FUNCTION] = frame->function,
        [DWELL_FRAME_FILE] = use_file(writer, frame->file),
        [DWELL_FRAME_LINE] = frame->line,
        [DWELL_FRAME_INLINED_INTO] = frame->inlined_into,
        [DWELL_FRAME_PIECE] = frame->piece,
    };
    put_record(writer, DWELL_BLOCK_FRAMES, (struct dwell_record){NUMBERS(numbers)});
}

static void define_location(struct capture_writer *writer, location_id id)
{
    const struct location *location = &writer->profile->locations.items[id];
    struct dwell_block *block = block_for_varints(writer, DWELL_BLOCK_LOCATIONS, 4);
    if (dwell_block_is_empty(block))
        dwell_put_varint(block, id);
    dwell_put_varint(block, location->module);
    dwell_put_delta(block, &writer->deltas.address, location->address);
    dwell_put_varint(block, location->given_frame);
}

static void define_note(struct capture_writer *writer, uint32_t row)
{
    const struct note *note = &writer->profile->notes.items[row];
    const char *texts[] = {
        [DWELL_NOTE_PROBLEM] = text(writer, note->problem),
        [DWELL_NOTE_CURE] = text(writer, note->cure),
    };
    put_record(writer, DWELL_BLOCK_NOTES, (struct dwell_record){TEXTS(texts)});
}

static void define_rows(struct capture_writer *writer, enum dwell_block_kind kind, size_t count,
                        void (*define)(struct capture_writer *, uint32_t))
{
    while (writer->defined[kind] < count)
        define(writer, (uint32_t)writer->defined[kind]++);
}

static void define_new_rows(struct capture_writer *writer)
{
    const struct profile *profile = writer->profile;
    define_rows(writer, DWELL_BLOCK_METRICS, profile->metrics.count, define_metric);
    define_rows(writer, DWELL_BLOCK_PROCESSES, profile->processes.count, define_process);
    define_rows(writer, DWELL_BLOCK_THREADS, profile->threads.count, define_thread);
    define_rows(writer, DWELL_BLOCK_MODULES, profile->modules.count, define_module);
    define_rows(writer, DWELL_BLOCK_FUNCTIONS, profile->functions.count, define_function);
    define_rows(writer, DWELL_BLOCK_FRAMES, profile->frames.count, define_frame);
    define_rows(writer, DWELL_BLOCK_LOCATIONS, profile->locations.count, define_location);
    define_rows(writer, DWELL_BLOCK_NOTES, profile->notes.count, define_note);
}

struct capture_writer *capture_writer_create(int descriptor, const struct profile *profile,
                                             run_id run)
{
    struct capture_writer *writer = NEW(struct capture_writer, 1);
    writer->descriptor = descriptor;
    writer->profile = profile;
    writer->run = run;
    for (enum dwell_block_kind kind = DWELL_BLOCK_RUN; kind < DWELL_BLOCK_KINDS; kind++)
        writer->defined[kind] = kind != DWELL_BLOCK_NOTES; // past each dictionary's blank row
    send_blocks(writer);
    define_run(writer);
    return writer;
}

void capture_writer_destroy(struct capture_writer *writer)
{
    if (writer)
        vec_deinit(&writer->file_is_defined);
    free(writer);
}

int capture_writer_flush(struct capture_writer *writer)
{
    define_new_rows(writer);
    send_blocks(writer);
    return writer->write_errno;
}

uint64_t capture_writer_size(const struct capture_writer *writer)
{
    return writer->size;
}

stack_id capture_write_stack(struct capture_writer *writer, stack_id parent, location_id location)
{
    define_new_rows(writer);
    stack_id id = ++writer->last_stack;
    struct dwell_block *block = block_for_varints(writer, DWELL_BLOCK_STACKS, 3);
    if (dwell_block_is_empty(block))
        dwell_put_varint(block, id);
    dwell_put_varint(block, parent ? id - parent : 0);
    dwell_put_varint(block, location);
    return id;
}

// Returns false if the block's previous sample had these values already.
static bool remember_values(struct deltas *deltas, const struct metric_value *values, size_t count)
{
    bool same = count == deltas->value_count && count <= MOST_STICKY_VALUES;
    for (size_t i = 0; i < MIN(count, MOST_STICKY_VALUES); i++) {
        same &= values[i].metric == deltas->values[i].metric &&
                values[i].value == deltas->values[i].value;
        deltas->values[i] = values[i];
    }
    deltas->value_count = count;
    return !same;
}

static void put_values(struct dwell_block *block, const struct metric_value *values, size_t count)
{
    dwell_put_varint(block, count);
    for (size_t i = 0; i < count; i++) {
        dwell_put_varint(block, values[i].metric);
        dwell_put_zigzag(block, values[i].value);
    }
}

void capture_write_sample(struct capture_writer *writer, const struct sample *sample,
                          const struct metric_value *values, size_t value_count)
{
    define_new_rows(writer);
    struct dwell_block *block = block_for_varints(writer, DWELL_BLOCK_SAMPLES, 8 + 2 * value_count);
    struct deltas *last = &writer->deltas;
    uint8_t flags = (sample->thread != last->sample.thread ? DWELL_SAMPLE_THREAD : 0) |
                    (sample->cpu != last->sample.cpu ? DWELL_SAMPLE_CPU : 0) |
                    (sample->state != last->sample.state ? DWELL_SAMPLE_STATE : 0) |
                    (remember_values(last, values, value_count) ? DWELL_SAMPLE_VALUES : 0) |
                    (sample->time_ns != NO_TIME ? DWELL_SAMPLE_TIME : 0) |
                    (sample->count != 1 ? DWELL_SAMPLE_COUNT : 0);
    last->sample = *sample;

    dwell_put_byte(block, flags);
    dwell_put_varint(block, sample->stack);
    if (flags & DWELL_SAMPLE_THREAD)
        dwell_put_varint(block, sample->thread);
    if (flags & DWELL_SAMPLE_CPU)
        dwell_put_varint(block, (uint32_t)sample->cpu + 1);
    if (flags & DWELL_SAMPLE_STATE)
        dwell_put_varint(block, sample->state);
    if (flags & DWELL_SAMPLE_VALUES)
        put_values(block, values, value_count);
    if (flags & DWELL_SAMPLE_TIME)
        dwell_put_delta(block, &last->time_ns, (uint64_t)sample->time_ns);
    if (flags & DWELL_SAMPLE_COUNT)
        dwell_put_varint(block, (uint64_t)sample->count);
}

void capture_write_arc(struct capture_writer *writer, const struct arc *arc)
{
    define_new_rows(writer);
    struct dwell_block *block = block_for_varints(writer, DWELL_BLOCK_ARCS, 5);
    dwell_put_varint(block, arc->thread);
    dwell_put_delta(block, &writer->deltas.site, arc->site);
    dwell_put_delta(block, &writer->deltas.callee, arc->callee);
    dwell_put_varint(block, (uint64_t)arc->calls);
    put_values(block, NULL, 0);
}

void capture_write_tally(struct capture_writer *writer, enum dwell_tally tally, int64_t increment)
{
    uint64_t numbers[] = {
        [DWELL_TALLY_KIND] = tally, [DWELL_TALLY_INCREMENT] = (uint64_t)increment};
    if (increment > 0)
        put_record(writer, DWELL_BLOCK_TALLIES, (struct dwell_record){NUMBERS(numbers)});
}

void capture_rewrite_process(struct capture_writer *writer, process_id process)
{
    if (process < writer->defined[DWELL_BLOCK_PROCESSES])
        define_process(writer, process);
}

void capture_rewrite_thread(struct capture_writer *writer, thread_id thread)
{
    if (thread < writer->defined[DWELL_BLOCK_THREADS])
        define_thread(writer, thread);
}

void capture_write_end(struct capture_writer *writer)
{
    const struct profile *profile = writer->profile;
    define_new_rows(writer);
    for (location_id id = 1; id < profile->locations.count; id++) {
        const struct location *location = &profile->locations.items[id];
        uint64_t numbers[] = {[DWELL_NAME_LOCATION] = id, [DWELL_NAME_FRAME] = location->frame};
        if (location->frame != location->given_frame)
            put_record(writer, DWELL_BLOCK_NAMES, (struct dwell_record){NUMBERS(numbers)});
    }

    const struct run *run = &profile->runs.items[writer->run];
    uint64_t numbers[] = {
        [DWELL_END_ELAPSED_NS] = (uint64_t)run->elapsed_ns,
        [DWELL_END_HOW] = run->ending,
        [DWELL_END_STATUS] = (uint64_t)run->status,
    };
    put_record(writer, DWELL_BLOCK_END, (struct dwell_record){NUMBERS(numbers)});
}
