#include "record/session.h"

#include "base/text.h"
#include "base/units.h"
#include "capture/kept_stacks.h"
#include "format/rank.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#define HOST_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define HOST_MACHINE EM_AARCH64
#else
#define HOST_MACHINE EM_NONE
#endif

// Forgetting the written stacks costs only some repetition in the file, and keeps memory flat.
enum { MOST_REMEMBERED_STACKS = 190000 };
_Static_assert(MOST_REMEMBERED_STACKS < (int)KEPT_NEWEST_STACKS, "a history must keep them too");

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t session_now_ns(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

struct run session_describe_run(struct builder *builder, char *const *command)
{
    AUTO_VEC text_buffer line = {0};
    for (char *const *word = command; *word; word++) {
        text_append(&line, line.count ? " " : "");
        text_append_shell_word(&line, *word);
    }
    struct utsname host = {0};
    uname(&host);
    return (struct run){
        .command = builder_string(builder, text_string(&line)),
        .host = builder_string(builder, host.nodename),
        .machine = HOST_MACHINE,
        .pointer_size = sizeof(void *),
        .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
        .has_stacks = true,
        // A process that is attached to has an environment of its own.
        .rank_plus_one = *command ? dwell_rank_plus_one(environ) : 0,
        .cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN),
    };
}

void session_init(struct session *session, const struct record_options *options)
{
    *session = (struct session){.options = options, .first_stack = 1};
    struct builder *builder = &session->builder;
    builder_init(builder, (struct detail){0});
    session->unwinder = (struct unwinder){
        .builder = builder, .catalog = &session->catalog, .machine = machine_for(HOST_MACHINE)};
    session->run = builder_add_run(builder, session_describe_run(builder, options->command));
    if (options->samples_wall) // reports show the first metric
        session->wall_metric =
            builder_metric(builder, "wall", "nanoseconds", wall_period_ns(options));
    bool is_time = options->event == RECORD_EVENT_CPU;
    session->event_metric =
        builder_metric(builder, record_event_names[options->event],
                       is_time ? "nanoseconds" : "count", record_period(options));
    session->cpu_metric = is_time ? session->event_metric : 0;
    session->phases.starts_paused = options->starts_paused;
}

void session_deinit(struct session *session)
{
    capture_writer_destroy(session->writer);
    phases_deinit(&session->phases);
    unwinder_deinit(&session->unwinder);
    catalog_deinit(&session->catalog);
    builder_deinit(&session->builder);
    vec_deinit(&session->activities);
    vec_deinit(&session->is_counted);
    vec_deinit(&session->locations);
    vec_deinit(&session->stacks);
    hash_index_deinit(&session->stack_index);
}

void session_begin(struct session *session, int descriptor)
{
    session_run(session)->start_unix_ns =
        read_clock(CLOCK_REALTIME) - (session_now_ns() - session->start_ns);
    const struct profile *profile = session->builder.profile;
    session->writer = session->history
                          ? capture_writer_for_history(session->history, profile, session->run)
                          : capture_writer_create(descriptor, profile, session->run);
}

bool session_uses_perf(const struct session *session)
{
    return string_equals(profile_text(session->builder.profile, session_run(session)->sampler),
                         "perf");
}

stack_id session_write_stack(struct session *session)
{
    if (session->stacks.count > MOST_REMEMBERED_STACKS) {
        session->first_stack += (stack_id)session->stacks.count;
        session->stacks.count = 0;
        hash_index_deinit(&session->stack_index);
    }
    stack_id id = 0;
    for (size_t depth = session->locations.count; depth-- > 0;) {
        struct stack stack = {id, session->locations.items[depth]};
        size_t known = session->stacks.count;
        uint32_t row = hash_intern(&session->stack_index, &session->stacks, &stack, location);
        id = row == known ? capture_write_stack(session->writer, stack.parent, stack.location)
                          : session->first_stack + row;
    }
    return id;
}

static void write_sample(struct session *session, struct sample sample,
                         const struct metric_value *values, size_t value_count)
{
    sample.time_ns -= session->start_ns;
    capture_write_sample(session->writer, &sample, values, value_count);
    session->progress.samples += sample.count;
}

static bool is_paused(const struct session *session, const struct sample *sample)
{
    const struct profile *profile = session->builder.profile;
    uint32_t pid = profile->processes.items[profile->threads.items[sample->thread].process].pid;
    return !phases_is_recording(&session->phases, pid, sample->time_ns);
}

void session_add_wall_time(struct session *session, struct sample sample, int64_t ns)
{
    write_sample(session, sample, &(struct metric_value){session->wall_metric, ns}, 1);
}

void session_add_sample(struct session *session, struct sample sample,
                        const struct metric_value *values, size_t value_count)
{
    if (is_paused(session, &sample))
        return;
    sample.stack = session_write_stack(session);
    int64_t cpu_ns = 0;
    for (size_t i = 0; i < value_count; i++)
        if (values[i].metric == session->cpu_metric)
            cpu_ns += values[i].value;
    session->sampled_cpu_ns += cpu_ns;
    if (!session->wall_metric || !cpu_ns) {
        write_sample(session, sample, values, value_count);
        return;
    }
    // Time on a CPU is wall time too.
    struct thread_activity *activity = session_activity(session, sample.thread);
    activity->sampled_ns += cpu_ns;
    activity->last_stack = sample.stack;
    struct metric_value all[DWELL_MOST_METRICS] = {{session->wall_metric, cpu_ns}};
    memcpy(all + 1, values, value_count * sizeof *values);
    write_sample(session, sample, all, value_count + 1);
}

void session_add_lost_samples(struct session *session, int64_t count, int64_t cpu_ns)
{
    capture_write_tally(session->writer, DWELL_TALLY_LOST_SAMPLES, count);
    session->progress.lost_samples += count;
    session->lost_cpu_ns += cpu_ns;
}
