// A loop of frames, all inside one zone. The argument picks what happens in it.
#include "spin.h"

#include <dwell.h>
#include <string.h>
#include <unistd.h>

#define FRAMES(count, name, microseconds) \
    for (int i = 0; i < (count); i++) {   \
        DWELL_BEGIN(name);                \
        usleep(microseconds);             \
        DWELL_END();                      \
        DWELL_FRAME();                    \
    }

NOINLINE static void culprit(void)
{
    DWELL_ZONE("stall");
    SPIN_MS(60);
    usleep(1000000);
}

NOINLINE static void aftermath(void)
{
    SPIN_MS(60);
}

static void hitch(void)
{
    FRAMES(5, "ancient", 10000)
    FRAMES(100, "filler", 40000)
    FRAMES(5, "before", 10000)
    culprit();
    DWELL_FRAME();
    aftermath();
    FRAMES(5, "after", 10000)
}

static void snapshots(void)
{
    FRAMES(3, "first", 1000)
    dwell_snapshot();
    FRAMES(4, "second", 1000)
    dwell_snapshot();
    FRAMES(5, "third", 1000)
}

static void flood(void)
{
    for (int burst = 0; burst < 20; burst++) {
        for (int i = 0; i < 25000; i++) {
            DWELL_ZONE("tiny");
        }
        usleep(30000);
    }
    FRAMES(3, "last", 1000)
}

int main(int count, char **arguments)
{
    const char *what = arguments[count - 1];
    DWELL_ZONE("everything");
    DWELL_FRAME();
    if (strcmp(what, "hitch") == 0)
        hitch();
    if (strcmp(what, "snapshots") == 0)
        snapshots();
    if (strcmp(what, "flood") == 0)
        flood();
    if (strcmp(what, "storm") == 0)
        FRAMES(1500, "slow", 2000)
}
