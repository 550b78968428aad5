// Makes 1,000 calls, does what its argument names, and makes 100 more if it is still there.
#define _GNU_SOURCE
#include "spin.h"

#include <dwell.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *self;

NOINLINE void leaf(void)
{
    __asm__ volatile("");
}

NOINLINE void call_leaf(int times)
{
    while (times-- > 0)
        leaf();
}

NOINLINE void busy(void)
{
    SPIN_MS(300);
}

NOINLINE __attribute__((destructor)) void last_of_all(void)
{
    __asm__ volatile("");
}

NOINLINE void *work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    call_leaf(10);
    busy();
    return NULL;
}

NOINLINE void *be_brief(void *unused)
{
    call_leaf(1);
    return unused;
}

static void run_thread(void *(*start)(void *), const char *name)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, start, (void *)name) != 0)
        exit(1);
    pthread_join(thread, NULL);
}

static void threads(void)
{
    run_thread(work, "left");
    run_thread(work, "right");
}

static void crowd(void)
{
    for (int i = 0; i < 3000; i++)
        run_thread(be_brief, "");
}

// Every low descriptor becomes the program's own file, which must stay empty.
static void daemonise(void)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        close(descriptor);
    int own = open("own", O_WRONLY | O_CREAT, 0644);
    for (int descriptor = 1; descriptor < 1000; descriptor++)
        dup2(own, descriptor);
    if (own != 0 || chdir("/") != 0)
        exit(1);
    busy();
}

static void be_killed(void)
{
    busy();
    busy();
    raise(SIGKILL);
}

static void quit(void)
{
    _exit(7);
}

static void replace(void)
{
    if (chdir("/") == 0)
        execl(self, self, "nothing", (char *)NULL);
}

static void fail_to_replace(void)
{
    execlp("./no such program", "none", (char *)NULL);
    if (errno != ENOENT)
        exit(1);
}

// The child starts its program only once its parent is gone.
static void orphan(void)
{
    int parent_lives[2];
    char nothing;
    if (pipe(parent_lives) == 0 && fork() == 0) {
        close(parent_lives[1]);
        if (read(parent_lives[0], &nothing, 1) == 0)
            execv(self, (char *[]){self, (char *)"nothing", NULL});
    }
}

static void fork_busy(void)
{
    if (fork() == 0) {
        busy();
        _exit(0);
    }
    wait(NULL);
}

static void phase(void)
{
    SPIN_MS(300);
    dwell_start();
    call_leaf(5);
    busy();
    dwell_stop();
}

static void hold(void)
{
    printf("%d\n", getpid());
    fflush(stdout);
    pause();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } deeds[] = {{"threads", threads}, {"crowd", crowd},    {"daemon", daemonise},
                 {"kill", be_killed},  {"quit", quit},      {"exec", replace},
                 {"orphan", orphan},   {"fork", fork_busy}, {"failed-exec", fail_to_replace},
                 {"busy", busy},       {"hold", hold},      {"phase", phase}};
    self = argv[0];
    call_leaf(1000);
    for (size_t i = 0; i < sizeof deeds / sizeof *deeds; i++)
        if (argc > 1 && strcmp(argv[1], deeds[i].name) == 0)
            deeds[i].run();
    call_leaf(100);
    return 0;
}
