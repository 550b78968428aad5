#include "record/wall.h"

#include "base/units.h"
#include "record/wall_probe.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

// Threads that have been blocked for a while take turns to be looked at, so many a round.
#define IDLE_AFTER_NS (50 * NS_PER_MS)
enum { IDLE_LOOKS_PER_ROUND = 16 };

struct watch {
    struct task task;
    process_id process;
    struct ledger ledger;
    int64_t end_ns; // 0 while it lives
    bool is_paused; // its ledger is closed, and a new one opens when recording goes on
};

struct wall {
    struct sampler sampler;
    struct probe probe;
    VEC(struct watch) watches;
    thread_id next_thread;        // the first in the profile that has no watch yet
    u32_vec listed_thread_counts; // by process, when its threads were last listed
    int64_t round_ended_ns;
    size_t rounds;
};

// A sampler may not hear of a thread that never runs long enough to be sampled.
static void list_threads(struct wall *wall, struct image *image)
{
    AUTO_FREE char *path = string_format("/proc/%" PRIu32 "/task", image->pid);
    struct stat folder;
    vec_extend_to(&wall->listed_thread_counts, (size_t)image->process + 1);
    uint32_t *listed = &wall->listed_thread_counts.items[image->process];
    if (stat(path, &folder) != 0 || folder.st_nlink == *listed)
        return;
    *listed = (uint32_t)folder.st_nlink;
    AUTO_VEC u32_vec tids = {0};
    procfs_threads(image->pid, &tids);
    vec_each (tid, &tids)
        if (!id_map_get(&image->threads, *tid))
            processes_thread(wall->probe.processes, image, *tid);
}

// A thread goes on under a new id after exec, and its clocks with it.
static void succeed(struct wall *wall, struct watch *heir)
{
    vec_each (watch, &wall->watches) {
        if (watch->task.tid != heir->task.tid || watch->end_ns)
            continue;
        watch->end_ns = heir->ledger.born_ns;
        heir->ledger.clocks = watch->ledger.clocks;
    }
}

static void watch_new_threads(struct wall *wall)
{
    struct session *session = wall->probe.processes->session;
    const struct profile *profile = session->builder.profile;
    for (; wall->next_thread < profile->threads.count; wall->next_thread++) {
        const struct thread *thread = &profile->threads.items[wall->next_thread];
        int64_t born_ns = session_activity(session, wall->next_thread)->born_ns;
        born_ns = MAX(born_ns ? born_ns : wall->round_ended_ns, session->start_ns);
        struct watch watch = {
            .task = {profile->processes.items[thread->process].pid, thread->tid},
            .process = thread->process,
            .ledger = {session, wall->next_thread, .born_ns = born_ns, .seen_ns = born_ns},
        };
        if (session->options->pid && !wall->rounds) // its clocks ran before the recording
            probe_clocks(&wall->probe, watch.task, &watch.ledger.clocks);
        watch.is_paused = !phases_is_recording(&session->phases, watch.task.pid, born_ns);
        succeed(wall, &watch);
        vec_push(&wall->watches, watch);
    }
}

// The signal sampler learns a name only with a sample, which an idle thread never gives.
static void refresh_name(struct processes *processes, const struct watch *watch, int64_t now_ns)
{
    const struct profile *profile = processes->session->builder.profile;
    const char *known = profile_text(profile, profile->threads.items[watch->ledger.thread].name);
    struct thread_name name = procfs_thread_name(watch->task.pid, watch->task.tid);
    if (*name.text && !string_equals(name.text, known))
        processes_on_rename(processes, watch->task, name.text, now_ns);
}

// Returns false if the thread has ended.
static bool look_at(struct wall *wall, struct watch *watch)
{
    struct ledger *ledger = &watch->ledger;
    struct thread_clocks clocks;
    if (!probe_clocks(&wall->probe, watch->task, &clocks))
        return false;
    if (watch->is_paused)
        return true;
    int64_t now_ns = session_now_ns();
    if (ledger->is_blocked && clocks.turns == ledger->clocks.turns) {
        ledger_still_blocked(ledger, now_ns);
        return true;
    }
    struct image *image = processes_find(wall->probe.processes, watch->task.pid, now_ns);
    if (!image)
        return false;
    struct wait wait;
    enum finding finding = probe_wait(&wall->probe, image, watch->task.tid, clocks, &wait);
    // A main thread's new name may be that of an exec, which is still to be heard of.
    if (finding == FOUND_BLOCKED && watch->task.tid != watch->task.pid &&
        !session_uses_perf(ledger->session))
        refresh_name(wall->probe.processes, watch, now_ns);
    if (finding != FOUND_DEAD)
        ledger_update(ledger, now_ns, clocks, finding == FOUND_BLOCKED ? &wait : NULL);
    return finding != FOUND_DEAD;
}

static bool is_idle(const struct watch *watch)
{
    const struct ledger *ledger = &watch->ledger;
    if (watch->is_paused)
        return true;
    return ledger->is_blocked && ledger->seen_ns - ledger->wait_began_ns > IDLE_AFTER_NS &&
           session_activity(ledger->session, ledger->thread)->sampled_ns == ledger->sampled_ns;
}

