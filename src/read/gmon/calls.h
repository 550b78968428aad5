// Recognises call instructions, looking backwards from where they would return to.
#pragma once

#include "symbols/binary.h"

enum call_kind { CALL_NONE, CALL_DIRECT, CALL_INDIRECT };

struct call {
    enum call_kind kind;
    uint8_t size;
    uint64_t target; // of an indirect call: where its pointer is kept, or 0 if that varies
};

// Whether this machine's calls can be recognised.
bool calls_are_known(const struct binary *binary);
// Where instructions vary in length, other bytes can look like a call.
struct call call_returning_to(const struct binary *binary, uint64_t address);

// Where the first bytes of `code`, which lies at `address`, would jump to if they were an
// instruction; 0 if nowhere. Only the jumps of x86 are known.
uint64_t jump_target(const struct binary *binary, struct bytes code, uint64_t address);
