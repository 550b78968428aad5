// lint: -Ibuild/lint/share/dwell/ports/blank
// Steps 1 to 3 of the blank port's guide, on the host. Its clock and its timer are make-believe.
#include "dwell.h"

#include <stdio.h>

static uint32_t ticks;

DWELL_UNCOUNTED static uint32_t read_clock(void)
{
    return ticks;
}

DWELL_UNCOUNTED static void write_out(const void *bytes, size_t size, void *file)
{
    fwrite(bytes, 1, size, file);
}

DWELL_UNCOUNTED __attribute__((noinline)) static void pass_time(int periods)
{
    while (periods--) {
        ticks += 10;
        dwell_sample((uintptr_t)__builtin_return_address(0) - 1);
    }
}

__attribute__((noinline)) static void three_parts(void)
{
    DWELL_ZONE("long");
    pass_time(3);
}

__attribute__((noinline)) static void one_part(void)
{
    pass_time(1);
}

int main(void)
{
    static char buffer[DWELL_LEAST_BUFFER + 8];
    struct dwell_config config = {.buffer = buffer,
                                  .size = sizeof buffer,
                                  .clock = read_clock,
                                  .clock_hz = 10000,
                                  .period = 10,
                                  .output = write_out,
                                  .context = stdout};
    if (dwell_init(&config) != DWELL_OK)
        return 1;
    for (int round = 0; round < 200; round++) {
        three_parts();
        one_part();
    }
    dwell_finish();
    return 0;
}
