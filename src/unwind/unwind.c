#include "unwind/unwind.h"

enum { WORD = 8 };

enum step { STEPPED, REACHED_ROOT, RAN_OUT_OF_STACK, LOST_THE_TRAIL };

void unwinder_deinit(struct unwinder *unwinder)
{
    vec_each (tables, &unwinder->tables)
        rule_tables_deinit(tables);
    vec_deinit(&unwinder->tables);
    vec_deinit(&unwinder->rules);
    arena_deinit(&unwinder->arena);
}

static const struct rule *rule_at(struct unwinder *unwinder, location_id id)
{
    vec_extend_to(&unwinder->rules, (size_t)id + 1);
    if (!unwinder->rules.items[id]) {
        const struct location *location = &unwinder->builder->profile->locations.items[id];
        struct binary *binary = catalog_binary(unwinder->catalog, location->module);
        struct rule rule = {.kind = RULE_NONE};
        vec_extend_to(&unwinder->tables, (size_t)location->module + 1);
        if (binary)
            rule = rule_tables_find(&unwinder->tables.items[location->module], binary,
                                    unwinder->machine, location->address, &unwinder->arena);
        unwinder->rules.items[id] = arena_copy(&unwinder->arena, &rule, sizeof rule);
    }
    return unwinder->rules.items[id];
}

static bool recover(const struct recovery *recovery, const struct expression_context *frame,
                    uint64_t *value)
{
    uint64_t address = frame->frame_address + (uint64_t)recovery->operand;
    if (recovery->kind == RECOVER_FROM_REGISTER)
        return registers_get(frame->registers, (uint64_t)recovery->operand, value);
    if (recovery->kind == RECOVER_VALUE_OF_EXPRESSION)
        return expression_evaluate(recovery->expression, frame, value);
    if (recovery->kind == RECOVER_SAVED_AT_EXPRESSION &&
        !expression_evaluate(recovery->expression, frame, &address))
        return false;
    // In an epilogue the tables still point at slots that have been popped into their registers.
    if (address < frame->stack->start)
        return registers_get(frame->registers, recovery->number, value);
    return stack_copy_read(frame->stack, address, value);
}

static bool find_frame_address(const struct rule *rule, struct expression_context *frame)
{
    if (rule->expression.count)
        return expression_evaluate(rule->expression, frame, &frame->frame_address);
    if (!registers_get(frame->registers, rule->base, &frame->frame_address))
        return false;
    frame->frame_address += (uint64_t)rule->offset;
    return true;
}

static enum step step_by_rule(const struct machine *machine, const struct rule *rule,
                              const struct stack_copy *stack, struct registers *registers)
{
    struct expression_context frame = {registers, stack, 0};
    if (!find_frame_address(rule, &frame))
        return RAN_OUT_OF_STACK;

    // Every recovery reads the callee's registers, so none is stored until all are made.
    uint64_t values[MOST_REGISTERS];
    uint32_t recovered = 0;
    for (unsigned i = 0; i < rule->recovery_count; i++)
        recovered |= (uint32_t)recover(&rule->recoveries[i], &frame, &values[i]) << i;
    for (unsigned i = 0; i < rule->recovery_count; i++) {
        registers->known &= ~(1U << rule->recoveries[i].number);
        if (recovered >> i & 1)
            registers_set(registers, rule->recoveries[i].number, values[i]);
    }
    registers_set(registers, machine->stack_pointer, frame.frame_address);
    return registers_get(registers, machine->return_address, &registers->pc) ? STEPPED
                                                                             : RAN_OUT_OF_STACK;
}

static enum step step(const struct unwinder *unwinder, const struct rule *rule,
                      const struct snapshot *snapshot, struct registers *registers)
{
    const struct machine *machine = unwinder->machine;
    if (rule->kind == RULE_OUTERMOST)
        return REACHED_ROOT;
    if (rule->kind == RULE_NONE)
        return LOST_THE_TRAIL;

    uint64_t callee_sp = registers->values[machine->stack_pointer], callee_pc = registers->pc;
    enum step result = step_by_rule(machine, rule, &snapshot->stack, registers);
    if (result != STEPPED)
        return result;
    registers->pc &= machine->code_address_mask;
    if (registers->pc == 0)
        return REACHED_ROOT;
    uint64_t sp = registers->values[machine->stack_pointer];
    bool made_progress = sp > callee_sp || (sp == callee_sp && registers->pc != callee_pc);
    return made_progress || rule->kind == RULE_SIGNAL ? STEPPED : LOST_THE_TRAIL;
}

void unwind(struct unwinder *unwinder, const struct snapshot *snapshot, u32_vec *locations)
{
    struct builder *builder = unwinder->builder;
    struct registers registers = snapshot->registers;
    // Where no register holds the return address, its number stands for the pc in expressions.
    if (unwinder->machine->call_pushes)
        registers_set(&registers, unwinder->machine->return_address, registers.pc);
    size_t most_frames = snapshot->stack.bytes.size / WORD + 2;
    bool was_interrupted = true;
    enum step result = STEPPED;

    for (size_t depth = 0; result == STEPPED; depth++) {
        uint64_t address = was_interrupted ? registers.pc : call_of_return_address(registers.pc);
        if (depth == most_frames ||
            (depth && !address_space_find(snapshot->space, address, snapshot->time_ns))) {
            result = LOST_THE_TRAIL;
            break;
        }
        location_id location =
            address_space_locate(snapshot->space, builder, address, snapshot->time_ns);
        const struct rule *rule = rule_at(unwinder, location);
        // A signal handler returns to the first instruction of a trampoline that never called it.
        if (rule->kind == RULE_SIGNAL)
            location =
                address_space_locate(snapshot->space, builder, registers.pc, snapshot->time_ns);
        vec_push(locations, location);
        result = step(unwinder, rule, snapshot, &registers);
        was_interrupted = rule->kind == RULE_SIGNAL;
    }
    if (result != REACHED_ROOT)
        vec_push(locations,
                 builder_placeholder(builder, result == RAN_OUT_OF_STACK ? DWELL_ROLE_CUT_OFF
                                                                         : DWELL_ROLE_NO_RULES));
}
