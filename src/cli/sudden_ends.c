#include "cli/sudden_ends.h"

#include "base/memory.h"
#include "base/temporary.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Other threads may still be at work, so nothing else is torn down.
static _Noreturn void fail_now(const char *message)
{
    temporary_remove_all();
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(EXIT_FAILURE);
}

static void on_exhaustion(void)
{
    fail_now("dwell: out of memory\n");
}

static void end_by(int number)
{
    temporary_remove_all();
    signal(number, SIG_DFL);
    raise(number);
}

// Binaries are mapped, by libdw too, and a page past the end of a file cannot be read.
static void on_bus_error(int number, siginfo_t *cause, void *context)
{
    (void)context;
    if (cause->si_code == BUS_ADRERR)
        fail_now("dwell: a program or library was cut short while it was being read; try again "
                 "once it is built\n");
    end_by(number);
}

// The write then fails with EFBIG, which is reported like a full disk.
static void on_file_too_large(int number)
{
    (void)number;
}

// The programs that dwell starts must find each signal as dwell did. exec resets a handler, but
// would pass on SIG_IGN.
static void handle_unless_ignored(int number, struct sigaction action)
{
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void sudden_ends_prepare(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU};
    memory_on_exhaustion(on_exhaustion);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        handle_unless_ignored(fatal[i], (struct sigaction){.sa_handler = end_by});
    handle_unless_ignored(SIGXFSZ, (struct sigaction){.sa_handler = on_file_too_large});
    handle_unless_ignored(SIGBUS,
                          (struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO});
}
