#include "record/record.h"

#include "base/path.h"
#include "base/units.h"
#include "record/accounts.h"
#include "record/capture_file.h"
#include "record/child.h"
#include "record/rendezvous.h"
#include "record/sampler.h"

#include <sys/wait.h>

// A killed recorder loses at most the time between two saves.
enum { ROUND_MS = 25, SAVE_MS = 200 };

struct recorder {
    struct session session;
    struct capture_file file;
    struct rendezvous rendezvous;
    struct child child;
    struct processes processes;
    sampler_vec samplers;
    pollfd_vec wake_sources; // the child's signals come first
    VEC(struct segment) segments;
    int write_errno;
};

static bool offer_to_samplers(struct recorder *recorder, int descriptor, pid_t sender)
{
    vec_each (sampler, &recorder->samplers)
        if ((*sampler)->adopt && (*sampler)->adopt(*sampler, descriptor, (uint32_t)sender))
            return true;
    return false;
}

static void receive_segments(struct recorder *recorder)
{
    pid_t sender;
    for (int descriptor; (descriptor = rendezvous_receive(&recorder->rendezvous, &sender)) >= 0;) {
        if (offer_to_samplers(recorder, descriptor, sender))
            continue;
        struct segment segment;
        if (segment_open(&segment, descriptor, (uint32_t)sender))
            vec_push(&recorder->segments, segment);
        else
            builder_note(&recorder->session.builder, "Link it again with this version's -ldwell.",
                         "A process has another version of dwell's runtime, and was not counted.");
    }
}

// Returns false once nothing more can come from the segment.
static bool attend_segment(struct recorder *recorder, struct segment *segment, int64_t horizon_ns,
                           bool is_saving)
{
    if (segment->created_ns > horizon_ns)
        return true;
    struct image *image = processes_image(&recorder->processes, segment->pid, segment->created_ns);
    vec_each (sampler, &recorder->samplers)
        if ((*sampler)->before_new_arcs)
            (*sampler)->before_new_arcs(*sampler, image);
    segment_locate_arcs(segment, &recorder->processes, image, horizon_ns);
    bool has_ended = image->end_ns <= horizon_ns;
    bool is_last = has_ended || recorder->child.has_ended;
    if (is_saving || has_ended)
        segment_drain_calls(segment, &recorder->session, is_last);
    return !has_ended;
}

// Takes in all that happened up to now. The order matters: a segment is sent before its process
// ends, and code is mapped before its arcs are made.
static void take_round(struct recorder *recorder, bool is_saving)
{
    int64_t horizon_ns = session_now_ns();
    receive_segments(recorder);
    vec_each (sampler, &recorder->samplers)
        (*sampler)->drain(*sampler, horizon_ns);
    for (size_t i = recorder->segments.count; i-- > 0;) {
        struct segment *segment = &recorder->segments.items[i];
        if (!attend_segment(recorder, segment, horizon_ns, is_saving)) {
            segment_close(segment);
            *segment = vec_pop(&recorder->segments);
        }
    }
    processes_forget(&recorder->processes, horizon_ns);
    if (is_saving) {
        vec_each (sampler, &recorder->samplers)
            if ((*sampler)->save)
                (*sampler)->save(*sampler);
        recorder->write_errno = capture_writer_flush(recorder->session.writer);
    }
}

static void report_progress(struct session *session, enum record_phase phase)
{
    session->progress.elapsed_ns = session_now_ns() - session->start_ns;
    session->progress.file_size = capture_writer_size(session->writer);
    if (session->options->observe)
        session->options->observe(session->options->observer, phase, &session->progress);
}

static void await_round(struct recorder *recorder)
{
    int64_t wait_ns = ROUND_MS * NS_PER_MS;
    vec_each (sampler, &recorder->samplers)
        if ((*sampler)->round_ns)
            wait_ns = MIN(wait_ns, (*sampler)->round_ns);
    ppoll(recorder->wake_sources.items, recorder->wake_sources.count,
          &(struct timespec){.tv_nsec = wait_ns}, NULL);
    vec_each (source, &recorder->wake_sources)
        if (source->revents & POLLHUP)
            source->fd = -1;
}

static void follow_child(struct recorder *recorder)
{
    int64_t saved_ns = recorder->session.start_ns;
    while (!recorder->child.has_ended) {
        await_round(recorder);
        if (recorder->wake_sources.items[0].revents && child_handle_signals(&recorder->child)) {
            report_progress(&recorder->session, RECORD_SUSPENDING);
            child_suspend_recorder(&recorder->child);
        }
        bool is_saving = session_now_ns() - saved_ns >= SAVE_MS * NS_PER_MS;
        take_round(recorder, is_saving || recorder->child.has_ended);
        if (is_saving) {
            saved_ns = session_now_ns();
            report_progress(&recorder->session, RECORD_RUNNING);
        }
    }
}

