#include "record/accounts.h"

#include "base/units.h"
#include "record/uncounted.h"

#include <math.h>

enum { LONGEST_KERNEL_TICK_NS = 10000000 };

// Parents are read first, so that a child that is reaped meanwhile is not counted twice.
struct usage accounts_read(const struct processes *processes, uint32_t root)
{
    struct usage total = usage_with_reaped(root);
    vec_each (image, &processes->images)
        if ((*image)->end_ns == STILL_RUNNING && (*image)->pid != root)
            total = usage_plus(total, usage_with_reaped((*image)->pid));
    return total;
}

// The kernel knows a process's whole CPU time exactly, but splits it into user and system time
// by sampling at its own slow tick. So what our samples leave of the whole is the better figure
// for the system time, as long as the kernel's figure bears it out.
static int64_t estimate_kernel_ns(int64_t unseen_ns, int64_t system_ns)
{
    double ticks = (double)system_ns / LONGEST_KERNEL_TICK_NS;
    double doubt_ns = (3 * sqrt(ticks) + 1) * LONGEST_KERNEL_TICK_NS;
    if (fabs((double)(unseen_ns - system_ns)) <= doubt_ns)
        return MAX(unseen_ns, 0);
    return system_ns;
}

// A thread's first sample comes after a whole period, so one that lives for less gets none.
static void note_missed_time(struct session *session, int64_t missed_ns, int64_t cpu_ns)
{
    int64_t period_ns = NS_PER_SECOND / session->options->rate_hz;
    bool uses_perf = session_uses_perf(session);
    if (missed_ns > MAX(100 * NS_PER_MS, 10 * period_ns) && missed_ns > cpu_ns / 5)
        builder_note(
            &session->builder,
            uses_perf ? "For short lives, record at a higher rate with -F."
                      : "Record with --sampler perf, and for short lives a high -F.",
            "%s of the CPU time (%s) was not sampled, as happens to threads and "
            "processes that live for only a few samples, and to %s.",
            format_share((double)missed_ns, (double)cpu_ns).text,
            format_duration((double)missed_ns).text,
            uses_perf
                ? "set-user-ID programs"
                : "programs that are static, set-user-ID or started without dwell's LD_PRELOAD");
}

void accounts_settle_time(struct session *session, struct usage usage)
{
    int64_t system_ns = usage.system_ns, cpu_ns = usage.cpu_ns;
    capture_write_tally(session->writer, DWELL_TALLY_CPU_NS, cpu_ns);
    if (!session->cpu_metric)
        return;
    int64_t unseen_ns = cpu_ns - session->sampled_cpu_ns - session->lost_cpu_ns;
    int64_t kernel_ns =
        session->options->samples_kernel ? 0 : estimate_kernel_ns(unseen_ns, system_ns);
    capture_write_tally(session->writer, DWELL_TALLY_KERNEL_NS, kernel_ns);
    note_missed_time(session, unseen_ns - kernel_ns, cpu_ns);
}

void accounts_keep(const struct session *session, struct usage usage, struct account *accounted)
{
    usage = phases_recorded_usage(&session->phases, usage);
    // A process's accounts are out of sight between its end and its parent's wait for it.
    struct account before = *accounted;
    struct account now = {MAX(usage.cpu_ns, before.cpu_ns), MAX(usage.system_ns, before.system_ns),
                          session->sampled_cpu_ns, session->lost_cpu_ns};
    history_add_account(session->history, (struct account){now.cpu_ns - before.cpu_ns,
                                                           now.system_ns - before.system_ns,
                                                           now.sampled_ns - before.sampled_ns,
                                                           now.lost_ns - before.lost_ns});
    *accounted = now;
}

static void note_survivors(const struct processes *processes)
{
    int64_t count = 0;
    vec_each (image, &processes->images)
        count += (*image)->end_ns == STILL_RUNNING && procfs_has_other_thread((*image)->pid, 0);
    if (count)
        builder_note(&processes->session->builder,
                     "Have the program wait for its children, or stay in the foreground.",
                     "Recording ended with the program, while %s of its child processes ran on.",
                     format_count(count).text);
}

void accounts_settle(const struct processes *processes, struct usage usage)
{
    struct session *session = processes->session;
    const struct record_options *options = session->options;
    if (!session->history) // each window settles its own
        accounts_settle_time(session, phases_recorded_usage(&session->phases, usage));
    if (options->starts_paused && !session->phases.has_switched)
        builder_note(&session->builder,
                     "Call it before the part to profile, or leave out --paused.",
                     "Nothing was recorded, because the program never called dwell_start().");
    if (!options->pid && session_run(session)->ending != DWELL_ENDED_RUNNING)
        note_survivors(processes);
    if (!options->pid && !phases_have_paused(&session->phases))
        uncounted_note_programs(session);
}
