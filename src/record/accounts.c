#include "record/accounts.h"

#include "base/units.h"
#include "record/uncounted.h"

#include <math.h>

enum { LONGEST_KERNEL_TICK_NS = 10000000 };

static int64_t to_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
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

static void settle_time(struct session *session, const struct rusage *usage)
{
    int64_t system_ns = to_ns(usage->ru_stime), cpu_ns = to_ns(usage->ru_utime) + system_ns;
    int64_t unseen_ns = cpu_ns - session->sampled_cpu_ns - session->lost_cpu_ns;
    capture_write_tally(session->writer, DWELL_TALLY_CPU_NS, cpu_ns);
    if (!session->options->samples_kernel)
        capture_write_tally(session->writer, DWELL_TALLY_KERNEL_NS,
                            estimate_kernel_ns(unseen_ns, system_ns));
}

void accounts_settle(struct session *session, const struct rusage *usage)
{
    settle_time(session, usage);
    uncounted_note_programs(session);
}
