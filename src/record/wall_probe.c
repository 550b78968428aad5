#include "record/wall_probe.h"

#include "base/units.h"
#include "record/wall_states.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/uio.h>

// Most stacks fit in the first copy. One that is cut off is copied again, at greater length.
enum { FIRST_COPY = 16 << 10, LARGEST_COPY = 16 << 20, COPY_GROWTH = 4 };
#define RESCAN_INTERVAL_NS (100 * NS_PER_MS)

struct blocked_thread {
    struct system_call call;
    uint64_t sp, pc;
};

void probe_deinit(struct probe *probe)
{
    vec_deinit(&probe->text);
    vec_deinit(&probe->stack);
}

static char *read_file(struct probe *probe, struct task task, const char *name)
{
    bool is_read = procfs_read(&probe->text, "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", task.pid,
                               task.tid, name);
    return is_read ? text_string(&probe->text) : NULL;
}

bool probe_clocks(struct probe *probe, struct task task, struct thread_clocks *clocks)
{
    char *at = read_file(probe, task, "schedstat");
    if (!at)
        return false;
    clocks->run_ns = strtoll(at, &at, 10);
    clocks->queue_ns = strtoll(at, &at, 10);
    clocks->turns = strtoll(at, &at, 10);
    return true;
}

// The letter that `ps` shows. X stands for a thread that is gone.
static char read_state_letter(struct probe *probe, struct task task)
{
    const char *stat = read_file(probe, task, "stat");
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    if (!name_end || !name_end[1])
        return 'X';
    return name_end[2];
}

// "NUMBER ARGUMENT... SP PC", with no arguments outside a system call.
static struct blocked_thread parse_blocked_thread(char *at)
{
    struct blocked_thread thread = {.call.number = strtol(at, &at, 10)};
    for (size_t i = 0; thread.call.number >= 0 && i < COUNT_OF(thread.call.arguments); i++)
        thread.call.arguments[i] = strtoull(at, &at, 16);
    thread.sp = strtoull(at, &at, 16);
    thread.pc = strtoull(at, &at, 16);
    return thread;
}

// The registers that carry a call's arguments may hold more: vfork keeps its caller in one.
static struct registers registers_of(const struct machine *machine,
                                     const struct blocked_thread *thread)
{
    static const uint8_t x86_64_arguments[] = {5, 4, 1, 10, 8, 9};
    struct registers registers = {.pc = thread->pc};
    registers_set(&registers, machine->stack_pointer, thread->sp);
    for (unsigned i = 0; thread->call.number >= 0 && i < COUNT_OF(x86_64_arguments); i++)
        registers_set(&registers, machine->elf_machine == EM_X86_64 ? x86_64_arguments[i] : i,
                      thread->call.arguments[i]);
    return registers;
}

static void note_refusal(struct session *session)
{
    builder_note(&session->builder,
                 "Record as root, or with CAP_SYS_PTRACE in a container; to attach as a user, "
                 "kernel.yama.ptrace_scope must be 0.",
                 "The kernel does not let dwell read some blocked threads, as with a program that "
                 "is set-user-ID or not dumpable, so their waits have no stacks.");
}

// The copy ends early where the stack does.
static struct bytes copy_stack(struct probe *probe, uint32_t tid, uint64_t sp, size_t size)
{
    vec_reserve(&probe->stack, size);
    struct iovec ours = {probe->stack.items, size};
    struct iovec theirs = {(void *)(uintptr_t)sp, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t copied = process_vm_readv((pid_t)tid, &ours, 1, &theirs, 1, 0);
    if (copied < 0 && (errno == EPERM || errno == ENOSYS))
        note_refusal(probe->processes->session);
    return (struct bytes){probe->stack.items, (size_t)MAX(copied, 0)};
}

static bool stack_ends_in(struct session *session, enum dwell_role role)
{
    return vec_last(&session->locations) == builder_placeholder(&session->builder, role);
}

static void unwind_thread(struct probe *probe, const struct image *image, uint32_t tid,
                          const struct blocked_thread *thread)
{
    struct session *session = probe->processes->session;
    struct snapshot snapshot = {.space = &image->space,
                                .time_ns = session_now_ns(),
                                .registers = registers_of(session->unwinder.machine, thread),
                                .stack.start = thread->sp};
    for (size_t size = FIRST_COPY; size <= LARGEST_COPY; size *= COPY_GROWTH) {
        snapshot.stack.bytes = copy_stack(probe, tid, thread->sp, size);
        session->locations.count = 0;
        unwind(&session->unwinder, &snapshot, &session->locations);
        if (snapshot.stack.bytes.size < size || !stack_ends_in(session, DWELL_ROLE_CUT_OFF))
            break;
    }
}

// A stack may stand for a long wait, so a broken one is worth a second try: its code may have
// been mapped a moment ago, or before the sampler knew of it.
static void find_stack(struct probe *probe, struct image *image, uint32_t tid,
                       const struct blocked_thread *thread)
{
    unwind_thread(probe, image, tid, thread);
    int64_t now_ns = session_now_ns();
    if (!stack_ends_in(probe->processes->session, DWELL_ROLE_NO_RULES) ||
        (address_space_find(&image->space, thread->pc, now_ns) &&
         now_ns - probe->rescanned_ns < RESCAN_INTERVAL_NS))
        return;
    probe->rescanned_ns = now_ns;
    processes_rescan(probe->processes, image, now_ns);
    unwind_thread(probe, image, tid, thread);
}

// The file is also closed to us once a thread has begun to exit, and has given up its memory.
static enum finding probe_unreadable(struct probe *probe, struct task task, struct wait *wait)
{
    struct session *session = probe->processes->session;
    char letter = read_state_letter(probe, task);
    if (letter == 'Z' || letter == 'X')
        return FOUND_DEAD;
    const char *pages = read_file(probe, task, "statm");
    if (letter == 'R' || !pages || pages[0] == '0' || read_file(probe, task, "syscall"))
        return FOUND_RUNNING;
    if (letter != 'D') // as it is within exec, which closes the file for a moment
        note_refusal(session);
    session->locations.count = 0;
    vec_push(&session->locations, builder_placeholder(&session->builder, DWELL_ROLE_UNSEEN));
    *wait = (struct wait){session_write_stack(session), DWELL_STATE_UNKNOWN};
    return FOUND_BLOCKED;
}

enum finding probe_wait(struct probe *probe, struct image *image, uint32_t tid,
                        struct thread_clocks clocks, struct wait *wait)
{
    struct session *session = probe->processes->session;
    struct task task = {image->pid, tid};
    char *text = read_file(probe, task, "syscall");
    if (!text)
        return probe_unreadable(probe, task, wait);
    if (string_starts_with(text, "running"))
        return FOUND_RUNNING;
    struct blocked_thread thread = parse_blocked_thread(text);
    char letter = read_state_letter(probe, task);
    if (!thread.sp)
        return letter == 'Z' || letter == 'X' ? FOUND_DEAD : FOUND_RUNNING;

    find_stack(probe, image, tid, &thread);
    struct thread_clocks after;
    if (!probe_clocks(probe, task, &after) || after.turns != clocks.turns)
        return FOUND_RUNNING;
    if (letter == 'T' || letter == 't')
        wait->state = DWELL_STATE_STOPPED;
    else if (thread.sp <= UINT32_MAX) // a 32-bit program numbers its calls differently
        wait->state = DWELL_STATE_OTHER;
    else
        wait->state = state_of_system_call(session, &thread.call);
    wait->stack = session_write_stack(session);
    return FOUND_BLOCKED;
}
