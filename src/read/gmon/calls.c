#include "read/gmon/calls.h"

// The `size` bytes before an address, or a cursor that has failed.
static struct cursor code_before(const struct binary *binary, uint64_t address, unsigned size)
{
    struct cursor in = {.bytes = binary_bytes_at(binary, address - size)};
    in.failed = in.bytes.size < size;
    return in;
}

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

// Reads what follows the opcode FF, and returns whether it makes that a call.
static bool read_x86_operand(struct cursor *in, bool is_64_bit, uint64_t end, uint64_t *pointer)
{
    enum { CALL = 2, HAS_INDEX = 4, NO_BASE = 5, REGISTER = 3 };
    unsigned byte = cursor_u8(in), mode = byte >> 6, base = byte & 7;
    bool is_relative = is_64_bit && mode == 0 && base == NO_BASE;
    if (mode != REGISTER && base == HAS_INDEX)
        base = cursor_u8(in) & 7;
    *pointer = 0;
    if (mode == 1)
        cursor_skip(in, 1);
    else if (mode == 2 || (mode == 0 && base == NO_BASE))
        *pointer = sign_extend(cursor_u32(in), 32) + (is_relative ? end : 0);
    return (byte >> 3 & 7) == CALL && !in->failed;
}

static struct call x86_call(const struct binary *binary, uint64_t end)
{
    struct cursor in = code_before(binary, end, 5);
    if (cursor_u8(&in) == 0xe8) {
        uint64_t target = end + sign_extend(cursor_u32(&in), 32);
        if (binary_bytes_at(binary, target).size)
            return (struct call){CALL_DIRECT, 5, target};
    }
    for (uint8_t size = 7; size >= 2; size--) {
        uint64_t pointer;
        in = code_before(binary, end, size);
        if (cursor_u8(&in) == 0xff &&
            read_x86_operand(&in, binary->machine == EM_X86_64, end, &pointer) && in.at == size)
            return (struct call){CALL_INDIRECT, size, pointer};
    }
    return (struct call){CALL_NONE};
}

static struct call aarch64_call(const struct binary *binary, uint64_t end)
{
    struct cursor in = code_before(binary, end, 4);
    uint32_t word = end % 4 ? 0 : cursor_u32(&in);
    if (word >> 26 == 0x25) // bl
        return (struct call){CALL_DIRECT, 4, end - 4 + 4 * sign_extend(word, 26)};
    if ((word & 0xfefff000) == 0xd63f0000) // blr, with or without authentication
        return (struct call){CALL_INDIRECT, 4, 0};
    return (struct call){CALL_NONE};
}

static struct call thumb_call(const struct binary *binary, uint64_t end)
{
    struct cursor in = code_before(binary, end, 4);
    uint32_t first = cursor_u16(&in), second = cursor_u16(&in);
    if (first >> 11 == 0x1e && second >> 14 == 3) { // bl, or blx to a whole word
        uint32_t sign = first >> 10 & 1;
        uint32_t offset = sign << 24 | (~(second >> 13 ^ sign) & 1) << 23 |
                          (~(second >> 11 ^ sign) & 1) << 22 | (first & 0x3ff) << 12 |
                          (second & 0x7ff) << 1;
        uint64_t base = second & 0x1000 ? end : end / 4 * 4;
        return (struct call){CALL_DIRECT, 4, base + sign_extend(offset, 25)};
    }
    if ((second & 0xff87) == 0x4780) // blx to a register
        return (struct call){CALL_INDIRECT, 2, 0};
    return (struct call){CALL_NONE};
}

