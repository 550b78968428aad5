#include "record/perf_sampler.h"

#include "base/units.h"
#include "record/perf_events.h"

struct perf_sampler {
    struct sampler base;
    struct processes *processes;
    struct perf_events events;
    int64_t lost_in_records, lost_reported;
    int64_t sample_count;
};

struct event {
    struct perf_event_header header;
    struct cursor body;
    int64_t time_ns;
    int cpu;
};

static struct event decode(struct bytes record, int cpu)
{
    struct event event = {.body = {record, sizeof event.header}, .cpu = cpu};
    event.body.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    memcpy(&event.header, record.data, sizeof event.header);
    size_t time_at = event.header.type == PERF_RECORD_SAMPLE ? 16 : record.size - 8;
    memcpy(&event.time_ns, record.data + time_at, sizeof event.time_ns);
    return event;
}

static struct task read_task(struct cursor *in)
{
    uint32_t pid = cursor_u32(in);
    return (struct task){pid, cursor_u32(in)};
}

static const char *read_name(struct cursor *in)
{
    return (const char *)cursor_bytes(in, cursor_left(in)).data; // the kernel ends it with a NUL
}

static void on_sample(struct perf_sampler *sampler, struct event *event)
{
    struct processes *processes = sampler->processes;
    struct session *session = processes->session;
    const struct machine *machine = session->unwinder.machine;
    struct cursor *in = &event->body;
    struct task task = read_task(in);
    if (!phases_is_recording(&session->phases, task.pid, event->time_ns))
        return;
    sampler->sample_count++;
    cursor_skip(in, sizeof event->time_ns);
    struct image *image = processes_image(processes, task.pid, event->time_ns);

    struct snapshot snapshot = {.space = &image->space, .time_ns = event->time_ns};
    if (cursor_u64(in) != PERF_SAMPLE_REGS_ABI_NONE)
        snapshot.registers = registers_from_perf(machine, machine->perf_mask, in);
    snapshot.stack.start = snapshot.registers.values[machine->stack_pointer];
    snapshot.stack.bytes = cursor_bytes(in, cursor_u64(in));
    uint64_t copied = cursor_u64(in);
    snapshot.stack.bytes.size = MIN(snapshot.stack.bytes.size, copied);

    session->locations.count = 0;
    if ((event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
        vec_push(&session->locations, builder_placeholder(&session->builder, DWELL_ROLE_KERNEL));
    unwind(&session->unwinder, &snapshot, &session->locations);

    struct sample sample = {.time_ns = event->time_ns,
                            .thread = processes_thread(processes, image, task.tid),
                            .cpu = event->cpu,
                            .count = 1};
    struct metric_value value = {session->event_metric, record_period(session->options)};
    session_add_sample(session, sample, &value, 1);
}

static void on_map(struct processes *processes, struct event *event)
{
    struct cursor *in = &event->body;
    struct image *image = processes_image(processes, read_task(in).pid, event->time_ns);
    struct code_mapping mapping;
    mapping.start = cursor_u64(in);
    mapping.size = cursor_u64(in);
    mapping.file_offset = cursor_u64(in);
    cursor_skip(in, 8); // device
    mapping.inode = cursor_u64(in);
    cursor_skip(in, 16); // generation, protection and flags
    mapping.path = read_name(in);
    processes_on_map(processes, image, &mapping, event->time_ns);
}

static void on_name(struct processes *processes, struct event *event)
{
    struct task task = read_task(&event->body);
    const char *name = read_name(&event->body);
    if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
        processes_on_exec(processes, task.pid, name, event->time_ns);
    else
        processes_on_rename(processes, task, name, event->time_ns);
}

static void on_fork_or_exit(struct processes *processes, struct event *event)
{
    struct task child, parent;
    child.pid = cursor_u32(&event->body);
    parent.pid = cursor_u32(&event->body);
    child.tid = cursor_u32(&event->body);
    parent.tid = cursor_u32(&event->body);
    if (event->header.type == PERF_RECORD_FORK) {
        processes_on_fork(processes, parent, child, event->time_ns);
        if (child.pid != parent.pid)
            phases_on_fork(&processes->session->phases, parent.pid, child.pid, event->time_ns);
    } else {
        processes_on_exit(processes, child, event->time_ns);
    }
}

// Mappings and exits may be among what was lost.
static void on_loss(struct perf_sampler *sampler, struct event *event)
{
    cursor_skip(&event->body, 8); // the event's id
    sampler->lost_in_records += (int64_t)cursor_u64(&event->body);
    vec_each (image, &sampler->processes->images)
        if ((*image)->end_ns == STILL_RUNNING)
            processes_rescan(sampler->processes, *image, event->time_ns);
}

static void handle(struct perf_sampler *sampler, struct event *event)
{
    struct processes *processes = sampler->processes;
    switch (event->header.type) {
    case PERF_RECORD_SAMPLE:
        on_sample(sampler, event);
        break;
    case PERF_RECORD_MMAP2:
        on_map(processes, event);
        break;
    case PERF_RECORD_COMM:
        on_name(processes, event);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        on_fork_or_exit(processes, event);
        break;
    case PERF_RECORD_LOST:
        on_loss(sampler, event);
        break;
    case PERF_RECORD_THROTTLE:
        builder_note(&processes->session->builder, "Lower the rate with -F.",
                     "The kernel held sampling back at times, because the rate is above its "
                     "kernel.perf_event_max_sample_rate.");
        break;
    default:
        break;
    }
}

// A process may map code on one CPU and run it on another, so the rings are merged by time. An
// event after the horizon waits, since its cause may be in a ring that was looked at too early.
static void drain(struct sampler *base, int64_t horizon_ns)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    vec_each (cpu, &sampler->events.cpus)
        ring_refresh(&cpu->ring);
    for (;;) {
        struct ring *earliest_ring = NULL;
        struct event earliest = {.time_ns = horizon_ns};
        vec_each (cpu, &sampler->events.cpus) {
            struct bytes record = ring_peek(&cpu->ring);
            if (record.size == 0)
                continue;
            struct event event = decode(record, cpu->number);
            if (event.time_ns <= earliest.time_ns) {
                earliest = event;
                earliest_ring = &cpu->ring;
            }
        }
        if (!earliest_ring)
            return;
        handle(sampler, &earliest);
        ring_pop(earliest_ring, earliest.body.bytes);
    }
}

// The records of loss undercount, as the last of them is never written.
static void count_losses(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    struct session *session = sampler->processes->session;
    int64_t lost = perf_events_read(&sampler->events).lost_records;
    int64_t more = MAX(lost, sampler->lost_in_records) - sampler->lost_reported;
    sampler->lost_reported += more;
    session_add_lost_samples(session, more, more * (NS_PER_SECOND / session->options->rate_hz));
}

static void enable(struct sampler *base, bool is_enabled)
{
    perf_events_enable(&((struct perf_sampler *)base)->events, is_enabled);
}

// The kernel counts every event, so the total is exact even where samples were lost or a thread
// ended between two. It also counts during a pause, and then only the samples can be trusted.
static void add_unsampled_events(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    struct session *session = sampler->processes->session;
    if (session->options->event == RECORD_EVENT_CPU || phases_have_paused(&session->phases))
        return;
    int64_t sampled = sampler->sample_count * record_period(session->options);
    struct metric_value rest = {session->event_metric,
                                perf_events_read(&sampler->events).events - sampled};
    if (rest.value <= 0)
        return;
    session->locations.count = 0;
    vec_push(&session->locations, builder_placeholder(&session->builder, DWELL_ROLE_LOST));
    session_add_sample(session, (struct sample){.time_ns = session->start_ns, .cpu = NO_CPU}, &rest,
                       1);
}

static void destroy(struct sampler *base)
{
    perf_events_close(&((struct perf_sampler *)base)->events);
    free(base);
}

struct error *perf_sampler_open(const struct sampler_target *target, struct sampler **sampler)
{
    struct perf_sampler *perf = NEW(struct perf_sampler, 1);
    *perf = (struct perf_sampler){
        .base = {.drain = drain,
                 .save = count_losses,
                 .enable = enable,
                 .finish = add_unsampled_events,
                 .destroy = destroy},
        .processes = target->processes,
    };
    struct error *error = perf_events_open(&perf->events, target->processes->session, target->pid);
    if (error) {
        destroy(&perf->base);
        return error;
    }
    vec_each (cpu, &perf->events.cpus)
        vec_push(target->wake_sources, (struct pollfd){.fd = cpu->descriptor, .events = POLLIN});
    *sampler = &perf->base;
    return NULL;
}
