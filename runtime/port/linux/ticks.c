#include "runtime/port/linux/ticks.h"

#include "runtime/port/linux/phase.h"
#include "runtime/port/linux/signal_stack.h"
#include "runtime/port/linux/system.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/uio.h>
#include <time.h>

#ifndef SYS_timer_settime64
#define SYS_timer_settime64 SYS_timer_settime
#endif

// libc keeps this signal for itself, to tell threads of a change of user. So a program cannot
// block it, wait for it, or replace its handler, even when it does that to "all signals".
enum { TICK_SIGNAL = 33 };
// Firing at each of the kernel's ticks is what tells time in the kernel from the program's own.
enum { LONGEST_INTERVAL_NS = 1000000, NO_TIMER = -1, SMALLEST_PAGE = 4096 };
// The calling thread's clocks that the kernel advances at its tick.
enum { CLOCK_USER_AND_KERNEL = -4, CLOCK_USER = -3 };

typedef void signal_handler(int, siginfo_t *, void *);

// As the kernel has it: libc's sigaction refuses the signal.
struct action {
    signal_handler *handler;
    unsigned long flags;
#ifndef __riscv
    void (*restorer)(void);
#endif
    uint32_t mask[2];
};

#if defined __x86_64__ || defined __i386__
#define HAS_RESTORER 0x04000000

__attribute__((naked)) static void return_from_signal(void)
{
#ifdef __x86_64__
    __asm__("mov $15, %rax; syscall");
#else
    __asm__("mov $173, %eax; int $0x80");
#endif
}
#endif

static dwell_tick_function *_Atomic tick_function;
static int64_t period_ns, interval_ns;
static signal_handler *_Atomic libc_handler;
static pthread_key_t ending_key;
static _Atomic uint32_t missed_threads;
static DWELL_THREAD_LOCAL struct dwell_ticker *own_ticker;

static uint32_t take_periods(int64_t *credit_ns, int64_t more_ns)
{
    int64_t periods = (*credit_ns + more_ns) / period_ns;
    *credit_ns += more_ns - periods * period_ns;
    return (uint32_t)periods;
}

// The timer's clock is exact, but includes the kernel. The coarse clocks say how to split it.
static void weigh(struct dwell_ticker *ticker, int64_t intervals, struct dwell_tick *tick)
{
    int64_t user_ns = dwell_clock_ns(CLOCK_USER), all_ns = dwell_clock_ns(CLOCK_USER_AND_KERNEL);
    int64_t user = user_ns - ticker->user_ns, all = all_ns - ticker->all_ns;
    int64_t own_ns = intervals * (user < all ? interval_ns * user / all : interval_ns);
    ticker->user_ns = user_ns;
    ticker->all_ns = all_ns;
    tick->periods = take_periods(&ticker->user_credit_ns, own_ns);
    tick->kernel_periods =
        take_periods(&ticker->kernel_credit_ns, intervals * interval_ns - own_ns);
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    struct dwell_ticker *ticker = own_ticker;
    if (info->si_code != SI_TIMER) {
        if (libc_handler)
            libc_handler(signal, info, context);
    } else if (ticker) {
        struct dwell_tick tick = {context, ticker->tid, 0, 0, ticker->stack_top};
        weigh(ticker, (int64_t)info->si_overrun + 1, &tick);
        if ((tick.periods || tick.kernel_periods) && dwell_phase_is_recording())
            tick_function(&tick);
    }
}

// libc installs its handler along with its first thread. That one ignores ticks, and blocks no
// signal, which tells it from the handler of another copy of the runtime.
static bool take_signal(void)
{
    static const struct action ours = {
        .handler = on_signal,
        .mask = {UINT32_MAX, UINT32_MAX},
#ifdef HAS_RESTORER
        .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | HAS_RESTORER,
        .restorer = return_from_signal,
#else
        .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
#endif
    };
    struct action found = {0};
    if (dwell_syscall(SYS_rt_sigaction, TICK_SIGNAL, NULL, &found, sizeof found.mask) != 0)
        return false;
    if (found.mask[0])
        return found.handler == on_signal;
    if ((uintptr_t)found.handler > (uintptr_t)SIG_IGN)
        libc_handler = found.handler;
    return dwell_syscall(SYS_rt_sigaction, TICK_SIGNAL, &ours, NULL, sizeof ours.mask) == 0;
}

