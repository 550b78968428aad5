// The head of a Callgrind file: what was run, and what its columns hold.
#pragma once

#include "export/export.h"

// `metrics` are those of the columns. Metric 0 stands for a profile that has none.
void callgrind_write_header(const struct export_job *job, const u32_vec *metrics,
                            bool has_addresses);
