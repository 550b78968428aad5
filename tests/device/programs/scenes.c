// lint: --target=thumbv7m-none-eabi -ffreestanding -Iexamples/firmware -Iexamples/cortex-m/board
// lint: -Ibuild/lint/share/dwell/ports/cortex-m
// What only needs showing on one board, the Cortex-M3.
#include "firmware.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define ICSR REGISTER(0xe000ed04)
#define AIRCR REGISTER(0xe000ed0c)
#define SHPR3 REGISTER(0xe000ed20)

enum { PEND_SV = 1 << 28, SYSTEM_RESET = 0x05fa0004, FRAMES = 1000 };

APART static void work(uint32_t turns)
{
    DWELL_ZONE("work");
    SPIN(turns);
}

APART static void culprit(void)
{
    DWELL_ZONE("culprit");
    SPIN(100000);
}

static void run_frames(int slow_frame)
{
    for (int frame = 0; frame < FRAMES; frame++) {
        DWELL_FRAME();
        work(5003);
        if (frame == slow_frame)
            culprit();
    }
}

// Where a debugger stops.
APART void halt(void)
{
    board_exit(0);
}

void freezes_on_slow_frame(void)
{
    config.mode = DWELL_KEEP_LAST;
    config.slow_frame = 10 * MILLISECOND;
    start();
    run_frames(FRAMES / 2);
}

void runs_on(void)
{
    config.mode = DWELL_KEEP_LAST;
    start();
    run_frames(FRAMES - 1);
    halt();
}

void HardFault_Handler(void)
{
    dwell_finish();
    halt();
}

static void write_to_uart(const void *bytes, size_t size, void *context)
{
    (void)context;
    board_write(bytes, size);
}

void faults(void)
{
    config.mode = DWELL_KEEP_LAST;
    config.output = write_to_uart;
    start();
    run_frames(-1);
    DWELL_ZONE("doomed");
    __builtin_trap();
}

static void print_status(void)
{
    struct dwell_status status;
    dwell_status(0, &status);
    print_number("samples", status.samples);
    print_number("drops", status.drops);
}

void fills_up(void)
{
    config.mode = DWELL_STOP_WHEN_FULL;
    config.output = write_to_uart;
    start();
    run_frames(-1);
    dwell_finish();
    print_status();
}

void flushes_too_seldom(void)
{
    config.only_flush_sends = true;
    start();
    for (int round = 0; round < 4; round++) {
        DWELL_ZONE("round");
        run_frames(-1);
        dwell_flush();
    }
    dwell_finish();
    print_status();
}

static uint32_t handled;

void PendSV_Handler(void)
{
    handled++;
    DWELL_ZONE("handler");
    work(307);
}

// The timer interrupts a handler, which interrupts the output, the hooks and the zones.
static void write_and_interrupt(const void *bytes, size_t size, void *context)
{
    static uint32_t interruptions;
    if (interruptions++ < 100)
        ICSR = PEND_SV;
    write_to_uart(bytes, size, context);
}

void nests_interrupts(void)
{
    SHPR3 = 0xff << 16; // PendSV yields to SysTick
    config.period = 997;
    config.output = write_and_interrupt;
    start();
    for (int round = 0; round < 5000; round++) {
        DWELL_ZONE("outer");
        ICSR = PEND_SV;
        work(101);
    }
    dwell_finish();
    print_number("handled", handled);
}

DWELL_UNCOUNTED static uint32_t late_clock(void)
{
    return board_clock() - 500 * MILLISECOND;
}

void wraps(void)
{
    config.clock = late_clock;
    start();
    uint32_t began = board_clock();
    DWELL_BEGIN("all");
    run_frames(-1);
    DWELL_END();
    uint32_t took = board_clock() - began;
    dwell_finish();
    print_number("microseconds", took / (MILLISECOND / 1000));
}

void resets(void)
{
    __attribute__((section(".noinit"))) static volatile uint32_t boots;
    start();
    if (boots++ == 0) {
        run_frames(-1);
        board_write("\xf5"
                    "DW\1\30\0",
                    6); // the start of a block
        AIRCR = SYSTEM_RESET;
        for (;;) {
        }
    }
    for (int round = 0; round < 20; round++)
        culprit();
    dwell_finish();
}

void pauses(void)
{
    config.sends_each_event = true;
    start();
    dwell_stop();
    culprit();
    dwell_start();
    for (int round = 0; round < 10; round++) {
        DWELL_ZONE_NAMED(round % 2 ? "odd" : "even");
        work(10007);
    }
    dwell_finish();
}

void is_refused(void)
{
    CHECK(dwell_init(&config) == DWELL_NO_CLOCK);
    config.clock = board_clock;
    config.clock_hz = BOARD_CLOCK_HZ;
    CHECK(dwell_init(&config) == DWELL_NO_OUTPUT);
    config.output = write_to_uart;
    config.size = DWELL_LEAST_BUFFER - 1;
    CHECK(dwell_init(&config) == DWELL_BUFFER_TOO_SMALL);
    DWELL_FRAME();
    work(1);
    dwell_finish();
}

// The jobs are in the firmware as data, and take turns at one address.
extern const uint8_t first_job[], first_job_end[], second_job[], second_job_end[];

static void run_job(struct dwell_image *image, const volatile uint8_t *code, uint32_t turns)
{
    static _Alignas(8) uint8_t arena[1024];
    for (size_t i = 0; i < image->size; i++)
        arena[i] = code[i];
    image->start = arena;
    dwell_run_image(image);
    ((void (*)(uint32_t))((uintptr_t)arena | 1))(turns);
    dwell_run_image(NULL);
}

void loads_jobs(void)
{
    static struct dwell_image first = {.id = 1, .name = "first"},
                              second = {.id = 2, .name = "second"};
    first.size = (size_t)(first_job_end - first_job);
    second.size = (size_t)(second_job_end - second_job);
    start();
    for (int round = 0; round < 10; round++) {
        run_job(&first, first_job, 300000);
        run_job(&second, second_job, 100000);
    }
    dwell_finish();
}

#ifdef SCENE
int main(void)
{
    SCENE();
    halt();
    return 1;
}
#endif
