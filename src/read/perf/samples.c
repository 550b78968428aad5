#include "read/perf/samples.h"

#include "base/units.h"

#define WORD sizeof(uint64_t)
// In a chain, these say whose addresses follow.
#define FIRST_MARKER ((uint64_t)-4095)
#define USER_MARKER ((uint64_t)-512)

// clang-format off
enum { READ_ENABLED = 1, READ_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };
enum { BRANCH_CALL_STACK = 1 << 11, BRANCH_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };
enum { REGISTERS_NONE, REGISTERS_32_BITS, REGISTERS_64_BITS };
// clang-format on

struct raw_sample {
    uint64_t ip, time, period;
    uint32_t pid, tid;
    int32_t cpu;
    struct cursor chain, branches, registers;
    uint64_t register_kind;
    struct bytes stack;
};

void perf_samples_deinit(struct perf_samples *samples)
{
    perf_tasks_deinit(&samples->tasks);
    unwinder_deinit(&samples->unwinder);
    vec_deinit(&samples->tallies);
    vec_deinit(&samples->tally_of_event);
}

static uint64_t count_bits(uint64_t bits)
{
    return (uint64_t)__builtin_popcountll(bits);
}

static struct cursor take_rows(struct cursor *in, uint64_t rows, uint64_t words_in_row)
{
    in->failed |= rows > UINT16_MAX;
    return (struct cursor){cursor_bytes(in, rows * words_in_row * WORD),
                           .big_endian = in->big_endian};
}

static uint64_t word_if(struct cursor *in, bool is_there, uint64_t otherwise)
{
    return is_there ? cursor_u64(in) : otherwise;
}

static void skip_counts(struct cursor *in, uint64_t format)
{
    uint64_t events = word_if(in, format & READ_GROUP, 1);
    cursor_skip(in, WORD * count_bits(format & (READ_ENABLED | READ_RUNNING)));
    (void)take_rows(in, events, 1 + count_bits(format & (READ_ID | READ_LOST)));
}

static struct cursor take_branches(struct cursor *in, uint64_t format)
{
    uint64_t count = cursor_u64(in);
    cursor_skip(in, format & BRANCH_INDEX ? WORD : 0);
    struct cursor branches = take_rows(in, count, 3);
    (void)take_rows(in, count, (format & BRANCH_COUNTERS) != 0);
    return format & BRANCH_CALL_STACK ? branches : (struct cursor){0};
}

static bool decode(struct cursor in, const struct perf_event *event, struct raw_sample *raw)
{
    uint64_t fields = event->fields;
    *raw = (struct raw_sample){.cpu = NO_CPU};
    cursor_skip(&in, fields & FIELD_IDENTIFIER ? WORD : 0);
    raw->ip = word_if(&in, fields & FIELD_IP, 0);
    if (fields & FIELD_TID) {
        raw->pid = cursor_u32(&in);
        raw->tid = cursor_u32(&in);
    }
    raw->time = word_if(&in, fields & FIELD_TIME, 0);
    cursor_skip(&in, WORD * count_bits(fields & (FIELD_ADDRESS | FIELD_ID | FIELD_STREAM)));
    if (fields & FIELD_CPU) {
        raw->cpu = (int32_t)(cursor_u32(&in) & INT32_MAX);
        cursor_skip(&in, 4);
    }
    raw->period = word_if(&in, fields & FIELD_PERIOD, MAX(event->period, 1));
    if (fields & FIELD_READ)
        skip_counts(&in, event->read_format);
    raw->chain = take_rows(&in, word_if(&in, fields & FIELD_CHAIN, 0), 1);
    if (fields & FIELD_RAW)
        cursor_skip(&in, cursor_u32(&in));
    if (fields & FIELD_BRANCHES)
        raw->branches = take_branches(&in, event->branch_format);
    raw->register_kind = word_if(&in, fields & FIELD_REGISTERS, REGISTERS_NONE);
    raw->registers =
        take_rows(&in, raw->register_kind != REGISTERS_NONE, count_bits(event->register_mask));
    raw->stack = cursor_bytes(&in, word_if(&in, fields & FIELD_STACK, 0));
    uint64_t copied = word_if(&in, raw->stack.size, 0);
    raw->stack.size = MIN(raw->stack.size, copied);
    return !in.failed && raw->period <= INT64_MAX;
}

