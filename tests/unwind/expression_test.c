#include "unwind/expression.h"

#include "support/unit.h"

#include <dwarf.h>

enum { RSP = 7, RIP = 16, STACK_AT = 0x1000, FRAME_AT = 0x2000 };

#define OP(name)             \
    {                        \
        .atom = DW_OP_##name \
    }
#define OP_WITH(name, operand)                                \
    {                                                         \
        .atom = DW_OP_##name, .number = (Dwarf_Word)(operand) \
    }
#define EXPRESSION(...) \
    ((struct expression){(Dwarf_Op[]){__VA_ARGS__}, COUNT_OF(((Dwarf_Op[]){__VA_ARGS__}))})

static bool evaluate(struct expression expression, uint64_t pc, uint64_t *result)
{
    static const uint64_t words[] = {11, 22, 33};
    struct stack_copy stack = {STACK_AT, {(const uint8_t *)words, sizeof words}};
    struct registers registers = {0};
    registers_set(&registers, RSP, STACK_AT);
    registers_set(&registers, RIP, pc);
    return expression_evaluate(expression,
                               &(struct expression_context){&registers, &stack, FRAME_AT}, result);
}

static uint64_t value_at(struct expression expression, uint64_t pc)
{
    uint64_t result = 0;
    assert_true(evaluate(expression, pc, &result));
    return result;
}

#define assert_value(expected, ...) assert_int_equal(value_at(EXPRESSION(__VA_ARGS__), 0), expected)
#define assert_fails(...) assert_false(evaluate(EXPRESSION(__VA_ARGS__), 0, &(uint64_t){0}))

TEST(operands_come_from_constants_registers_and_the_stack)
{
    assert_value(31, OP(lit31));
    assert_value((uint64_t)-16, OP_WITH(const1s, -16));
    assert_value(FRAME_AT + 8, OP(call_frame_cfa), OP_WITH(plus_uconst, 8));
    assert_value(STACK_AT - 8, OP_WITH(breg7, -8));
    assert_value(STACK_AT + 8, {.atom = DW_OP_bregx, .number = RSP, .number2 = 8});
    assert_value(33, OP_WITH(breg7, 16), OP(deref));
}

TEST(the_deeper_operand_is_on_the_left)
{
    assert_value(5, OP(lit7), OP(lit2), OP(minus));
    assert_value(28, OP(lit7), OP(lit2), OP(shl));
    assert_value(1, OP(lit7), OP(lit2), OP(shr));
    assert_value(7, OP(lit7), OP(lit2), OP(drop));
    assert_value(1, OP_WITH(const1s, -1), OP(lit0), OP(lt));
    assert_value(0, OP(lit1), OP_WITH(const1u, 64), OP(shl));
}

// The stub pushes a word 11 bytes in.
TEST(a_linker_stub_has_a_frame_that_depends_on_the_pc)
{
    struct expression stub = EXPRESSION(OP_WITH(breg7, 8), OP(breg16), OP(lit15), OP(and),
                                        OP(lit11), OP(ge), OP(lit3), OP(shl), OP(plus));
    assert_int_equal(value_at(stub, 0x40102a), STACK_AT + 8);
    assert_int_equal(value_at(stub, 0x40102b), STACK_AT + 16);
}

TEST(what_is_not_known_is_not_guessed)
{
    assert_fails(OP(breg3));
    assert_fails(OP(lit1), OP(breg3));
    assert_fails(OP_WITH(bregx, 1000));
    assert_fails(OP_WITH(breg7, -8), OP(deref));
    assert_fails(OP_WITH(breg7, 17), OP(deref));
    assert_fails(OP(lit1), OP(call2));
    assert_fails(OP(lit1), OP(plus));
    assert_fails(OP(lit1), OP(drop));
}

TEST(too_many_operands_fail)
{
    Dwarf_Op operations[100];
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        operations[i] = (Dwarf_Op)OP(lit1);
    struct expression expression = {operations, COUNT_OF(operations)};
    assert_false(evaluate(expression, 0, &(uint64_t){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operands_come_from_constants_registers_and_the_stack),
        cmocka_unit_test(the_deeper_operand_is_on_the_left),
        cmocka_unit_test(a_linker_stub_has_a_frame_that_depends_on_the_pc),
        cmocka_unit_test(what_is_not_known_is_not_guessed),
        cmocka_unit_test(too_many_operands_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
