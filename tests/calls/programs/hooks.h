// What the programs that test call counts share.
#pragma once

#include "spin.h"

#define NOT_COUNTED __attribute__((no_instrument_function))

#define DEFINE_LEAF(name)     \
    NOINLINE void name(void)  \
    {                         \
        __asm__ volatile(""); \
    }

// Each copy of a call is a site of its own, and so a new arc.
#define TIMES_4(code) code code code code
#define TIMES_16(code) TIMES_4(TIMES_4(code))
#define TIMES_256(code) TIMES_16(TIMES_16(code))
