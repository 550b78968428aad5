// lint: --target=thumbv7m-none-eabi -ffreestanding
#include "board.h"

// Until memory is set up, no hook may run.
#define UNCOUNTED __attribute__((no_instrument_function))
#define REGISTER(address) (*(volatile uint32_t *)(address))

enum { FAULT_STATUS = 99 };

int main(void);
void board_reset(void);

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_end[];

#ifdef MICROBIT
#define UART(offset) REGISTER(0x40002000 + (offset))
#define TIMER(offset) REGISTER(0x40008000 + (offset))

enum { START_SENDING = 8, HAS_SENT = 0x11c, ENABLE = 0x500, TO_SEND = 0x51c };
enum { START = 0, CAPTURE = 0x40, WIDTH = 0x508, PRESCALER = 0x510, CAPTURED = 0x540 };

UNCOUNTED static void start_devices(void)
{
    UART(ENABLE) = 4;
    UART(START_SENDING) = 1;
    TIMER(WIDTH) = 3;
    TIMER(PRESCALER) = 0;
    TIMER(START) = 1;
}

UNCOUNTED uint32_t board_clock(void)
{
    TIMER(CAPTURE) = 1;
    return TIMER(CAPTURED);
}

UNCOUNTED static void write_byte(uint8_t byte)
{
    UART(HAS_SENT) = 0;
    UART(TO_SEND) = byte;
    while (!UART(HAS_SENT)) {
    }
}
#else
#define UART(offset) REGISTER(0x40004000 + (offset))

enum { DATA = 0, IS_BUSY = 4, CONTROL = 8, DIVIDER = 0x10 };

UNCOUNTED static void start_devices(void)
{
    UART(DIVIDER) = 16;
    UART(CONTROL) = 1;
#ifdef __ARM_FP
    REGISTER(0xe000ed88) |= 0xf << 20; // CPACR: allow the FPU
#endif
}

UNCOUNTED uint32_t board_clock(void)
{
    return REGISTER(0x40028018);
}

UNCOUNTED static void write_byte(uint8_t byte)
{
    while (UART(IS_BUSY) & 1) {
    }
    UART(DATA) = byte;
}
#endif

UNCOUNTED void board_write(const void *bytes, size_t size)
{
    for (const uint8_t *byte = bytes; size--; byte++)
        write_byte(*byte);
}

// By semihosting.
UNCOUNTED void board_exit(int status)
{
    enum { EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };
    const int reason[] = {APPLICATION_EXIT, status};
    register int operation __asm__("r0") = EXIT_EXTENDED;
    register const int *argument __asm__("r1") = reason;
    for (;;)
        __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
}

UNCOUNTED void board_reset(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *word = data_start; word < data_end; word++)
        *word = *from++;
    for (volatile uint32_t *word = bss_start; word < bss_end; word++)
        *word = 0;
    start_devices();
    board_exit(main());
}

UNCOUNTED static void unexpected(void)
{
    board_exit(FAULT_STATUS);
}

__attribute__((weak, alias("unexpected"))) void HardFault_Handler(void);
__attribute__((weak, alias("unexpected"))) void PendSV_Handler(void);
__attribute__((weak, alias("unexpected"))) void SysTick_Handler(void);

__attribute__((section(".vectors"), used)) static const union {
    const void *stack;
    void (*handler)(void);
} vectors[] = {{stack_end},
               {.handler = board_reset},
               [3] = {.handler = HardFault_Handler},
               [14] = {.handler = PendSV_Handler},
               {.handler = SysTick_Handler}};
