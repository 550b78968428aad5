#include "record/signal_sampler.h"

#include "base/path.h"
#include "base/units.h"
#include "record/tick_ring.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ROUND_MS = 10,
    DEFAULT_STACK = 1 << 20,
    COPIES_IN_RING = 16,
    RING_FOR_EACH_CPU = 1 << 20,
    SMALLEST_RING = 16 << 20,
    LARGEST_RING = 256 << 20,
    MAPS_BYTES_A_ROUND = 64 << 10, // a longer list of mappings is read less often
    DEATH_CHECKS_A_ROUND = 128,    // a larger crowd of processes takes turns
    LONGEST_TICK_S = 3600,
};

// One process image.
struct source {
    struct tick_ring ring;
    uint32_t pid, own_pid; // they differ in another pid namespace
    int64_t created_ns;
    bool has_image, has_ended;
    // Code is only found some time after it was loaded, but it cannot have come before this.
    int64_t last_unload_ns;
    size_t rounds_until_scan;
    uint64_t lost_samples, lost_periods; // those reported
};

struct signal_sampler {
    struct sampler base;
    struct processes *processes;
    VEC(struct source) sources; // oldest first
    int64_t period_ns;
    size_t rounds;
    bool has_heard; // from any process
    text_buffer maps, published_maps;
};

static struct signal_sampler *from_base(struct sampler *base)
{
    return (struct signal_sampler *)base;
}

static bool adopt(struct sampler *base, int descriptor, uint32_t pid)
{
    struct signal_sampler *sampler = from_base(base);
    struct source source = {.pid = pid};
    if (!tick_ring_open(&source.ring, descriptor))
        return false;
    close(descriptor);
    int64_t created_ns = source.ring.shared->created_ns, now_ns = session_now_ns();
    source.created_ns = MAX(MIN(created_ns, now_ns), sampler->processes->session->start_ns);
    source.last_unload_ns = source.created_ns;
    source.own_pid = source.ring.shared->pid;
    sampler->has_heard = true;

    // A later ring from the same pid means that it has called exec.
    vec_each (other, &sampler->sources)
        if (other->pid == pid)
            (other->created_ns <= source.created_ns ? other : &source)->has_ended = true;
    vec_push(&sampler->sources, source);
    struct source *slot = &vec_last(&sampler->sources);
    for (; slot > sampler->sources.items && slot[-1].created_ns > source.created_ns; slot--)
        slot[0] = slot[-1];
    *slot = source;
    return true;
}

static struct thread_name name_in(const char *shared)
{
    struct thread_name name = {""};
    memcpy(name.text, shared, sizeof name.text - 1);
    return name;
}

static thread_id thread_of(struct processes *processes, const struct source *source,
                           struct image *image, const struct dwell_tick_sample *tick)
{
    struct task task = {source->pid, tick->tid == source->own_pid ? source->pid : tick->tid};
    thread_id thread = processes_thread(processes, image, task.tid);
    const struct profile *profile = processes->session->builder.profile;
    struct thread_name name = name_in(tick->thread_name);
    if (*name.text &&
        !string_equals(name.text, profile_text(profile, processes_system_name(processes, thread))))
        processes_on_rename(processes, task, name.text, source->created_ns);
    return thread;
}

static void on_sample(struct signal_sampler *sampler, struct source *source, struct image *image,
                      const struct tick_record *record)
{
    struct session *session = sampler->processes->session;
    const struct machine *machine = session->unwinder.machine;
    struct dwell_tick_sample tick = {0};
    memcpy(&tick, record->body.data, MIN(sizeof tick, record->body.size));
    int64_t cpu_ns = tick.periods * sampler->period_ns;
    if (record->body.size < sizeof tick || cpu_ns > LONGEST_TICK_S * NS_PER_SECOND ||
        record->time_ns < source->created_ns || record->time_ns > session_now_ns()) {
        source->ring.is_damaged = true;
        return;
    }

    struct snapshot snapshot = {.space = &image->space, .time_ns = record->time_ns};
    snapshot.registers.pc = tick.pc;
    for (unsigned number = 0; number < machine->register_count; number++)
        registers_set(&snapshot.registers, number, tick.registers[number]);
    snapshot.stack.start = tick.registers[machine->stack_pointer];
    snapshot.stack.bytes =
        (struct bytes){record->body.data + sizeof tick, record->body.size - sizeof tick};
    session->locations.count = 0;
    unwind(&session->unwinder, &snapshot, &session->locations);

    struct sample sample = {.time_ns = record->time_ns,
                            .thread = thread_of(sampler->processes, source, image, &tick),
                            .cpu = tick.cpu <= INT16_MAX ? (int32_t)tick.cpu : NO_CPU,
                            .count = 1};
    session_add_sample(session, sample, &(struct metric_value){session->cpu_metric, cpu_ns}, 1);
}

