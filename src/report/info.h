// What a profile is of, and what it holds: its runs, metrics, threads and modules.
#pragma once

#include "report/report.h"

// CSV holds the runs alone.
void report_info(const struct report *report);
