#include "record/wall_ledger.h"

#include "base/units.h"

// A wait is written in pieces, so that a range of time gets its part. Long waits have long pieces.
#define SHORTEST_PIECE_NS (10 * NS_PER_MS)
#define LONGEST_PIECE_NS (500 * NS_PER_MS)
enum { PIECES_PER_AGE = 16 };

// CPU samples may trail the scheduler's clock by a tick of the kernel, beside their own period.
#define LONGEST_TICK_NS (10 * NS_PER_MS)

static const struct thread_activity *activity(const struct ledger *ledger)
{
    return session_activity(ledger->session, ledger->thread);
}

static void write_time(struct ledger *ledger, struct wait wait, int64_t ns, int64_t looks)
{
    struct sample sample = {ledger->seen_ns, wait.stack, ledger->thread, NO_CPU, wait.state, looks};
    if (ns > 0)
        session_add_wall_time(ledger->session, sample, ns);
}

static stack_id placeholder(struct ledger *ledger, enum dwell_role role)
{
    struct session *session = ledger->session;
    session->locations.count = 0;
    vec_push(&session->locations, builder_placeholder(&session->builder, role));
    return session_write_stack(session);
}

static void write_wait(struct ledger *ledger)
{
    write_time(ledger, ledger->wait, ledger->unwritten_ns, ledger->unwritten_looks);
    ledger->unwritten_ns = ledger->unwritten_looks = 0;
}

static void lengthen_wait(struct ledger *ledger, int64_t ns)
{
    ledger->unwritten_ns += ns;
    ledger->blocked_ns += ns;
}

// What the life up to `seen_ns` has beyond all that is accounted for. It may be negative.
static int64_t unexplained_ns(const struct ledger *ledger)
{
    int64_t run_ns = MAX(ledger->run_ns, activity(ledger)->sampled_ns + ledger->unsampled_ns);
    return ledger->seen_ns - ledger->born_ns - run_ns - ledger->queue_ns - ledger->blocked_ns;
}

static bool misses_kernel(const struct session *session)
{
    return session_uses_perf(session) && !session->options->samples_kernel;
}

// Writes the running time that samples have not brought, but for `slack_ns` that they yet may.
static void write_unsampled(struct ledger *ledger, int64_t slack_ns, bool is_in_kernel)
{
    int64_t ns = ledger->run_ns - activity(ledger)->sampled_ns - ledger->unsampled_ns - slack_ns;
    if (ns <= 0)
        return;
    stack_id stack = placeholder(ledger, is_in_kernel ? DWELL_ROLE_KERNEL : DWELL_ROLE_UNSEEN);
    write_time(ledger, (struct wait){stack, DWELL_STATE_RUNNING}, ns, 0);
    ledger->unsampled_ns += ns;
}

static int64_t period_ns(const struct ledger *ledger)
{
    return NS_PER_SECOND / ledger->session->options->rate_hz;
}

// A thread queues where it was preempted, or else where it was woken.
static stack_id queueing_stack(struct ledger *ledger, const struct wait *wait)
{
    const struct thread_activity *cpu = activity(ledger);
    if (ledger->is_blocked && cpu->sampled_ns == ledger->sampled_ns)
        return ledger->wait.stack;
    if (cpu->last_stack)
        return cpu->last_stack;
    return wait ? wait->stack : placeholder(ledger, DWELL_ROLE_UNSEEN);
}

// The clocks show nothing between a thread's waking and its next turn, so that time was taken to
// be part of its wait. As much of it as is not yet written is taken back.
static void add_queueing(struct ledger *ledger, const struct wait *wait)
{
    int64_t ns = ledger->unplaced_queue_ns;
    ledger->unplaced_queue_ns = 0;
    lengthen_wait(ledger, -MIN(MAX(ns - unexplained_ns(ledger), 0), ledger->unwritten_ns));
    ns = MIN(ns, unexplained_ns(ledger));
    if (ns <= 0)
        return;
    write_time(ledger, (struct wait){queueing_stack(ledger, wait), DWELL_STATE_RUNNABLE}, ns, 0);
    ledger->queue_ns += ns;
}

