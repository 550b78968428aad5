// The frame pointer points at a saved one, with the return address above it. In most frames the
// prologue says where that is. After alloca it is higher up, past memory that may still hold the
// frames of calls that have returned. Such a dead chain joins the live one at a call that names
// another function, so each candidate is followed to its end, and every link is checked.
#include "unwind/search.h"

enum { WORD = 8 };

static struct walk assume(const struct walk *walk, uint64_t frame_pointer)
{
    struct walk trial = *walk;
    registers_set(&trial.registers, walk->unwinder->machine->frame_pointer, frame_pointer);
    return trial;
}

static enum link first_link(const struct walk *walk, uint64_t frame_pointer)
{
    uint64_t return_address;
    if (!stack_copy_read(&walk->snapshot->stack, frame_pointer + WORD, &return_address) ||
        !walk_is_return_address(walk, return_address))
        return LINK_IMPOSSIBLE;
    struct walk trial = assume(walk, frame_pointer);
    return walk_step(&trial) == STEPPED ? walk_check_link(walk->unwinder, trial.at, walk->at)
                                        : LINK_IMPOSSIBLE;
}

enum chain { BROKEN, WHOLE, WHOLE_AND_RECURSIVE };

static enum chain follow_chain(const struct walk *walk, uint64_t frame_pointer)
{
    struct walk trial = assume(walk, frame_pointer);
    bool is_recursive = false;
    for (size_t depth = 0; depth < walk_most_steps(walk->snapshot); depth++) {
        struct position callee = trial.at;
        // A null return address is no proof of a root: dead stack is full of them.
        if (callee.is_first_of_context || callee.site->rule.kind == RULE_OUTERMOST)
            return is_recursive ? WHOLE_AND_RECURSIVE : WHOLE;
        if (walk_step(&trial) != STEPPED)
            break;
        enum link link = walk_check_link(walk->unwinder, trial.at, callee);
        bool names_ours = walk_check_link(walk->unwinder, trial.at, walk->at) == LINK_PROVEN;
        if (link == LINK_IMPOSSIBLE || (names_ours && link != LINK_PROVEN))
            break;
        is_recursive |= depth > 0 && names_ours;
    }
    return BROKEN;
}

// Returns 0 if there is none, or doubt. Any call through a pointer would fit, so none is taken.
static uint64_t scan(const struct walk *walk, uint64_t from)
{
    const struct stack_copy *stack = &walk->snapshot->stack;
    for (uint64_t at = from; at - stack->start < stack->bytes.size; at += WORD) {
        enum link link = first_link(walk, at);
        enum chain chain = link == LINK_IMPOSSIBLE ? BROKEN : follow_chain(walk, at);
        if (link == LINK_PROVEN && chain != BROKEN)
            return at;
        // The call by name that lies ahead may be to an outer turn of the recursion.
        if (chain == WHOLE_AND_RECURSIVE)
            break;
    }
    return 0;
}

bool search_frame_pointer(struct walk *walk)
{
    struct prologue prologue = walk_prologue(walk);
    uint64_t found = walk->registers.values[walk->unwinder->machine->stack_pointer] + prologue.size;
    if (!prologue.is_final || first_link(walk, found) == LINK_IMPOSSIBLE)
        found = scan(walk, found);
    if (found)
        *walk = assume(walk, found);
    return found != 0;
}
