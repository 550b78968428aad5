// lint: --target=aarch64-none-elf -ffreestanding -Iexamples/firmware -Iexamples/own-port/board
// lint: -Ibuild/lint/share/dwell/ports/blank
// Work with a known answer, to check a port by: 500 calls each, and 75% and 25% of the time.
#include "board.h"
#include "profile.h"

#define SPIN(turns) for (volatile uint32_t left = (turns); left; left--)

__attribute__((noinline)) static void three_parts(uint32_t turns)
{
    DWELL_ZONE("long");
    SPIN(3 * turns);
}

__attribute__((noinline)) static void one_part(uint32_t turns)
{
    DWELL_ZONE("short");
    SPIN(turns);
}

int main(void)
{
    static uint8_t buffer[4096];
    static struct dwell_config config = {
        .buffer = buffer, .size = sizeof buffer, .period = BOARD_CLOCK_HZ / 1000};
    if (board_start_profile(&config) != DWELL_OK)
        return 1;
    for (uint32_t round = 0; round < 500; round++) {
        uint32_t turns = 20000 + 37 * round; // so as not to keep step with the timer
        three_parts(turns);
        one_part(turns);
        dwell_flush();
    }
    dwell_finish();
    return 0;
}