static int64_t reported_end_ns(const struct watch *watch)
{
    return session_activity(watch->ledger.session, watch->ledger.thread)->ended_ns;
}

// Closes the ledger at a dwell_stop() since the last round, or opens a new one at a dwell_start().
static void follow_phase(struct watch *watch, int64_t before_ns, int64_t after_ns)
{
    struct ledger *ledger = &watch->ledger;
    const struct phases *phases = &ledger->session->phases;
    if (reported_end_ns(watch))
        after_ns = reported_end_ns(watch);
    if (phases_is_recording(phases, watch->task.pid, after_ns) != watch->is_paused)
        return;
    for (before_ns = MAX(before_ns, ledger->born_ns); after_ns - before_ns > 1;) {
        int64_t middle_ns = before_ns + (after_ns - before_ns) / 2;
        bool has_switched =
            phases_is_recording(phases, watch->task.pid, middle_ns) == watch->is_paused;
        *(has_switched ? &after_ns : &before_ns) = middle_ns;
    }
    watch->is_paused = !watch->is_paused;
    if (watch->is_paused) {
        ledger_close(ledger, after_ns);
        session_activity(ledger->session, ledger->thread)->sampled_ns = 0;
    }
    *ledger =
        (struct ledger){ledger->session, ledger->thread, .born_ns = after_ns, .seen_ns = after_ns};
}

static void look_at_threads(struct wall *wall)
{
    size_t idle_count = 0;
    vec_each (watch, &wall->watches)
        idle_count += is_idle(watch);
    size_t stride = 1 + idle_count / IDLE_LOOKS_PER_ROUND;
    wall->rounds++;
    vec_each (watch, &wall->watches) {
        if (!watch->end_ns)
            watch->end_ns = reported_end_ns(watch);
        if (watch->end_ns || (is_idle(watch) && (wall->rounds + watch->ledger.thread) % stride))
            continue;
        if (look_at(wall, watch))
            continue;
        watch->end_ns = watch->ledger.seen_ns + (session_now_ns() - watch->ledger.seen_ns) / 2;
        // Another may have started meanwhile, and left the count of threads as it was.
        if (watch->process < wall->listed_thread_counts.count)
            wall->listed_thread_counts.items[watch->process] = 0;
    }
}

// It waits for the round after a thread's end, which brings its last samples and the true time.
static void close_ended_watches(struct wall *wall)
{
    size_t kept = 0;
    vec_each (watch, &wall->watches) {
        if (!watch->end_ns)
            wall->watches.items[kept++] = *watch;
        else if (!watch->is_paused)
            ledger_close(&watch->ledger,
                         reported_end_ns(watch) ? reported_end_ns(watch) : watch->end_ns);
    }
    wall->watches.count = kept;
}

static void drain(struct sampler *sampler, int64_t horizon_ns)
{
    struct wall *wall = (struct wall *)sampler;
    struct processes *processes = wall->probe.processes;
    close_ended_watches(wall);
    // Perf events tell of every thread, and would tell again of one that a listing found first.
    if (!session_uses_perf(processes->session) || processes->session->progress.lost_samples)
        vec_each (image, &processes->images)
            if ((*image)->end_ns == STILL_RUNNING)
                list_threads(wall, *image);
    watch_new_threads(wall);
    vec_each (watch, &wall->watches)
        if (!watch->end_ns)
            follow_phase(watch, wall->round_ended_ns, horizon_ns);
    look_at_threads(wall);
    wall->round_ended_ns = horizon_ns;
}

static void finish(struct sampler *sampler)
{
    struct wall *wall = (struct wall *)sampler;
    watch_new_threads(wall);
    vec_each (watch, &wall->watches)
        if (!watch->end_ns)
            watch->end_ns = MAX(wall->round_ended_ns, watch->ledger.seen_ns);
    close_ended_watches(wall);
}

static void destroy(struct sampler *sampler)
{
    struct wall *wall = (struct wall *)sampler;
    probe_deinit(&wall->probe);
    vec_deinit(&wall->watches);
    vec_deinit(&wall->listed_thread_counts);
    free(wall);
}

struct error *wall_open(const struct sampler_target *target, struct sampler **sampler)
{
    const struct session *session = target->processes->session;
    struct wall *wall = NEW(struct wall, 1);
    *wall = (struct wall){
        .sampler = {.round_ns = wall_period_ns(session->options),
                    .drain = drain,
                    .finish = finish,
                    .destroy = destroy},
        .probe.processes = target->processes,
        .next_thread = 1,
    };
    struct thread_clocks own;
    uint32_t self = (uint32_t)getpid();
    if (!probe_clocks(&wall->probe, (struct task){self, self}, &own) || !own.turns) {
        destroy(&wall->sampler);
        return error_failure("--wall needs /proc/PID/schedstat, which this system lacks; mount "
                             "/proc, or use a kernel with CONFIG_SCHED_INFO");
    }
    *sampler = &wall->sampler;
    return NULL;
}
