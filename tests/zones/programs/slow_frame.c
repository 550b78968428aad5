// Three frames, of which the second loads something. Another thread works all the while.
#include "spin.h"

#include <dwell.h>
#include <pthread.h>

NOINLINE static void shared(int ms)
{
    SPIN_MS(ms);
}

NOINLINE static void load(void)
{
    DWELL_ZONE("load");
    shared(150);
}

NOINLINE static void draw(void)
{
    DWELL_ZONE("draw");
    shared(50);
}

NOINLINE static void *elsewhere(void *unused)
{
    SPIN_MS(200);
    return unused;
}

int main(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, elsewhere, NULL) != 0)
        return 1;
    for (int frame = 1; frame <= 3; frame++) {
        DWELL_FRAME();
        if (frame == 2)
            load();
        draw();
    }
    DWELL_FRAME();
    return pthread_join(thread, NULL);
}