static void map_code(struct processes *processes, const struct source *source, struct image *image,
                     text_buffer *maps)
{
    char *rest = text_string(maps);
    for (struct code_mapping mapping; procfs_next_code_mapping(&rest, &mapping);)
        processes_on_map(processes, image, &mapping, source->last_unload_ns);
}

// Leaves `maps` empty unless they are surely those of this image, which has its ring among them.
static void scan_maps(struct source *source, text_buffer *maps)
{
    maps->count = 0;
    if (source->has_ended || source->rounds_until_scan-- > 0)
        return;
    if (procfs_read(maps, "/proc/%" PRIu32 "/maps", source->pid) && maps->count == 0) {
        AUTO_VEC u32_vec tids = {0}; // the main thread may have left the others behind
        procfs_threads(source->pid, &tids);
        if (tids.count)
            procfs_read(maps, "/proc/%" PRIu32 "/maps", vec_last(&tids));
    }
    source->rounds_until_scan = maps->count / MAPS_BYTES_A_ROUND;
    AUTO_FREE char *inode = string_format(" %" PRIu64 " ", source->ring.inode);
    if (!strstr(text_string(maps), inode))
        maps->count = 0;
}

// The scan is made first and applied last, so that it cannot overtake news of an unloading.
// Returns where the records end.
static uint64_t follow_code(struct signal_sampler *sampler, struct source *source,
                            struct image *image)
{
    scan_maps(source, &sampler->maps);
    uint64_t position = source->ring.tail;
    for (struct tick_record record;
         tick_ring_next(&source->ring, &position, source->has_ended, &record);) {
        if (record.kind == DWELL_TICK_MAPS) {
            sampler->published_maps.count = 0;
            text_append_prefix(&sampler->published_maps, (const char *)record.body.data,
                               record.body.size);
            map_code(sampler->processes, source, image, &sampler->published_maps);
        } else if (record.kind == DWELL_TICK_UNLOAD) {
            source->last_unload_ns = MAX(source->last_unload_ns, record.time_ns);
        }
    }
    map_code(sampler->processes, source, image, &sampler->maps);
    return position;
}

static void drain_source(struct signal_sampler *sampler, struct source *source, struct image *image)
{
    struct tick_ring *ring = &source->ring;
    uint64_t position = ring->tail, end = follow_code(sampler, source, image);
    for (struct tick_record record;
         position < end && tick_ring_next(ring, &position, source->has_ended, &record);)
        if (record.kind == DWELL_TICK_SAMPLE)
            on_sample(sampler, source, image, &record);
    tick_ring_release(ring, position);
}

static void note_trouble(struct signal_sampler *sampler, struct source *source)
{
    struct session *session = sampler->processes->session;
    const struct dwell_tick_ring *shared = source->ring.shared;
    uint64_t samples = shared->lost_samples - source->lost_samples;
    uint64_t periods = shared->lost_periods - source->lost_periods;
    source->lost_samples += samples;
    source->lost_periods += periods;
    if (samples > INT32_MAX || periods > INT32_MAX)
        source->ring.is_damaged = true;
    else if (samples || periods)
        session_add_lost_samples(session, (int64_t)samples, (int64_t)periods * sampler->period_ns);

    if (source->ring.is_damaged)
        builder_note(&session->builder, "Look for a stray write in the program.",
                     "Some samples were overwritten in the program's memory.");
    else if (shared->is_incomplete)
        builder_note(&session->builder,
                     "Raise its limits on pending signals, memory and open files, and record it "
                     "without a change of user or root folder.",
                     "Some of the program's threads or processes could not be sampled.");
}

static struct image *image_of(struct processes *processes, struct source *source)
{
    if (source->has_image)
        return processes_image(processes, source->pid, source->created_ns);
    source->has_image = true;
    struct thread_name name = name_in(source->ring.shared->name);
    struct image *image = processes_on_exec(processes, source->pid, name.text, source->created_ns);
    image->is_forked = source->ring.shared->is_forked != 0;
    return image;
}