// A run of addresses that have no names is one frame.
static void push_address(struct perf_samples *samples, const struct raw_sample *raw, bool is_user,
                         uint64_t address)
{
    struct importer *importer = &samples->tasks.layout->importer;
    struct builder *builder = importer->builder;
    location_id location =
        is_user
            ? address_space_locate(perf_tasks_space(&samples->tasks, raw->pid), builder, address, 1)
            : kernel_locate(&samples->tasks.kernel, importer, address);
    bool is_repeat = importer->locations.count && vec_last(&importer->locations) == location;
    const struct frame *frame = profile_inner_frame(builder->profile, location);
    if (!is_repeat || builder->profile->functions.items[frame->function].role == DWELL_ROLE_CODE)
        vec_push(&importer->locations, location);
}

// A precise event's address is older than its chain, which may by then have entered the kernel.
// Returns whether any of it was the program's.
static bool push_chain(struct perf_samples *samples, struct raw_sample *raw, bool was_user,
                       bool takes_user)
{
    const u32_vec *stack = &samples->tasks.layout->importer.locations;
    bool is_user = was_user, is_first = true, has_user = false;
    while (cursor_left(&raw->chain)) {
        uint64_t address = cursor_u64(&raw->chain);
        if (address >= FIRST_MARKER)
            is_user = address == USER_MARKER;
        else if (address && (is_user ? takes_user : !was_user))
            push_address(samples, raw, is_user,
                         !stack->count && is_user == was_user ? raw->ip
                         : is_first                           ? address
                                                              : call_of_return_address(address));
        is_first = address >= FIRST_MARKER;
        has_user |= is_user && !is_first;
    }
    return has_user;
}

// A killed recorder's file does not name its machine, but asks for registers as only one would.
static const struct machine *machine_of(const struct perf_layout *layout,
                                        const struct perf_event *event)
{
    uint16_t named = importer_run(&layout->importer)->machine;
    uint16_t guessed = event->register_mask == 0xff0fff                      ? EM_X86_64
                       : (event->register_mask & 0x1ffffffff) == 0x1ffffffff ? EM_AARCH64
                                                                             : EM_NONE;
    return layout->big_endian ? NULL : machine_for(named ? named : guessed);
}

static bool can_unwind(struct perf_samples *samples, const struct perf_event *event,
                       const struct raw_sample *raw)
{
    struct importer *importer = &samples->tasks.layout->importer;
    if (!(event->fields & FIELD_STACK) || raw->register_kind == REGISTERS_NONE)
        return false;
    if (!samples->unwinder.machine)
        samples->unwinder = (struct unwinder){importer->builder, importer->reading->catalog,
                                              .machine = machine_of(samples->tasks.layout, event)};
    if (samples->unwinder.machine && raw->register_kind == REGISTERS_64_BITS)
        return true;
    builder_note(importer->builder, "Give dwell the text of `perf script`.",
                 "Some samples have no callers: dwell unwinds only x86-64 and AArch64.");
    return false;
}

static void push_stack(struct perf_samples *samples, const struct perf_event *event,
                       struct raw_sample *raw, bool is_user)
{
    struct importer *importer = &samples->tasks.layout->importer;
    bool unwinds = can_unwind(samples, event, raw);
    bool has_user = push_chain(samples, raw, is_user, !unwinds);
    if (!importer->locations.count && !(unwinds && is_user))
        push_address(samples, raw, is_user, raw->ip);
    if (unwinds) {
        const struct machine *machine = samples->unwinder.machine;
        struct snapshot snapshot = {
            perf_tasks_space(&samples->tasks, raw->pid), .time_ns = 1,
            .registers = registers_from_perf(machine, event->register_mask, &raw->registers)};
        snapshot.stack =
            (struct stack_copy){snapshot.registers.values[machine->stack_pointer], raw->stack};
        unwind(&samples->unwinder, &snapshot, &importer->locations);
    }
    // The processor's own record of calls gives each one's site and then its target.
    for (bool has_leaf = is_user || has_user; !unwinds && cursor_left(&raw->branches);
         has_leaf = true) {
        uint64_t site = cursor_u64(&raw->branches), target = cursor_u64(&raw->branches);
        cursor_skip(&raw->branches, WORD);
        if (!has_leaf)
            push_address(samples, raw, true, target);
        push_address(samples, raw, true, site);
    }
}

