// Sends a capture with nothing but the encoder and a system call: no libc, heap or compiler
// runtime.
#include "format/encoder.h"

#if defined(__aarch64__)
#define NUMBER "x8"
#define FIRST "x0"
#define SECOND "x1"
#define THIRD "x2"
#define TRAP "svc 0"
enum { CALL_WRITE = 64, CALL_EXIT = 93, MACHINE = 183 };
#elif defined(__arm__)
#define NUMBER "r7"
#define FIRST "r0"
#define SECOND "r1"
#define THIRD "r2"
#define TRAP "svc 0"
enum { CALL_WRITE = 4, CALL_EXIT = 1, MACHINE = 40 };
#elif defined(__mips__)
#define NUMBER "$2"
#define FIRST "$4"
#define SECOND "$5"
#define THIRD "$6"
#define TRAP "syscall"
enum { CALL_WRITE = 4004, CALL_EXIT = 4001, MACHINE = 8 };
#else
#define NUMBER "rax"
#define FIRST "rdi"
#define SECOND "rsi"
#define THIRD "rdx"
#define TRAP "syscall"
enum { CALL_WRITE = 1, CALL_EXIT = 60, MACHINE = 62 };
#endif

// Not inlined, so that callers expect the kernel to change any scratch register.
__attribute__((noinline)) void system_call(uintptr_t call, uintptr_t a, uintptr_t b, uintptr_t c)
{
    register uintptr_t number __asm__(NUMBER) = call, first __asm__(FIRST) = a;
    register uintptr_t second __asm__(SECOND) = b, third __asm__(THIRD) = c;
    __asm__ volatile(TRAP : "+r"(first), "+r"(number) : "r"(second), "r"(third) : "memory");
}

static uint8_t buffer[256];
static struct dwell_events events;

static void send(enum dwell_block_kind kind)
{
    static uint16_t sequence;
    size_t size = dwell_block_seal(&events.block, kind, 0, sequence++, dwell_checksum);
    system_call(CALL_WRITE, 1, (uintptr_t)buffer, size);
    dwell_events_open(&events, buffer, sizeof buffer);
}

#define COUNTED(array) array, sizeof(array) / sizeof(array)[0]
#define START UINT64_C(0xfffffff0) // the clock passes 32 bits during the run

static void announce(void)
{
    enum { FLAGS = DWELL_RUN_HAS_STACKS | (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) };
    static const uint64_t run[] = {1, FLAGS, sizeof(void *), MACHINE, 1000, START};
    static const uint64_t metric[] = {1, 1000000}, label[] = {1};
    static const char *const metric_texts[] = {"cpu", "nanoseconds"}, *const name[] = {"frame"};
    static const struct dwell_record records[] = {{COUNTED(run), NULL, 0},
                                                  {COUNTED(metric), COUNTED(metric_texts)},
                                                  {COUNTED(label), COUNTED(name)}};
    dwell_put_record(&events.block, &records[0]);
    send(DWELL_BLOCK_RUN);
    dwell_put_record(&events.block, &records[1]);
    send(DWELL_BLOCK_METRICS);
    dwell_put_record(&events.block, &records[2]);
    send(DWELL_BLOCK_LABELS);
}

__attribute__((noinline)) void compute(uint64_t ticks)
{
    uintptr_t stack[] = {(uintptr_t)compute + 4, (uintptr_t)__builtin_return_address(0)};
    if (!dwell_block_has_room(&events.block, 2 * DWELL_LARGEST_EVENT + 2 * DWELL_LARGEST_VARINT))
        send(DWELL_BLOCK_EVENTS);
    dwell_put_sample(&events, ticks, 1, 1, stack, 2);
    dwell_put_arc(&events, stack[1], stack[0], UINT64_C(1) << 33);
}

void _start(void)
{
    dwell_events_open(&events, buffer, sizeof buffer);
    announce();
    for (uint64_t tick = 0; tick < 54; tick++)
        compute(START + tick);
    send(DWELL_BLOCK_EVENTS);

    dwell_put_begin(&events, START, 1);
    dwell_put_point(&events, DWELL_EVENT_MARK, START + 1, 1, -1);
    dwell_put_point(&events, DWELL_EVENT_COUNTER, START + 2, 1, INT64_MIN);
    dwell_put_end(&events, START + 64);
    send(DWELL_BLOCK_EVENTS);
    system_call(CALL_EXIT, 0, 0, 0);
}