// The loader would complain on the program's standard error about a library for another machine.
static const char *runtime_to_preload(struct session *session)
{
    const struct record_options *options = session->options;
    if (!options->runtime) {
        builder_note(&session->builder, "Install it as lib/libdwell.so beside dwell's bin folder.",
                     "dwell's runtime was not found, so calls are not counted.");
        return NULL;
    }
    AUTO_FREE char *path = path_find_command(options->command[0]);
    CLEANUP(binary_close_pointee) struct binary *program = NULL;
    if (path)
        error_destroy(binary_open(path, &program));
    return !program || program->machine == session_run(session)->machine ? options->runtime : NULL;
}

static struct error *start(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    TRY(capture_file_open(&recorder->file, session->options->output));
    const char *runtime = runtime_to_preload(session);
    if (!rendezvous_open(&recorder->rendezvous, runtime))
        builder_note(&session->builder, "Set TMPDIR to a folder that you can write to.",
                     "There is no place for a socket, so calls are not counted.");
    TRY(child_fork(&recorder->child, session->options->command));
    vec_push(&recorder->wake_sources,
             (struct pollfd){.fd = recorder->child.signals, .events = POLLIN});
    struct sampler_target target = {
        .processes = &recorder->processes,
        .pid = recorder->child.pid,
        .has_runtime = runtime && recorder->rendezvous.listener >= 0,
        .variables = &recorder->rendezvous.variables,
        .wake_sources = &recorder->wake_sources,
    };
    TRY(samplers_open(&target, &recorder->samplers));

    session->start_ns = session_now_ns();
    session_begin(session, recorder->file.descriptor);
    recorder->write_errno = capture_writer_flush(session->writer);
    if (recorder->write_errno)
        return error_failure("%s: cannot write it: %s; choose another file with -o",
                             session->options->output, strerror(recorder->write_errno));
    return child_release(&recorder->child, target.variables);
}

static void finish(struct recorder *recorder)
{
    struct session *session = &recorder->session;
    report_progress(session, RECORD_NAMING);
    struct run *run = session_run(session);
    int status = recorder->child.wait_status;
    run->elapsed_ns = session->progress.elapsed_ns;
    run->ending = WIFSIGNALED(status) ? DWELL_ENDED_SIGNAL : DWELL_ENDED_EXIT;
    run->status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);

    vec_each (sampler, &recorder->samplers)
        if ((*sampler)->finish)
            (*sampler)->finish(*sampler);
    accounts_settle(&recorder->processes, &recorder->child.usage);
    catalog_name_locations(&session->catalog, &session->builder);
    capture_write_end(session->writer);
    recorder->write_errno = capture_writer_flush(session->writer);
    session->progress.file_size = capture_writer_size(session->writer);
    int close_errno = capture_file_close(&recorder->file);
    if (!recorder->write_errno)
        recorder->write_errno = close_errno;
}

static void recorder_deinit(struct recorder *recorder)
{
    child_deinit(&recorder->child);
    samplers_close(&recorder->samplers);
    vec_deinit(&recorder->wake_sources);
    vec_each (segment, &recorder->segments)
        segment_close(segment);
    vec_deinit(&recorder->segments);
    processes_deinit(&recorder->processes);
    rendezvous_close(&recorder->rendezvous);
    capture_file_close(&recorder->file);
    session_deinit(&recorder->session);
}

struct error *record(const struct record_options *options, struct record_result *result)
{
    CLEANUP(recorder_deinit)
    struct recorder recorder = {
        .file.descriptor = -1,
        .rendezvous.listener = -1,
        .child = {.gate = -1, .signals = -1},
        .processes.session = &recorder.session,
    };
    session_init(&recorder.session, options);
    *result = (struct record_result){0};
    TRY(start(&recorder));

    // From here on, whatever goes wrong, the program runs to its end.
    struct error *error = capture_file_publish(&recorder.file);
    follow_child(&recorder);
    finish(&recorder);
    result->exit_status = child_exit_status(&recorder.child);
    result->totals = recorder.session.progress;
    if (error)
        return error;
    if (recorder.write_errno)
        return error_failure("%s: cannot write all of it: %s; it holds the start of the run",
                             options->output, strerror(recorder.write_errno));
    return builder_finish(&recorder.session.builder, &result->profile);
}
