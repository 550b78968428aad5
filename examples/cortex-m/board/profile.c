// lint: --target=thumbv7m-none-eabi -ffreestanding -Iexamples/firmware
// lint: -Ibuild/lint/share/dwell/ports/cortex-m
#include "profile.h"

#include "board.h"

DWELL_TIMER_HANDLER(SysTick_Handler, dwell_no_handler)

DWELL_UNCOUNTED static void write_to_uart(const void *bytes, size_t size, void *context)
{
    (void)context;
    board_write(bytes, size);
}

enum dwell_result board_start_profile(struct dwell_config *config)
{
    config->clock = config->clock ? config->clock : board_clock;
    config->clock_hz = BOARD_CLOCK_HZ;
    config->set_timer = dwell_systick_timer;
    if (!config->output && config->mode == DWELL_STREAM)
        config->output = write_to_uart;
    return dwell_init(config);
}