// Death is checked first, so that what is read after it is final.
static void drain(struct sampler *base, int64_t horizon_ns)
{
    (void)horizon_ns; // each ring stands alone, so there is no order to keep
    struct signal_sampler *sampler = from_base(base);
    size_t kept = 0, turns = sampler->sources.count / DEATH_CHECKS_A_ROUND + 1;
    sampler->rounds++;
    vec_each (source, &sampler->sources) {
        if ((source->pid + sampler->rounds) % turns == 0)
            source->has_ended |= kill((pid_t)source->pid, 0) != 0 && errno == ESRCH;
        struct image *image = image_of(sampler->processes, source);
        if (source->ring.shared->head != source->ring.tail)
            drain_source(sampler, source, image);
        note_trouble(sampler, source);
        if (source->has_ended) {
            image->end_ns = MIN(image->end_ns, session_now_ns());
            tick_ring_close(&source->ring);
        } else {
            sampler->sources.items[kept++] = *source;
        }
    }
    sampler->sources.count = kept;
}

// Calls may be counted in a new library long before there is a sample to prompt a look.
static void before_new_arcs(struct sampler *base, struct image *image)
{
    struct signal_sampler *sampler = from_base(base);
    vec_each (source, &sampler->sources)
        if (source->pid == image->pid && source->created_ns == image->start_ns)
            drain_source(sampler, source, image);
}

static void finish(struct sampler *base)
{
    struct signal_sampler *sampler = from_base(base);
    if (!sampler->has_heard)
        builder_note(&sampler->processes->session->builder,
                     "Record it with perf events, or link it with -ldwell.",
                     "The signal sampler never started in the program, which did not load dwell's "
                     "runtime or could not reach the recorder.");
}

static void destroy(struct sampler *base)
{
    struct signal_sampler *sampler = from_base(base);
    vec_each (source, &sampler->sources)
        tick_ring_close(&source->ring);
    vec_deinit(&sampler->sources);
    vec_deinit(&sampler->maps);
    vec_deinit(&sampler->published_maps);
    free(sampler);
}

static bool changes_user(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
                                        ((status.st_mode & S_ISGID) && status.st_gid != getgid()));
}

static struct error *check_program(const struct sampler_target *target)
{
    const struct session *session = target->processes->session;
    const char *name = session->options->command[0];
    AUTO_FREE char *path = path_find_command(name);
    CLEANUP(binary_close_pointee) struct binary *program = NULL;
    if (path)
        error_destroy(binary_open(path, &program));
    GElf_Phdr loader;
    if (!session->unwinder.machine ||
        (program && program->machine != session_run(session)->machine))
        return error_failure("the signal sampler needs an x86-64 or AArch64 program on its own "
                             "kind of machine; link %s with -ldwell and run it with DWELL_OUT set",
                             name);
    if (program && changes_user(path))
        return error_failure("the signal sampler cannot get into %s, which is set-user-ID or "
                             "set-group-ID; record a plain copy of it",
                             name);
    if (program && binary_section_named(program, "dwell_text", NULL))
        return NULL;
    if (program && !binary_segment_of_type(program, PT_INTERP, &loader))
        return error_failure("the signal sampler cannot get into %s, which is linked statically; "
                             "link it without -static, or with -Wl,-u,dwell_runtime -ldwell",
                             name);
    if (!target->has_runtime)
        return error_failure("the signal sampler needs lib/libdwell.so beside dwell's bin folder, "
                             "and a TMPDIR that you can write to");
    return NULL;
}

static size_t choose_ring_size(const struct run *run)
{
    size_t wanted =
        MAX((size_t)run->stack_bytes * COPIES_IN_RING, (size_t)run->cpus * RING_FOR_EACH_CPU);
    size_t size = SMALLEST_RING;
    while (size < wanted && size < LARGEST_RING)
        size *= 2;
    return size;
}

struct error *signal_sampler_open(const struct sampler_target *target, struct sampler **base)
{
    TRY(check_program(target));
    struct session *session = target->processes->session;
    struct run *run = session_run(session);
    run->sampler = builder_string(&session->builder, "signal");
    run->stack_bytes =
        session->options->stack_size ? (uint32_t)session->options->stack_size : DEFAULT_STACK;

    struct signal_sampler *sampler = NEW(struct signal_sampler, 1);
    *sampler = (struct signal_sampler){
        .base = {.round_ns = ROUND_MS * NS_PER_MS,
                 .adopt = adopt,
                 .drain = drain,
                 .before_new_arcs = before_new_arcs,
                 .finish = finish,
                 .destroy = destroy},
        .processes = target->processes,
        .period_ns = NS_PER_SECOND / session->options->rate_hz,
    };
    vec_push(target->variables,
             string_format(DWELL_TICKS_VARIABLE "=%" PRId64 ",%" PRIu32 ",%zu", sampler->period_ns,
                           run->stack_bytes, choose_ring_size(run)));
    *base = &sampler->base;
    return NULL;
}
