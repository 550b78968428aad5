// lint: --target=riscv32-unknown-elf -ffreestanding -Iexamples/firmware
// lint: -Ibuild/lint/share/dwell/ports/riscv
#include "profile.h"

#include "board.h"

DWELL_UNCOUNTED static void write_to_uart(const void *bytes, size_t size, void *context)
{
    (void)context;
    board_write(bytes, size);
}

enum dwell_result board_start_profile(struct dwell_config *config)
{
    config->clock = config->clock ? config->clock : dwell_mtime_clock;
    config->clock_hz = BOARD_CLOCK_HZ;
    config->set_timer = dwell_machine_timer;
    if (!config->output && config->mode == DWELL_STREAM)
        config->output = write_to_uart;
    board_on_timer(dwell_machine_timer_tick);
    enum dwell_result result = dwell_init(config);
    for (unsigned cpu = 1; cpu < DWELL_CPUS; cpu++)
        board_run_on(cpu, dwell_join);
    return result;
}
