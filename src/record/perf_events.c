#include "record/perf_events.h"

#include "base/units.h"
#include "record/procfs.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    READ_FORMAT_LOST = 1 << 4, // since Linux 6.0
    // The recorder may be kept waiting for a CPU this long without losing a sample.
    RING_MILLISECONDS = 50,
    LARGEST_RING = 4 << 20,
    LARGEST_RING_TOTAL = 64 << 20,
    SMALLEST_RING = 32 << 10,
    FEWEST_COPIES_IN_RING = 8,
};

// Copying costs the program time, so high rates copy less.
static uint32_t choose_stack_size(const struct record_options *options)
{
    int64_t size = options->stack_size;
    if (!size) {
        size = RECORD_LARGEST_PERF_STACK;
        while (size > 16384 && size * options->rate_hz > RECORD_LARGEST_PERF_STACK * INT64_C(1000))
            size /= 2;
    }
    return (uint32_t)MIN((size + 7) / 8 * 8, RECORD_LARGEST_PERF_STACK);
}

static size_t choose_ring_size(int64_t bytes_per_second, long cpu_count)
{
    size_t size = 2 * (size_t)RECORD_LARGEST_PERF_STACK;
    while (size < LARGEST_RING && 2 * size * (size_t)cpu_count <= LARGEST_RING_TOTAL &&
           (size < (1 << 20) || (int64_t)size < bytes_per_second * RING_MILLISECONDS / 1000))
        size *= 2;
    return size;
}

static struct perf_event_attr describe_event(const struct session *session)
{
    uint32_t stack_size = session_run(session)->stack_bytes;
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = (uint64_t)(NS_PER_SECOND / session->options->rate_hz),
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = session->unwinder.machine->perf_mask,
        .sample_stack_user = MIN(stack_size, RECORD_LARGEST_PERF_STACK - 8),
        .read_format = READ_FORMAT_LOST,
        .exclude_kernel = !session->options->samples_kernel,
        .exclude_hv = true,
        .disabled = true,
        .enable_on_exec = true,
        .inherit = true,
        .task = true,
        .comm = true,
        .comm_exec = true,
        .mmap = true,
        .mmap2 = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .watermark = true,
    };
}

static int open_event(struct perf_event_attr *attributes, pid_t pid, int cpu)
{
    long descriptor = syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0 && errno == EINVAL && attributes->read_format) {
        attributes->read_format = 0;
        descriptor = syscall(SYS_perf_event_open, attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    }
    return (int)descriptor;
}

static struct error *explain_refusal(const struct session *session, int reason)
{
    long paranoia = procfs_number("/proc/sys/kernel/perf_event_paranoid", 0);
    long allowed = session->options->samples_kernel ? 1 : 2;
    if (paranoia > allowed && geteuid() != 0)
        return error_failure("the kernel refuses perf events%s; allow them with: "
                             "sudo sysctl kernel.perf_event_paranoid=%ld",
                             session->options->samples_kernel ? " in the kernel" : "", allowed);
    return error_failure("the kernel refuses perf events (%s); in a container, allow "
                         "perf_event_open or add the PERFMON capability",
                         strerror(reason));
}

// Returns 0 or an errno.
static int map_rings(struct perf_events *events, size_t size)
{
    vec_each (cpu, &events->cpus) {
        int reason = ring_map(&cpu->ring, cpu->descriptor, size);
        if (reason)
            return reason;
    }
    return 0;
}

struct error *perf_events_open(struct perf_events *events, struct session *session, pid_t pid)
{
    *events = (struct perf_events){0};
    if (!session->unwinder.machine)
        return error_failure("recording needs an x86-64 or AArch64 machine");
    struct run *run = session_run(session);
    run->sampler = builder_string(&session->builder, "perf");
    run->stack_bytes = choose_stack_size(session->options);

    long cpu_count = sysconf(_SC_NPROCESSORS_CONF);
    int reason = 0;
    // Rings count against locked memory, which the user's other recorders may be holding.
    for (size_t size = choose_ring_size(run->stack_bytes * session->options->rate_hz, cpu_count);
         size >= SMALLEST_RING; size /= 2) {
        if (!session->options->stack_size)
            run->stack_bytes = MIN(run->stack_bytes, (uint32_t)size / FEWEST_COPIES_IN_RING);
        else if (size / 2 < run->stack_bytes)
            break;
        struct perf_event_attr attributes = describe_event(session);
        attributes.wakeup_watermark = (uint32_t)size / 8;
        for (int number = 0; number < cpu_count; number++) {
            int descriptor = open_event(&attributes, pid, number);
            if (descriptor >= 0)
                vec_push(&events->cpus, (struct perf_cpu){number, descriptor, {0}});
            else if (errno != ENODEV || (number + 1 == cpu_count && events->cpus.count == 0))
                return explain_refusal(session, errno);
        }
        events->counts_lost = attributes.read_format != 0;
        reason = map_rings(events, size);
        if (!reason)
            return NULL;
        perf_events_close(events);
    }
    return error_failure("the kernel refuses a buffer for perf events (%s); raise `ulimit -l`, "
                         "or let your other recordings end",
                         strerror(reason));
}

void perf_events_close(struct perf_events *events)
{
    vec_each (cpu, &events->cpus) {
        ring_unmap(&cpu->ring);
        close(cpu->descriptor);
    }
    vec_deinit(&events->cpus);
}

int64_t perf_events_lost(const struct perf_events *events)
{
    int64_t total = 0;
    vec_each (cpu, &events->cpus) {
        struct {
            int64_t count, lost;
        } reading;
        if (read(cpu->descriptor, &reading, sizeof reading) == sizeof reading)
            total += reading.lost;
    }
    return total;
}
