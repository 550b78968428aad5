// Forbids others to read it, and sleeps.
#include "clock.h"

#include <sys/prctl.h>

int main(void)
{
    return prctl(PR_SET_DUMPABLE, 0) || SLEEP_MS(400);
}
