// Works, then keeps the kernel busy for twice as long.
#include "spin.h"

#include <fcntl.h>
#include <unistd.h>

int main(void)
{
    static char buffer[1 << 20];
    SPIN_MS(200);
    int zeros = open("/dev/zero", O_RDONLY);
    while (clock() < CLOCKS_PER_SEC * 6 / 10)
        if (read(zeros, buffer, sizeof buffer) < 0)
            return 1;
}
