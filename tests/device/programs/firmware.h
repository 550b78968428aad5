// What the tests' firmware shares. A file of several scenes is built with -DSCENE=NAME.
#ifndef FIRMWARE_H
#define FIRMWARE_H

#include "board.h"
#include "profile.h"

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

#ifndef BUFFER_SIZE
#define BUFFER_SIZE (DWELL_CPUS * 4096)
#endif

enum { MILLISECOND = BOARD_CLOCK_HZ / 1000, CHECK_FAILED = 42 };

#define CHECK(condition) ((condition) ? (void)0 : board_exit(CHECK_FAILED))

// A macro, so that the time is the caller's own.
#define SPIN(turns) for (volatile uint32_t left_ = (turns); left_; left_--)

static uint8_t buffer[BUFFER_SIZE];
static struct dwell_config config = {
    .buffer = buffer, .size = sizeof buffer, .period = MILLISECOND / 4};

static inline void start(void)
{
    CHECK(board_start_profile(&config) == DWELL_OK);
}

DWELL_UNCOUNTED static inline void print_number(const char *name, uint32_t value)
{
    while (*name)
        board_write(name++, 1);
    board_write("=", 1);
    for (int shift = 28; shift >= 0; shift -= 4)
        board_write(&"0123456789abcdef"[value >> shift & 15], 1);
    board_write("\n", 1);
}

#endif
