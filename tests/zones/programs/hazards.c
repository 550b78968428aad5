// hazards DEED: zones around the things that could upset their nesting, or the program.
#include <dlfcn.h>
#include <dwell.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void zone(void)
{
    DWELL_ZONE("zone");
}

static void pause_inside(void)
{
    DWELL_BEGIN("before");
    dwell_stop();
    DWELL_END();
    DWELL_BEGIN("paused");
    zone();
    dwell_start();
    DWELL_BEGIN("resumed");
    DWELL_END();
    DWELL_END();
    DWELL_MARK("after");
}

static void fork_inside(void)
{
    DWELL_ZONE("forking");
    zone();
    if (fork() == 0) {
        zone();
        DWELL_MARK("child");
    } else {
        wait(NULL);
        DWELL_MARK("parent");
    }
}

static void unload(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen("./plugin.so", RTLD_NOW);
        ((void (*)(void))dlsym(library, "plug"))();
        dlclose(library);
    }
}

static void print_status(const char *key)
{
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            fputs(line + strlen(key), stdout);
    fclose(status);
}

static void *run_thread(void *unused)
{
    zone();
    return unused;
}

static void churn(void)
{
    for (int i = 0; i < 500; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_thread, NULL);
        pthread_join(thread, NULL);
    }
    print_status("VmSize:");
}

static volatile sig_atomic_t signals, is_jumping;
static sigjmp_buf escape;

static void on_signal(int number)
{
    (void)number;
    signals++;
    if (is_jumping)
        siglongjmp(escape, 1);
    DWELL_ZONE("handler");
}

static void set_alarms(int microseconds)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_signal}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void interrupt(void)
{
    long zones = 0;
    for (set_alarms(50); signals < 300; zones++)
        zone();
    set_alarms(0);
    printf("%ld\n", zones + signals);
}

static void jump_out(void)
{
    is_jumping = 1;
    if (!sigsetjmp(escape, 1))
        set_alarms(200);
    while (signals < 100)
        zone();
    set_alarms(0);
    DWELL_MARK("after");
}

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void tell_time(void)
{
    for (int i = 0; i < 5; i++) {
        DWELL_MARK_VALUE("clock", now_ns());
        usleep(10000);
    }
}

static void name_endlessly(void)
{
    for (int i = 0; i < 140000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        DWELL_ZONE_NAMED(name);
    }
}

// The parent is the recorder.
static void outlast_recorder(void)
{
    zone();
    kill(getppid(), SIGSTOP);
    long long start_ns = now_ns();
    for (int i = 1; i < 10000; i++)
        zone();
    printf("%lld\n", (now_ns() - start_ns) / 1000000000);
    kill(getppid(), SIGCONT);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } deeds[] = {{"pause", pause_inside}, {"fork", fork_inside},     {"unload", unload},
                 {"churn", churn},        {"interrupt", interrupt},  {"jump", jump_out},
                 {"time", tell_time},     {"names", name_endlessly}, {"outlast", outlast_recorder}};
    for (size_t i = 0; argc > 1 && i < sizeof deeds / sizeof *deeds; i++)
        if (strcmp(argv[1], deeds[i].name) == 0)
            deeds[i].run();
    return 0;
}
