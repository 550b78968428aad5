// Finds where a RISC-V function that called _mcount has its return address, from its prologue.
#include "runtime/arch/hook.h"

#include <stdbool.h>

enum { LONGEST_PROLOGUE = 2048 }; // in parcels of 16 bits

static bool looks_long(uint16_t parcel)
{
    return (parcel & 3) == 3;
}

// A parcel that does not look like the start of a long instruction must end an instruction, and
// from there on the ones that do come in pairs.
static const uint16_t *instruction_before(const uint16_t *next)
{
    bool is_long = false;
    for (const uint16_t *parcel = next - 2; looks_long(*parcel); parcel--)
        is_long = !is_long;
    return next - (is_long ? 2 : 1);
}

// Each of these tests for the short form, then for the long one.

// mv ANY, ra
static bool copies_return_address(uint32_t code)
{
    return (code & 0xf07f) == 0x8006 || (code & 0xfffff07f) == 0x00008013;
}

// addi s0, sp, ANY
static bool sets_frame_pointer(uint32_t code)
{
    return (code & 0xe01f) == 0 || (code & 0xfffff) == 0x10413;
}

// addi sp, sp, -ANY, which has two short forms
static bool opens_frame(uint32_t code)
{
    return (code & 0xff83) == 0x7101 || (code & 0xff83) == 0x1101 ||
           (code & 0x800fffff) == 0x80010113;
}

static bool needs_frame_record(const uint16_t *after_call)
{
    bool has_record = false;
    for (const uint16_t *at = after_call; after_call - at < LONGEST_PROLOGUE;) {
        at = instruction_before(at);
        uint32_t code = at[0] | (uint32_t)at[1] << 16;
        if (copies_return_address(code))
            return false;
        if (has_record && opens_frame(code))
            break;
        has_record |= sets_frame_pointer(code);
    }
    return has_record;
}

uintptr_t dwell_count_either_call(uintptr_t a0, const uint16_t *callee, const uintptr_t *frame);

// Returns 0, to clear a0.
uintptr_t dwell_count_either_call(uintptr_t a0, const uint16_t *callee, const uintptr_t *frame)
{
    dwell_count_call(needs_frame_record(callee) ? frame[-1] : a0, (uintptr_t)callee);
    return 0;
}
