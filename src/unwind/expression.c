#include "unwind/expression.h"

#include <dwarf.h>

enum { MOST_OPERANDS = 16 };

// Handles the operations that take nothing from the stack.
static bool produce(const Dwarf_Op *op, const struct expression_context *context, uint64_t *value)
{
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        *value = op->atom - DW_OP_lit0;
    } else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        *value = op->number;
    } else if (op->atom == DW_OP_call_frame_cfa) {
        *value = context->frame_address;
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        if (!registers_get(context->registers, op->atom - DW_OP_breg0, value))
            return false;
        *value += op->number;
    } else if (op->atom == DW_OP_bregx && registers_get(context->registers, op->number, value)) {
        *value += op->number2;
    } else {
        return false;
    }
    return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    // clang-format off
    switch (atom) {
    case DW_OP_plus:  *left += right; return true;
    case DW_OP_minus: *left -= right; return true;
    case DW_OP_mul:   *left *= right; return true;
    case DW_OP_and:   *left &= right; return true;
    case DW_OP_or:    *left |= right; return true;
    case DW_OP_xor:   *left ^= right; return true;
    case DW_OP_shl:   *left = right < 64 ? *left << right : 0; return true;
    case DW_OP_shr:   *left = right < 64 ? *left >> right : 0; return true;
    case DW_OP_eq:    *left = *left == right; return true;
    case DW_OP_ne:    *left = *left != right; return true;
    case DW_OP_ge:    *left = (int64_t)*left >= (int64_t)right; return true;
    case DW_OP_gt:    *left = (int64_t)*left > (int64_t)right; return true;
    case DW_OP_le:    *left = (int64_t)*left <= (int64_t)right; return true;
    case DW_OP_lt:    *left = (int64_t)*left < (int64_t)right; return true;
    default:          return false;
    }
    // clang-format on
}

bool expression_evaluate(struct expression expression, const struct expression_context *context,
                         uint64_t *result)
{
    uint64_t operands[MOST_OPERANDS];
    size_t depth = 0;
    for (size_t i = 0; i < expression.count; i++) {
        const Dwarf_Op *op = &expression.operations[i];
        if (depth < MOST_OPERANDS && produce(op, context, &operands[depth])) {
            depth++;
            continue;
        }
        if (depth == 0)
            return false;
        uint64_t *top = &operands[depth - 1];
        if (op->atom == DW_OP_plus_uconst)
            *top += op->number;
        else if (op->atom == DW_OP_drop || (depth > 1 && combine(op->atom, top - 1, *top)))
            depth--;
        else if (op->atom != DW_OP_deref || !stack_copy_read(context->stack, *top, top))
            return false;
    }
    if (depth > 0)
        *result = operands[depth - 1];
    return depth > 0;
}