// Blocked time that no look saw goes to the waits on either side, by how much of each was unseen.
static void begin_wait(struct ledger *ledger, struct wait wait, int64_t doubt_ns)
{
    int64_t ns = MAX(unexplained_ns(ledger), 0);
    double earlier = (double)ledger->wait_doubt_ns / (double)(ledger->wait_doubt_ns + doubt_ns + 1);
    int64_t earlier_ns = (int64_t)(earlier * (double)ns);
    lengthen_wait(ledger, earlier_ns);
    write_wait(ledger);
    ledger->wait = wait;
    ledger->wait_began_ns = ledger->seen_ns;
    ledger->unwritten_looks = 1;
    lengthen_wait(ledger, ns - earlier_ns);
}

void ledger_still_blocked(struct ledger *ledger, int64_t now_ns)
{
    // The flight recorder may be asked for the latest moments at any time.
    int64_t piece_ns =
        ledger->session->history ? 0 : (now_ns - ledger->wait_began_ns) / PIECES_PER_AGE;
    if (ledger->unwritten_ns >= MIN(MAX(piece_ns, SHORTEST_PIECE_NS), LONGEST_PIECE_NS))
        write_wait(ledger);
    lengthen_wait(ledger, now_ns - ledger->seen_ns);
    ledger->unwritten_looks++;
    ledger->seen_ns = now_ns;
}

void ledger_update(struct ledger *ledger, int64_t now_ns, struct thread_clocks clocks,
                   const struct wait *wait)
{
    // The signal sampler's ticks may come very late on a busy machine, but bring all that is due.
    bool samples_are_prompt = session_uses_perf(ledger->session);
    if (samples_are_prompt)
        write_unsampled(ledger, period_ns(ledger) + LONGEST_TICK_NS,
                        misses_kernel(ledger->session));

    int64_t gap_ns = now_ns - ledger->seen_ns;
    int64_t run_ns = MAX(clocks.run_ns - ledger->clocks.run_ns, 0);
    int64_t queue_ns = MAX(clocks.queue_ns - ledger->clocks.queue_ns, 0);
    bool is_first_look = ledger->seen_ns == ledger->born_ns;
    if (is_first_look && run_ns + queue_ns > gap_ns) { // it is older than the recording
        run_ns = activity(ledger)->sampled_ns;
        queue_ns = 0;
    }
    ledger->seen_ns = now_ns;
    ledger->clocks = clocks;
    ledger->run_ns += run_ns;
    ledger->unplaced_queue_ns += queue_ns;
    if (samples_are_prompt || wait || ledger->is_blocked ||
        ledger->sampled_ns != activity(ledger)->sampled_ns)
        add_queueing(ledger, wait);

    if (ledger->is_blocked)
        ledger->wait_doubt_ns = gap_ns;
    if (wait)
        begin_wait(ledger, *wait, gap_ns);
    else
        write_wait(ledger);
    ledger->is_blocked = wait;
    ledger->sampled_ns = activity(ledger)->sampled_ns;
}

void ledger_close(struct ledger *ledger, int64_t end_ns)
{
    if (ledger->is_blocked)
        ledger->wait_doubt_ns = INT64_MAX;
    ledger->seen_ns = end_ns;
    write_unsampled(ledger, period_ns(ledger), misses_kernel(ledger->session));
    write_unsampled(ledger, 0, false);
    add_queueing(ledger, NULL);
    lengthen_wait(ledger,
                  MAX(MIN(unexplained_ns(ledger), ledger->wait_doubt_ns), -ledger->unwritten_ns));
    write_wait(ledger);
    int64_t rest_ns = unexplained_ns(ledger);
    if (rest_ns > 0)
        write_time(ledger,
                   (struct wait){placeholder(ledger, DWELL_ROLE_UNSEEN), DWELL_STATE_UNKNOWN},
                   rest_ns, 0);
}
