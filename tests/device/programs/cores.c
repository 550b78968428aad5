// lint: --target=armv7a-none-eabi -ffreestanding -Iexamples/firmware -Iexamples/smp/board
// lint: -Iexamples/smp -Ibuild/lint/share/dwell/ports/cortex-a9
// Each core works in a function of its own, and they pass a baton round.
#include "firmware.h"

#include <stdatomic.h>

enum { LAPS = 5, CALLS = 20000 };

static atomic_uint passes;

APART static void shared(void)
{
    __asm__ volatile("");
}

#define DEFINE_WORK(cpu)                               \
    APART static void work##cpu(void)                  \
    {                                                  \
        for (unsigned lap = 0; lap < LAPS; lap++) {    \
            while (passes != lap * DWELL_CPUS + (cpu)) \
                __asm__ volatile("wfi");               \
            SPIN(100000);                              \
            DWELL_MARK_VALUE("baton", passes);         \
            passes++;                                  \
        }                                              \
        for (int call = 0; call < CALLS; call++)       \
            shared();                                  \
        while (samples_of(cpu) < 50)                   \
            SPIN(100000);                              \
    }

static uint32_t samples_of(unsigned cpu)
{
    struct dwell_status status;
    dwell_status(cpu, &status);
    return status.samples;
}

DEFINE_WORK(0)
DEFINE_WORK(1)
DEFINE_WORK(2)
DEFINE_WORK(3)

static void run_on_all(void)
{
    passes = 0;
    start();
    board_run_on(1, work1);
    board_run_on(2, work2);
    board_run_on(3, work3);
    work0();
    for (unsigned cpu = 1; cpu < DWELL_CPUS; cpu++)
        board_wait_for(cpu);
}

#ifdef WORD_BITS
// Whole words, as a trace channel would deliver them.
DWELL_UNCOUNTED static void write_word(uint32_t word)
{
    static atomic_uint is_writing;
    while (atomic_exchange(&is_writing, 1)) {
    }
    board_write(&word, WORD_BITS / 8);
    is_writing = 0;
}

static struct dwell_word_port port = {write_word, WORD_BITS, .word_pause = 3, .event_pause = 10};
#endif

int main(void)
{
#ifdef WORD_BITS
    config.output = dwell_write_words;
    config.context = &port;
    config.cpus_send_at_once = true;
#endif
    run_on_all();
#ifdef RESTART
    static struct dwell_semihosting file = {.path = "second"};
    config.period *= 2;
    config.output = dwell_write_semihosting;
    config.context = &file;
    run_on_all();
    for (unsigned cpu = 0; cpu < DWELL_CPUS; cpu++) {
        struct dwell_status status;
        dwell_status(cpu, &status);
        CHECK(status.is_recording && status.period == config.period && status.last_pc);
    }
#endif
    dwell_finish();
    return 0;
}
