// lint: --target=thumbv7m-none-eabi -ffreestanding -Iexamples/cortex-m/board
// lint: -Ibuild/lint/share/dwell/ports/cortex-m -Itests/device/programs -Iexamples/firmware
// Times many of each event on a Cortex-M3, and then their sending to an output that does nothing.
// Under -icount, time is
// a count of instructions.
#define BUFFER_SIZE 0x40000
#include "firmware.h"

enum { TIMES = 10000 };

#define MEASURE(name, work)                             \
    do {                                                \
        uint32_t began = board_clock();                 \
        for (volatile uint32_t i = 0; i < TIMES; i++) { \
            work;                                       \
        }                                               \
        print_number(name, board_clock() - began);      \
    } while (0)

DWELL_UNCOUNTED static void discard(const void *bytes, size_t size, void *context)
{
    (void)bytes, (void)size, (void)context;
}

APART static void counted(void)
{
}

APART DWELL_UNCOUNTED static void uncounted(void)
{
}

static uint32_t ticks;

DWELL_UNCOUNTED static uint32_t punctual_clock(void)
{
    return ticks;
}

// Within 8 KB of each other, like the samples of a busy loop and its callees.
__attribute__((always_inline)) DWELL_UNCOUNTED static inline uintptr_t some_pc(uint32_t i)
{
    return 0x1000 + (i * 0x9e3779b1 >> 19);
}

int main(void)
{
    config.output = discard;
    config.only_flush_sends = true;
    config.clock = board_clock;
    config.clock_hz = BOARD_CLOCK_HZ;
    CHECK(dwell_init(&config) == DWELL_OK);
    MEASURE("loop", (void)0);
    MEASURE("plain", uncounted());
    MEASURE("call", counted());
    MEASURE("zone", DWELL_ZONE("zone"));
    uint32_t sending_began = board_clock();
    dwell_finish();
    print_number("sending", board_clock() - sending_began);

    config.clock = punctual_clock;
    CHECK(dwell_init(&config) == DWELL_OK);
    MEASURE("tick", ticks += config.period; __asm__ volatile("" ::"r"(some_pc(i))));
    MEASURE("sample", ticks += config.period; dwell_sample(some_pc(i)));
    struct dwell_status status;
    dwell_status(0, &status);
    CHECK(status.samples == TIMES && !status.drops);
    return 0;
}
