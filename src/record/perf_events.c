#include "record/perf_events.h"

#include "base/units.h"
#include "record/attachment.h"

#include <errno.h>
#include <sys/ioctl.h>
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
    MOST_TRIES_TO_ATTACH = 8,
};

static const struct {
    uint32_t type;
    uint64_t config;
} kinds[] = {
    [RECORD_EVENT_CPU] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    [RECORD_EVENT_PAGE_FAULTS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    [RECORD_EVENT_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    [RECORD_EVENT_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    [RECORD_EVENT_CACHE_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    [RECORD_EVENT_BRANCH_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

// Events other than time come in bursts.
static int64_t peak_rate_hz(const struct record_options *options)
{
    return options->event == RECORD_EVENT_CPU ? options->rate_hz : RECORD_HIGHEST_RATE;
}

// Copying costs the program time, so high rates copy less.
static uint32_t choose_stack_size(const struct record_options *options)
{
    int64_t size = options->stack_size;
    if (!size) {
        size = RECORD_LARGEST_PERF_STACK;
        while (size > 16384 &&
               size * peak_rate_hz(options) > RECORD_LARGEST_PERF_STACK * INT64_C(1000))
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
        .type = kinds[session->options->event].type,
        .config = kinds[session->options->event].config,
        .sample_period = (uint64_t)record_period(session->options),
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .sample_regs_user = session->unwinder.machine->perf_mask,
        .sample_stack_user = MIN(stack_size, RECORD_LARGEST_PERF_STACK - 8),
        .read_format = READ_FORMAT_LOST,
        .exclude_kernel = !session->options->samples_kernel,
        .exclude_hv = true,
        .disabled = true,
        .enable_on_exec = !session->options->pid,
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
    enum record_event event = session->options->event;
    if (kinds[event].type == PERF_TYPE_HARDWARE &&
        (reason == ENOENT || reason == EOPNOTSUPP || reason == ENODEV))
        return error_failure("this machine has no hardware counter for %s, as is usual in a "
                             "virtual one; leave out -e to sample CPU time, or use -e page-faults",
                             record_event_names[event]);
    if (reason == EMFILE)
        return error_failure("there are too few descriptors for a perf event on each thread and "
                             "CPU; raise `ulimit -n`");
    if (reason == ESRCH)
        return error_failure("the process ended before it could be sampled");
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

struct request {
    struct perf_event_attr attributes;
    size_t ring_size;
    pid_t pid;
    task_vec tasks;
    int ring_errno; // set if the ring was what failed
};

// The first event on a CPU gets the ring, and the others write into it. Returns 0 or an errno.
static int open_cpu(struct perf_events *events, struct request *request, int number)
{
    struct perf_cpu cpu = {number, -1, {0}};
    vec_each (task, &request->tasks) {
        int descriptor = open_event(&request->attributes, (pid_t)task->tid, number);
        // A thread may have ended by now, and a descendant may have become another user.
        if (descriptor < 0 &&
            (errno == ESRCH || (errno == EACCES && (pid_t)task->pid != request->pid)))
            continue;
        if (descriptor < 0)
            return errno;
        vec_push(&events->descriptors, descriptor);
        if (cpu.descriptor < 0) {
            cpu.descriptor = descriptor;
            request->ring_errno = ring_map(&cpu.ring, descriptor, request->ring_size);
            if (request->ring_errno)
                return request->ring_errno;
            vec_push(&events->cpus, cpu);
        } else if (ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, cpu.descriptor) != 0) {
            return errno;
        }
    }
    return cpu.descriptor < 0 ? ESRCH : 0;
}

static int open_cpus(struct perf_events *events, struct request *request)
{
    long cpu_count = sysconf(_SC_NPROCESSORS_CONF);
    request->ring_errno = 0;
    for (int number = 0; number < cpu_count; number++) {
        int reason = open_cpu(events, request, number);
        if (reason && reason != ENODEV) // that CPU is offline
            return reason;
    }
    return events->cpus.count ? 0 : ENODEV;
}

static bool has_newcomer(const struct request *request)
{
    AUTO_VEC task_vec now = {0};
    struct id_map known = {0};
    attachment_list_tasks((uint32_t)request->pid, &now);
    vec_each (task, &request->tasks)
        id_map_set(&known, task->tid, 1);
    bool is_found = false;
    vec_each (task, &now)
        is_found |= !id_map_get(&known, task->tid);
    id_map_deinit(&known);
    return is_found;
}

// A thread that starts meanwhile may or may not have inherited events. Giving it its own could
// count it twice, so the whole is tried again.
static int attach(struct perf_events *events, struct request *request, struct builder *builder)
{
    for (int tries = 0; tries < MOST_TRIES_TO_ATTACH; tries++) {
        perf_events_close(events);
        attachment_list_tasks((uint32_t)request->pid, &request->tasks);
        int reason = open_cpus(events, request);
        if (reason || !has_newcomer(request))
            return reason;
    }
    builder_note(builder, "If those live long, start the program under dwell.",
                 "Threads kept starting while dwell attached, and some may not be sampled.");
    return 0;
}

static void request_deinit(struct request *request)
{
    vec_deinit(&request->tasks);
}

struct error *perf_events_open(struct perf_events *events, struct session *session, pid_t pid)
{
    *events = (struct perf_events){0};
    if (!session->unwinder.machine)
        return error_failure("recording needs an x86-64 or AArch64 machine");
    const struct record_options *options = session->options;
    struct run *run = session_run(session);
    run->sampler = builder_string(&session->builder, "perf");
    run->stack_bytes = choose_stack_size(options);

    CLEANUP(request_deinit) struct request request = {.pid = pid};
    vec_push(&request.tasks, (struct task){(uint32_t)pid, (uint32_t)pid});
    // Rings count against locked memory, which the user's other recorders may be holding.
    for (size_t size = choose_ring_size(run->stack_bytes * peak_rate_hz(options),
                                        sysconf(_SC_NPROCESSORS_CONF));
         size >= SMALLEST_RING; size /= 2) {
        if (!options->stack_size)
            run->stack_bytes = MIN(run->stack_bytes, (uint32_t)size / FEWEST_COPIES_IN_RING);
        else if (size / 2 < run->stack_bytes)
            break;
        request.ring_size = size;
        request.attributes = describe_event(session);
        request.attributes.wakeup_watermark = (uint32_t)size / 8;
        int reason = options->pid ? attach(events, &request, &session->builder)
                                  : open_cpus(events, &request);
        if (!request.ring_errno)
            return reason ? explain_refusal(session, reason) : NULL;
        perf_events_close(events);
    }
    return error_failure("the kernel refuses a buffer for perf events (%s); raise `ulimit -l`, "
                         "or let your other recordings end",
                         strerror(request.ring_errno));
}

void perf_events_close(struct perf_events *events)
{
    vec_each (cpu, &events->cpus)
        ring_unmap(&cpu->ring);
    vec_each (descriptor, &events->descriptors)
        close(*descriptor);
    vec_deinit(&events->cpus);
    vec_deinit(&events->descriptors);
}

void perf_events_enable(const struct perf_events *events, bool is_enabled)
{
    vec_each (descriptor, &events->descriptors)
        ioctl(*descriptor, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct perf_totals perf_events_read(const struct perf_events *events)
{
    struct perf_totals totals = {0};
    vec_each (descriptor, &events->descriptors) {
        struct perf_totals one = {0};
        if (read(*descriptor, &one, sizeof one) > 0) {
            totals.events += one.events;
            totals.lost_records += one.lost_records;
        }
    }
    return totals;
}