// All at once, so that the metrics stand in the order in which the events were asked for.
static void add_tallies(struct perf_samples *samples)
{
    struct perf_layout *layout = samples->tasks.layout;
    struct builder *builder = layout->importer.builder;
    for (size_t i = samples->tally_of_event.count; i < layout->events.count; i++) {
        const struct perf_event *event = &layout->events.items[i];
        const char *name = profile_text(builder->profile, event->name);
        bool has_periods = event->fields & FIELD_PERIOD || event->period > 1;
        vec_push(&samples->tally_of_event,
                 event->is_dummy
                     ? 0
                     : (uint32_t)tally_find(&samples->tallies, builder, name, has_periods));
        importer_run(&layout->importer)->has_stacks |=
            !event->is_dummy && event->fields & FIELD_CHAIN;
    }
}

static void take_sample(struct perf_samples *samples, struct perf_record record)
{
    struct perf_layout *layout = samples->tasks.layout;
    const struct perf_event *event = layout_event_of(layout, record);
    struct raw_sample raw;
    if (event->is_dummy || !decode(record.body, event, &raw)) {
        samples->malformed++;
        return;
    }
    add_tallies(samples);
    if (!samples->has_origin)
        samples->origin = raw.time;
    samples->has_origin = true;
    int64_t time_ns = MAX((int64_t)(raw.time - samples->origin), 0);
    struct run *run = importer_run(&layout->importer);
    run->elapsed_ns = MAX(run->elapsed_ns, time_ns);

    push_stack(samples, event, &raw, (record.misc & MISC_MODE) == MODE_USER);
    struct sample sample = {event->fields & FIELD_TIME ? time_ns : NO_TIME,
                            importer_take_stack(&layout->importer),
                            perf_tasks_thread(&samples->tasks, raw.pid, raw.tid), .cpu = raw.cpu};
    size_t tally = samples->tally_of_event.items[event - layout->events.items];
    tally_add(&samples->tallies.items[tally], layout->importer.builder, sample,
              (int64_t)raw.period);
}

static void add_loss(int64_t *lost, struct cursor in)
{
    *lost = add_saturating(*lost, (int64_t)(cursor_u64(&in) & UINT32_MAX));
}

void perf_samples_take(struct perf_samples *samples, struct perf_record record)
{
    switch (record.type) {
    case RECORD_SAMPLE:
        take_sample(samples, record);
        break;
    case RECORD_LOST:
        cursor_skip(&record.body, WORD); // an id
        add_loss(&samples->lost_records, record.body);
        break;
    case RECORD_LOST_SAMPLES:
        add_loss(&samples->lost_samples, record.body);
        break;
    case RECORD_THROTTLE:
        builder_note(samples->tasks.layout->importer.builder, "Lower the rate with -F.",
                     "The kernel held perf's sampling back at times.");
        break;
    default:
        perf_tasks_follow(&samples->tasks, record);
    }
}

void perf_samples_finish(struct perf_samples *samples)
{
    struct importer *importer = &samples->tasks.layout->importer;
    add_tallies(samples);
    tally_finish(&samples->tallies, importer->builder);
    importer_run(importer)->tallies[DWELL_TALLY_LOST_SAMPLES] =
        MAX(samples->lost_records, samples->lost_samples);
    if (samples->malformed)
        builder_note(importer->builder, "Copy the file again, or record again.",
                     "%s: %s malformed sample%s had to be left out.",
                     importer->reading->input->name, format_count(samples->malformed).text,
                     plural(samples->malformed));
}
