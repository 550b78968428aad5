// lint: --target=aarch64-none-elf -ffreestanding -Iexamples/firmware
// lint: -Ibuild/lint/share/dwell/ports/blank
#include "profile.h"

#include "board.h"

DWELL_UNCOUNTED static void send(const void *bytes, size_t size, void *context)
{
    (void)context;
    board_write(bytes, size);
}

DWELL_UNCOUNTED static void set_timer(uint32_t period)
{
    board_set_timer(period, dwell_sample);
}

enum dwell_result board_start_profile(struct dwell_config *config)
{
    config->clock = board_clock;
    config->clock_hz = BOARD_CLOCK_HZ;
    config->set_timer = set_timer;
    if (config->mode == DWELL_STREAM && !config->output)
        config->output = send;
    return dwell_init(config);
}
