// lint: --target=armv7a-none-eabi -ffreestanding -Iexamples/firmware
// lint: -Ibuild/lint/share/dwell/ports/cortex-a9
#include "profile.h"

#include "board.h"

DWELL_UNCOUNTED static struct board_context *take_sample(struct board_context *interrupted)
{
    dwell_private_timer_tick(interrupted->pc);
    return interrupted;
}

DWELL_UNCOUNTED static void write_to_uart(const void *bytes, size_t size, void *context)
{
    (void)context;
    board_write(bytes, size);
}

DWELL_UNCOUNTED static void join(void)
{
    board_attach(BOARD_IRQ_TIMER, BOARD_URGENT, take_sample);
    dwell_join();
}

enum dwell_result board_start_profile(struct dwell_config *config)
{
    config->clock = config->clock ? config->clock : dwell_global_clock;
    config->clock_hz = BOARD_CLOCK_HZ;
    config->set_timer = dwell_private_timer;
    if (!config->output && config->mode == DWELL_STREAM)
        config->output = write_to_uart;
    enum dwell_result result = dwell_init(config);
    join();
    for (unsigned cpu = 1; cpu < DWELL_CPUS; cpu++)
        board_run_on(cpu, join);
    return result;
}
