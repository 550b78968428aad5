// Two sets of runs side by side.
#pragma once

#include "analysis/diff/diff.h"
#include "report/report.h"

// `report->selection` is any one of the runs.
void report_diff(const struct report *report, const struct diff *diff);

// "parse grew by 12.0%, from 1.00 s to 1.12 s". With no row it speaks of the whole. The text is the
// caller's.
char *diff_sentence(const struct diff *diff, const struct diff_row *row);
