// Computes in a coroutine whose stack has no room for a signal's frame, first on the main thread
// and then on one with the smallest stack allowed. Link it with -z now: the loader needs room too.
#include "spin.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { TINY = 1024 };

NOINLINE static void cramped(void)
{
    SPIN_MS(150);
}

static void *run_coroutine(void *unused)
{
    size_t page = (size_t)getpagesize();
    char *guard = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + page, page, PROT_READ | PROT_WRITE);
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = guard + page, .ss_size = TINY};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, cramped, 0);
    swapcontext(&caller, &coroutine);
    return unused;
}

int main(void)
{
    run_coroutine(NULL);
    pthread_attr_t smallest;
    pthread_attr_init(&smallest);
    pthread_attr_setstacksize(&smallest, (size_t)PTHREAD_STACK_MIN);
    pthread_t thread;
    if (pthread_create(&thread, &smallest, run_coroutine, NULL) != 0)
        return 1;
    pthread_join(thread, NULL);
    puts("done");
}
