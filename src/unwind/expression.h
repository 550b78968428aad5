// Evaluates the DWARF expressions that unwind tables hold: those of signal frames, linker stubs
// and functions that realign their stack.
#pragma once

#include "unwind/machine.h"

#include <elfutils/libdw.h>

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

struct expression_context {
    const struct registers *registers;
    const struct stack_copy *stack;
    uint64_t frame_address; // the CFA
};

// False if it needs a register or memory that is not known, or an operation that is not handled.
bool expression_evaluate(struct expression expression, const struct expression_context *context,
                         uint64_t *result);