// Unlike setitimer's, these timers and their pending signals do not outlive an exec.
static void arm(struct dwell_ticker *ticker)
{
    ticker->tid = (uint32_t)dwell_syscall(SYS_gettid);
    ticker->user_ns = dwell_clock_ns(CLOCK_USER);
    ticker->all_ns = dwell_clock_ns(CLOCK_USER_AND_KERNEL);
    ticker->kernel_credit_ns = 0;
    ticker->user_credit_ns = period_ns / 2;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TICK_SIGNAL,
                             ._sigev_un._tid = (pid_t)ticker->tid};
    const int64_t interval_and_first[] = {0, interval_ns, 0, interval_ns / 2};
    if (take_signal() &&
        dwell_syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &ticker->timer) == 0) {
        dwell_syscall(SYS_timer_settime64, ticker->timer, 0, interval_and_first, NULL);
    } else {
        ticker->timer = NO_TIMER;
        missed_threads++;
    }
}

struct dwell_ticker *dwell_ticker_create(void)
{
    if (!tick_function)
        return NULL;
    struct dwell_ticker *ticker = dwell_signal_stack_create(sizeof *ticker);
    missed_threads += !ticker;
    return ticker;
}

void dwell_ticker_destroy(struct dwell_ticker *ticker)
{
    dwell_signal_stack_destroy(ticker, sizeof *ticker);
}

void dwell_ticker_run(struct dwell_ticker *ticker, uintptr_t stack_top)
{
    ticker->stack_top = stack_top;
    own_ticker = ticker;
    pthread_setspecific(ending_key, ticker);
    dwell_signal_stack_enter(ticker);
    arm(ticker);
}

static void end_thread(void *ending)
{
    struct dwell_ticker *ticker = ending;
    // After a fork that bypassed libc, the timer's number may be one of the program's.
    if (ticker->timer != NO_TIMER && ticker->tid == (uint32_t)dwell_syscall(SYS_gettid))
        dwell_syscall(SYS_timer_delete, ticker->timer);
    own_ticker = NULL;
    if (dwell_signal_stack_leave())
        dwell_ticker_destroy(ticker);
}

static void restart_in_child(void)
{
    missed_threads = 0;
    if (own_ticker)
        arm(own_ticker);
}

bool dwell_ticks_start(int64_t period, dwell_tick_function *on_tick)
{
    if (tick_function || !take_signal() || pthread_key_create(&ending_key, end_thread) != 0)
        return false;
    period_ns = period;
    interval_ns = period < LONGEST_INTERVAL_NS ? period : LONGEST_INTERVAL_NS;
    tick_function = on_tick;
    struct dwell_ticker *ticker = dwell_ticker_create();
    if (!ticker)
        return false;
    // The kernel puts the arguments just above the first frame.
    dwell_ticker_run(ticker, (uintptr_t)program_invocation_name);
    pthread_atfork(NULL, NULL, restart_in_child);
    return ticker->timer != NO_TIMER;
}

uint32_t dwell_ticks_missed_threads(void)
{
    return missed_threads;
}

// For sandboxes that forbid process_vm_readv. The kernel refuses a mask that it cannot read, and
// blocking more signals changes nothing here.
static size_t probe_and_read(volatile char *to, uintptr_t from, size_t size)
{
    size_t done = 0;
    for (; done < size; done++) {
        uintptr_t at = from + done, page = at & -(uintptr_t)SMALLEST_PAGE;
        if ((done == 0 || at == page) &&
            (!page || dwell_syscall(SYS_rt_sigprocmask, SIG_BLOCK, page, NULL, sizeof(uint64_t))))
            break;
        to[done] = *(const char *)at;
    }
    return done;
}

size_t dwell_tick_read(void *to, uintptr_t from, size_t size)
{
    struct iovec here = {to, size}, there = {(void *)from, size};
    long got = dwell_syscall(SYS_process_vm_readv, own_ticker->tid, &here, 1L, &there, 1L, 0L);
    return got >= 0 ? (size_t)got : probe_and_read(to, from, size);
}
