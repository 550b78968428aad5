#include "symbols/regions.h"

void regions_deinit(struct regions *regions)
{
    vec_deinit(&regions->referrer_of_symbol);
}

static uint32_t word_at(struct bytes code, size_t offset)
{
    struct cursor in = {.bytes = code};
    cursor_skip(&in, offset);
    return cursor_u32(&in);
}

static uint64_t sign_extend(uint32_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

// Every byte is tried as an opcode. A false one would have to hit a region's very first byte.
static uint64_t x86_target(struct bytes code, size_t at, uint64_t address)
{
    uint8_t opcode = code.data[at];
    bool is_lea = at > 0 && code.data[at - 1] == 0x8d && (opcode & 0xc7) == 0x05;
    if (is_lea || opcode == 0xe8 || opcode == 0xe9) // or call, or jmp
        return address + 5 + sign_extend(word_at(code, at + 1), 32);
    return (opcode & 0xf8) == 0xb8 ? word_at(code, at + 1) : 0; // mov of a constant
}

static uint64_t aarch64_target(struct bytes code, size_t at, uint64_t address)
{
    enum { FARTHEST_ADD = 32 * 4 };
    uint32_t word = at % 4 ? 0 : word_at(code, at);
    if ((word & 0x7c000000) == 0x14000000) // b or bl
        return address + 4 * sign_extend(word, 26);
    if ((word & 0x1f000000) != 0x10000000)
        return 0;
    uint64_t offset = sign_extend((word >> 5 << 2) | (word >> 29 & 3), 21);
    if (!(word >> 31)) // adr
        return address + offset;
    for (size_t next = at + 4; next <= at + FARTHEST_ADD; next += 4) { // adrp, and then its add
        uint32_t add = word_at(code, next);
        if ((add & 0xffc003e0) == (0x91000000 | (word & 31) << 5))
            return (address & ~UINT64_C(0xfff)) + (offset << 12) + (add >> 10 & 0xfff);
    }
    return 0;
}

static void scan(struct regions *regions, struct binary *binary, const struct symbol *function)
{
    const struct symbol_table *table = binary_symbols(binary);
    struct bytes code = binary_bytes_at(binary, function->address);
    code.size = MIN(code.size, function->end - function->address);
    for (size_t at = 0; at < code.size; at++) {
        uint64_t address = function->address + at;
        uint64_t target = binary->machine == EM_X86_64 ? x86_target(code, at, address)
                                                       : aarch64_target(code, at, address);
        const struct symbol *symbol = target ? symbol_table_find(table, target) : NULL;
        if (symbol && symbol != function && symbol->address == target)
            regions->referrer_of_symbol.items[symbol - table->symbols.items] = address;
    }
}

uint64_t regions_referrer(struct regions *regions, struct binary *binary,
                          const struct symbol *region)
{
    const struct symbol_table *table = binary_symbols(binary);
    if (binary->machine != EM_X86_64 && binary->machine != EM_AARCH64)
        return 0;
    if (regions->referrer_of_symbol.count == 0) {
        vec_extend_to(&regions->referrer_of_symbol, table->symbols.count);
        vec_each (function, &table->symbols)
            scan(regions, binary, function);
    }
    return regions->referrer_of_symbol.items[region - table->symbols.items];
}
