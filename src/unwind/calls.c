#include "unwind/calls.h"

#include "base/text.h"
#include "symbols/symbol_table.h"
#include "unwind/x86.h"

enum { LONGEST_CALL = 8, LARGEST_FUNCTION = 1 << 20, MOST_TAIL_CALLS = 16 };

// A transfer of control.
struct transfer {
    enum { NOT_A_JUMP, CALL, CALL_INDIRECT, JUMP, JUMP_INDIRECT } kind;
    unsigned length; // 0 if there is no instruction
    uint64_t target;
};

static struct transfer decode_x86(struct bytes code, uint64_t address)
{
    struct x86_instruction instruction = x86_decode(code);
    struct transfer jump = {NOT_A_JUMP, instruction.length,
                            address + instruction.length + (uint64_t)instruction.operand};
    if (instruction.effect == X86_CALL)
        jump.kind = CALL;
    else if (instruction.effect == X86_CALL_INDIRECT)
        jump.kind = CALL_INDIRECT;
    else if (instruction.effect == X86_JUMP || instruction.effect == X86_BRANCH)
        jump.kind = JUMP;
    else if (instruction.effect == X86_JUMP_INDIRECT)
        jump.kind = JUMP_INDIRECT;
    return jump;
}

static struct transfer decode_aarch64(struct bytes code, uint64_t address)
{
    struct cursor in = {.bytes = code};
    uint32_t word = cursor_u32(&in);
    struct transfer jump = {NOT_A_JUMP, in.failed ? 0 : 4, address};
    if ((word & 0x7c000000) == 0x14000000) { // b, bl
        jump.kind = word >> 31 ? CALL : JUMP;
        jump.target += (uint64_t)((int32_t)(word << 6) / 16);
    } else if ((word & 0xfedff000) == 0xd61f0000) { // br, blr, and their authenticating forms
        jump.kind = word >> 21 & 1 ? CALL_INDIRECT : JUMP_INDIRECT;
    }
    return jump;
}

static struct transfer decode(const struct binary *binary, struct bytes code, uint64_t address)
{
    return binary->machine == EM_X86_64 ? decode_x86(code, address) : decode_aarch64(code, address);
}

// Instructions of varying length cannot be read backwards, so every length is tried.
static struct transfer call_before(struct code_place place)
{
    struct transfer found = {NOT_A_JUMP, 0, 0};
    for (unsigned length = 2; length <= LONGEST_CALL && found.kind != CALL; length++) {
        uint64_t start = place.address - length;
        struct transfer jump = decode(place.binary, binary_bytes_at(place.binary, start), start);
        if (jump.length == length &&
            (jump.kind == CALL_INDIRECT ||
             (jump.kind == CALL && binary_bytes_at(place.binary, jump.target).size)))
            found = jump;
    }
    return found;
}

bool follows_call(struct code_place return_address)
{
    return !return_address.binary || call_before(return_address).kind != NOT_A_JUMP;
}

static const struct symbol *global_symbol(struct binary *binary, const char *name, size_t length)
{
    return symbol_table_find_global(binary_symbols(binary), name, length);
}

bool is_planted_by_makecontext(struct code_place return_address)
{
    static const char name[] = "makecontext";
    return return_address.binary && global_symbol(return_address.binary, name, strlen(name)) &&
           function_around(return_address).start == return_address.address;
}

// The tables' index lists only where functions start.
static struct extent function_in_tables(struct code_place place)
{
    uint64_t start = binary_function_start(place.binary, place.address);
    if (!start)
        return (struct extent){0};
    uint64_t low = place.address, high = low + LARGEST_FUNCTION;
    while (low + 1 < high) {
        uint64_t middle = low + (high - low) / 2;
        *(binary_function_start(place.binary, middle) == start ? &low : &high) = middle;
    }
    return (struct extent){start, high};
}

struct extent function_around(struct code_place place)
{
    const struct symbol *symbol = symbol_table_find(binary_symbols(place.binary), place.address);
    return symbol ? (struct extent){symbol->address, symbol->end} : function_in_tables(place);
}

static bool holds(struct extent extent, uint64_t address)
{
    return address >= extent.start && address < extent.end;
}

struct tail_calls {
    uint64_t targets[MOST_TAIL_CALLS];
    size_t count;
    bool is_incomplete;
};

static void add_target(struct tail_calls *calls, uint64_t target)
{
    for (size_t i = 0; i < calls->count; i++)
        if (calls->targets[i] == target)
            return;
    if (calls->count < MOST_TAIL_CALLS)
        calls->targets[calls->count++] = target;
    else
        calls->is_incomplete = true;
}

static void add_jumps_out_of(struct code_place place, struct tail_calls *calls)
{
    struct extent function = function_around(place);
    struct bytes code = binary_bytes_at(place.binary, function.start);
    calls->is_incomplete |= !holds(function, place.address);
    for (uint64_t at = 0; at < MIN(function.end - function.start, code.size);) {
        struct bytes rest = {code.data + at, code.size - at};
        struct transfer jump = decode(place.binary, rest, function.start + at);
        if (jump.kind == JUMP && !holds(function, jump.target))
            add_target(calls, jump.target);
        calls->is_incomplete |= jump.kind == JUMP_INDIRECT || !jump.length;
        at += MAX(jump.length, 1);
    }
}

// A linker's stub says by its name where it leads. Returns false for other code.
static bool follow_stub(struct code_place *place, struct binary *callee)
{
    static const char suffix[] = "@plt";
    const struct symbol *stub = symbol_table_find(binary_symbols(place->binary), place->address);
    if (!stub || !string_ends_with(stub->name, suffix))
        return false;
    const struct symbol *target =
        global_symbol(callee, stub->name, strlen(stub->name) - strlen(suffix));
    *place = (struct code_place){target ? callee : NULL, target ? target->address : 0};
    return true;
}

enum link check_link(struct code_place return_address, struct code_place in_callee)
{
    if (!return_address.binary)
        return LINK_POSSIBLE;
    struct transfer call = call_before(return_address);
    if (call.kind == NOT_A_JUMP)
        return LINK_IMPOSSIBLE;
    if (call.kind == CALL_INDIRECT || !in_callee.binary)
        return LINK_POSSIBLE;

    struct extent callee = function_around(in_callee);
    struct code_place entry = {return_address.binary, call.target};
    bool is_stub = follow_stub(&entry, in_callee.binary);
    if (!entry.binary)
        return LINK_IMPOSSIBLE;
    // Behind a stub, the loader may have chosen another version of the function.
    struct tail_calls calls = {{entry.address}, 1, is_stub || !callee.end};
    for (size_t i = 0; i < calls.count; i++) {
        if (entry.binary == in_callee.binary && holds(callee, calls.targets[i]))
            return LINK_PROVEN;
        add_jumps_out_of((struct code_place){entry.binary, calls.targets[i]}, &calls);
    }
    return calls.is_incomplete ? LINK_POSSIBLE : LINK_IMPOSSIBLE;
}
