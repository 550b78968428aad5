#include "record/child.h"

#include "base/path.h"
#include "base/units.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP};

// Each ends in a NUL, and an empty one follows the last. Returns false if that never comes.
static bool receive_variables(int gate)
{
    FILE *stream = fdopen(gate, "r");
    for (;;) {
        char *variable = NULL;
        size_t room = 0;
        ssize_t size = stream ? getdelim(&variable, &room, '\0', stream) : -1;
        if (size <= 1) {
            free(variable);
            return size == 1;
        }
        putenv(variable);
    }
}

static bool send_string(int gate, const char *text)
{
    size_t size = strlen(text) + 1;
    return send(gate, text, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static _Noreturn void run_when_released(int gate, char *const *command)
{
    if (receive_variables(gate)) {
        execvp(command[0], command);
        int reason = errno;
        send(gate, &reason, sizeof reason, MSG_NOSIGNAL);
    }
    _exit(127);
}

static sigset_t handled_signals(void)
{
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed_on); i++)
        sigaddset(&handled, passed_on[i]);
    return handled;
}

void child_withhold_signal(struct child *child, int number)
{
    sigset_t handled = handled_signals();
    sigdelset(&handled, number);
    signalfd(child->signals, &handled, 0);
}

struct error *child_fork(struct child *child, char *const *command)
{
    *child = (struct child){.command = command[0], .gate = -1, .signals = -1};
    sigset_t handled = handled_signals(), original_mask;
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0 ||
        (child->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK)) < 0)
        return error_failure("cannot start %s: %s", command[0], strerror(errno));
    child->gate = gate[0];
    sigprocmask(SIG_BLOCK, &handled, &original_mask);
    void (*original_on_child)(int) = signal(SIGCHLD, SIG_DFL); // if ignored, nothing can be reaped

    child->pid = fork();
    if (child->pid == 0) {
        close(gate[0]);
        signal(SIGCHLD, original_on_child);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        run_when_released(gate[1], command);
    }
    int reason = errno;
    close(gate[1]);
    if (child->pid < 0)
        return error_failure("cannot start %s: %s", command[0], strerror(reason));
    return NULL;
}

static struct error *explain_exec_failure(const char *command, int reason)
{
    AUTO_FREE char *found = path_find_command(command);
    bool is_searched = !strchr(command, '/');
    if (found && reason == ENOENT)
        return error_of_kind(ERROR_COMMAND_CANNOT_RUN,
                             "%s: cannot run it: its interpreter or dynamic loader is missing",
                             command);
    if (!found && is_searched && path_is_file(command))
        return error_of_kind(ERROR_COMMAND_NOT_FOUND,
                             "%s: command not found; for the one in this folder, write ./%s",
                             command, command);
    // A search also ends in EACCES when some folder on the PATH is closed to this user.
    if (!found && (is_searched || reason == ENOENT))
        return error_of_kind(ERROR_COMMAND_NOT_FOUND, "%s: command not found; check its %s",
                             command, is_searched ? "name and your PATH" : "path");
    return error_of_kind(ERROR_COMMAND_CANNOT_RUN, "%s: cannot run it: %s%s", command,
                         strerror(reason),
                         reason == EACCES && path_is_file(command) ? "; try chmod +x" : "");
}

struct error *child_check_command(const char *command)
{
    AUTO_FREE char *found = path_find_command(command);
    if (!found)
        return explain_exec_failure(command, access(command, F_OK) == 0 ? EACCES : ENOENT);
    return path_is_file(found) && access(found, X_OK) == 0 ? NULL
                                                           : explain_exec_failure(command, EACCES);
}

struct error *child_release(struct child *child, const string_vec *variables)
{
    vec_each (variable, variables)
        send_string(child->gate, *variable);
    int reason = 0;
    bool has_failed =
        send_string(child->gate, "") && read(child->gate, &reason, sizeof reason) == sizeof reason;
    if (has_failed)
        return explain_exec_failure(child->command, reason);
    close(child->gate);
    child->gate = -1;
    return NULL;
}

void child_deinit(struct child *child)
{
    if (child->gate >= 0) {
        close(child->gate);
        if (child->pid > 0)
            waitpid(child->pid, NULL, 0);
    }
    if (child->signals >= 0)
        close(child->signals);
}

// The terminal signals the whole group, and so the child has its own copy already. Only a hang-up
// goes to the session's leader alone.
static bool has_reached_child(const struct child *child, const struct signalfd_siginfo *signal)
{
    if (signal->ssi_code == SI_KERNEL)
        return signal->ssi_signo != SIGALRM &&
               (signal->ssi_signo != SIGHUP || getsid(0) != getpid());
    return (pid_t)signal->ssi_pid == child->pid;
}

static int64_t to_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * 1000;
}

// Returns true if the child has been suspended.
static bool check_on_child(struct child *child)
{
    int status;
    struct rusage used;
    if (wait4(child->pid, &status, WNOHANG | WUNTRACED, &used) != child->pid)
        return false;
    if (WIFSTOPPED(status))
        return WSTOPSIG(status) == SIGTSTP;
    child->has_ended = true;
    child->wait_status = status;
    child->usage =
        (struct usage){to_ns(used.ru_utime) + to_ns(used.ru_stime), to_ns(used.ru_stime)};
    return false;
}

bool child_handle_signals(struct child *child)
{
    bool is_suspended = false;
    struct signalfd_siginfo signal;
    while (!child->has_ended && read(child->signals, &signal, sizeof signal) == sizeof signal) {
        if (signal.ssi_signo == SIGCHLD)
            is_suspended = check_on_child(child);
        else if (!has_reached_child(child, &signal))
            kill(child->pid, (int)signal.ssi_signo);
    }
    return is_suspended;
}

void child_suspend_recorder(const struct child *child)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    kill(child->pid, SIGCONT); // in case the recorder alone was told to go on
}

void child_describe_ending(const struct child *child, struct run *run)
{
    int status = child->wait_status;
    run->ending = WIFSIGNALED(status) ? DWELL_ENDED_SIGNAL : DWELL_ENDED_EXIT;
    run->status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
}

int child_exit_status(const struct child *child)
{
    return WIFSIGNALED(child->wait_status) ? 128 + WTERMSIG(child->wait_status)
                                           : WEXITSTATUS(child->wait_status);
}
