// lint: --target=riscv32-unknown-elf -ffreestanding -Iexamples/firmware -Iexamples/riscv/board
// lint: -Ibuild/lint/share/dwell/ports/riscv
// A voice recorder, which streams its profile through the UART among its own log lines.
#include "audio.h"
#include "board.h"
#include "profile.h"

#define LOG(text) board_write(text "\r\n", sizeof text + 1)

enum { BLOCKS = 400, PITCH = 4 };

int main(void)
{
    static uint8_t buffer[4096];
    static struct dwell_config config = {
        .buffer = buffer, .size = sizeof buffer, .period = BOARD_CLOCK_HZ / 1000};
    static struct audio_channel channel;

    LOG("recorder: starting");
    if (board_start_profile(&config) != DWELL_OK)
        return 1;
    for (int block = 0; block < BLOCKS; block++) {
        DWELL_FRAME();
        audio_capture(&channel);
        if (audio_find_pitch(&channel) != PITCH)
            LOG("recorder: out of tune");
        audio_encode(&channel);
        dwell_flush();
    }
    dwell_finish();
    LOG("recorder: done");
    return 0;
}
