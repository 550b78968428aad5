// The call tree, from the outermost callers down or from the costs up.
#pragma once

#include "analysis/grouping.h"
#include "report/report.h"

void report_tree(const struct report *report, struct grouping *grouping, bool is_bottom_up);
