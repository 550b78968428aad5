// What dwell refuses to read. Each is far above what users bring; docs/limits.md lists them.
#pragma once

#include <stdint.h>

enum {
    LIMIT_LINE_BYTES = 64 << 20,
    LIMIT_NAME_BYTES = 1 << 20,
    LIMIT_STACK_DEPTH = 1000000,
    // Compressed data may grow to this size, and then by this factor.
    LIMIT_FREE_EXPANSION = 256 << 20,
    LIMIT_EXPANSION_RATIO = 1000,
};
