// The outputs that come with the runtime.
#include "format/words.h"
#include "runtime/device/state.h"

void dwell_write_semihosting(const void *bytes, size_t size, void *semihosting)
{
    enum { OPEN = 1, WRITE = 5, AS_BINARY = 5 };
    struct dwell_semihosting *file = semihosting;
    if (!file->handle_) {
        uintptr_t length = 0;
        while (((const volatile char *)file->path)[length]) // or the compiler would call strlen
            length++;
        uintptr_t arguments[] = {(uintptr_t)file->path, AS_BINARY, length};
        file->handle_ = dwell_port_semihost(OPEN, arguments) + 1; // it fails with -1
    }
    uintptr_t arguments[] = {file->handle_ - 1, (uintptr_t)bytes, size};
    if (file->handle_)
        dwell_port_semihost(WRITE, arguments);
}

static void dwell_pause(uint32_t ticks)
{
    if (ticks)
        for (uint32_t since = dwell_device.config.clock();
             dwell_device.config.clock() - since < ticks;) {
        }
}

void dwell_write_words(const void *bytes, size_t size, void *word_port)
{
    const struct dwell_word_port *port = word_port;
    const uint8_t *at = bytes, *end = at + size;
    unsigned cpu = at[DWELL_HEADER_STREAM_AT];
    while (at < end) {
        port->write(dwell_next_word(&at, end, cpu, port->bits / 8));
        dwell_pause(port->word_pause);
    }
    dwell_pause(port->event_pause);
}
