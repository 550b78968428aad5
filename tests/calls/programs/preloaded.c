// A user's own preloaded library.
#include <unistd.h>

pid_t getppid(void)
{
    return 424242;
}
