// A diff as CSV or JSON. docs/diff.md lists the fields.
#pragma once

#include "analysis/diff/diff.h"
#include "report/report.h"

void diff_write_sheet(const struct report *report, const struct diff *diff);