// Nothing here says which of the two instruction sets an address is in, so both are tried.
static struct call arm_call(const struct binary *binary, uint64_t end)
{
    struct call thumb = end % 2 ? (struct call){CALL_NONE} : thumb_call(binary, end);
    if (thumb.kind == CALL_DIRECT && binary_bytes_at(binary, thumb.target).size)
        return thumb;
    struct cursor in = code_before(binary, end, 4);
    uint32_t word = end % 4 ? 0 : cursor_u32(&in);
    uint64_t target = end + 4 + 4 * sign_extend(word, 24);
    if (word >> 25 == 0x7d) // blx, to Thumb code
        return (struct call){CALL_DIRECT, 4, target + (word >> 23 & 2)};
    if ((word >> 24 & 0xf) == 0xb && binary_bytes_at(binary, target).size) // bl
        return (struct call){CALL_DIRECT, 4, target};
    if ((word & 0x0ffffff0) == 0x012fff30) // blx to a register
        return (struct call){CALL_INDIRECT, 4, 0};
    return thumb;
}

static struct call riscv_call(const struct binary *binary, uint64_t end)
{
    if (end % 2)
        return (struct call){CALL_NONE};
    struct cursor in = code_before(binary, end, 8);
    uint32_t before = cursor_u32(&in), word = cursor_u32(&in);
    if ((word & 0xfff) == 0x0ef) { // jal ra
        uint32_t offset =
            (word >> 31) << 20 | (word & 0xff000) | (word >> 20 & 1) << 11 | (word >> 20 & 0x7fe);
        return (struct call){CALL_DIRECT, 4, end - 4 + sign_extend(offset, 21)};
    }
    if ((before & 0xfff) == 0x097 && (word & 0xfffff) == 0x080e7) { // auipc ra, then jalr ra
        uint64_t offset = sign_extend(before & 0xfffff000, 32) + sign_extend(word >> 20, 12);
        return (struct call){CALL_DIRECT, 8, end - 8 + offset};
    }
    if ((word & 0x7fff) == 0x00e7) // jalr ra
        return (struct call){CALL_INDIRECT, 4, 0};
    if ((word >> 16 & 0xf07f) == 0x9002) // c.jalr
        return (struct call){CALL_INDIRECT, 2, 0};
    return (struct call){CALL_NONE};
}

static struct call powerpc_call(const struct binary *binary, uint64_t end)
{
    struct cursor in = code_before(binary, end, 4);
    in.big_endian = binary->big_endian;
    uint32_t word = end % 4 ? 0 : cursor_u32(&in);
    if ((word & 0xfc000003) == 0x48000001) // bl
        return (struct call){CALL_DIRECT, 4, end - 4 + sign_extend(word - 1, 26)};
    if (word == 0x4e800421 || word == 0x4e800021) // bctrl, blrl
        return (struct call){CALL_INDIRECT, 4, 0};
    return (struct call){CALL_NONE};
}

typedef struct call call_decoder(const struct binary *binary, uint64_t end);

static call_decoder *decoder_for(const struct binary *binary)
{
    switch (binary->machine) {
    case EM_386:
    case EM_X86_64:
        return x86_call;
    case EM_AARCH64:
        return aarch64_call;
    case EM_ARM:
        return arm_call;
    case EM_RISCV: // its 32-bit form has one more kind of call
        return binary->pointer_size == 8 ? riscv_call : NULL;
    case EM_PPC:
        return powerpc_call;
    default:
        return NULL;
    }
}

bool calls_are_known(const struct binary *binary)
{
    return decoder_for(binary) != NULL;
}

struct call call_returning_to(const struct binary *binary, uint64_t address)
{
    call_decoder *decode = decoder_for(binary);
    return decode ? decode(binary, address) : (struct call){CALL_NONE};
}

uint64_t jump_target(const struct binary *binary, struct bytes code, uint64_t address)
{
    if (decoder_for(binary) != x86_call)
        return 0;
    struct cursor in = {.bytes = code};
    uint8_t opcode = cursor_u8(&in);
    size_t size = opcode == 0xeb ? 1 : 4;
    if (opcode != 0xeb && opcode != 0xe9 && !(opcode == 0x0f && cursor_u8(&in) >> 4 == 8))
        return 0;
    uint64_t offset = sign_extend(cursor_uint(&in, size), 8 * (unsigned)size);
    return in.failed ? 0 : address + in.at + offset;
}
