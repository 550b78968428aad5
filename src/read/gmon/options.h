// What the user knows about a gmon.out, where its content could mislead. Zeroed, all is guessed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum gmon_dialect {
    GMON_ANY_DIALECT,
    GMON_GNU,
    GMON_OPENOCD, // GNU's, with 32-bit addresses and little-endian bins
    GMON_OLD_BSD,
    GMON_44BSD, // or any of those below, which share its header
    GMON_CYGWIN,
    GMON_MINGW,
    GMON_VITA,
};

enum gmon_byte_order { GMON_ANY_ORDER, GMON_LITTLE_ENDIAN, GMON_BIG_ENDIAN };

struct gmon_options {
    enum gmon_dialect dialect;
    enum gmon_byte_order byte_order;
    uint8_t word_size; // 4 or 8
    uint8_t bin_size;  // 2 or 4
    uint32_t rate;     // in place of the file's own
    bool has_slide;
    uint64_t slide; // what the file's addresses have above the linker's
};
