// Keeps its parent, the recorder, from running while it works.
#include "spin.h"

#include <signal.h>
#include <unistd.h>

int main(void)
{
    kill(getppid(), SIGSTOP);
    SPIN_MS(500);
    kill(getppid(), SIGCONT);
}
