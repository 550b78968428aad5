// stopwatch FILE COMMAND...: runs the command, and writes what it used to FILE as JSON.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long to_ns(struct timeval time)
{
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

static int fail(const char *what)
{
    perror(what);
    return 127;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    long long started = now_ns();
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        _exit(fail(argv[2]));
    }
    int status;
    struct rusage used;
    if (child < 0 || wait4(child, &status, 0, &used) < 0)
        return fail(argv[2]);
    long long ended = now_ns();

    FILE *out = fopen(argv[1], "w");
    if (!out)
        return fail(argv[1]);
    fprintf(out, "{\"wallNs\": %lld, \"cpuNs\": %lld, \"peakBytes\": %lld, \"endedAtNs\": %lld}\n",
            ended - started, to_ns(used.ru_utime) + to_ns(used.ru_stime), used.ru_maxrss * 1024LL,
            ended);
    if (fclose(out) != 0)
        return fail(argv[1]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
