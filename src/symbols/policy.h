// How addresses are to be given their names. A zeroed policy is dwell's own: functions as the
// source has them, with their inlined calls, and only those that have a cost.
#pragma once

#include <stdbool.h>

// Under gprof's policy, a gmon.out is read so:
//
// - Every symbol of the program is a function of its own, cost or no cost, with its `address`,
//   `binding` and raw `symbol`, and the `file` and `line` of its first instruction. The rows are in
//   the order of their addresses. Each has one frame and one location, and nothing is inlined.
// - A symbol runs to the next one. A clone keeps its suffix. Aliases are chosen as gprof does.
// - mcount and its kin have DWELL_ROLE_RUNTIME. Reports hide them, and take their time off the
// total.
// - Bins share their range evenly. What no symbol is credited with goes to DWELL_ROLE_LOST, which
//   counts in the total but is no row. That can be negative, as gprof's shares do not add up.
// - An arc starts in whatever holds its rounded `from`, and is dropped if an end has no symbol.
struct symbol_policy {
    bool as_gprof;              // the rest refine it
    bool without_statics;       // -a: their cost goes to the symbol before
    bool without_static_labels; // -D: the same, for those that are not typed as functions
    bool by_line; // -l: each stretch of code from one line is a function too, with `is_line` set
};
