// The parsers behind gmon_file_parse().
#pragma once

#include "read/gmon/file.h"

bool gmon_is_tagged(struct bytes start);
bool gmon_is_bsd(struct bytes start);

// Each fills in a zeroed file, as far as the bytes allow.
void gmon_parse_tagged(struct bytes bytes, const struct gmon_options *options,
                       struct gmon_file *file);
void gmon_parse_bsd(struct bytes bytes, const struct gmon_options *options, struct gmon_file *file);

// Adds a histogram whose bins come next, with as many of them as there are.
void gmon_take_bins(struct cursor *in, struct gmon_histogram histogram, struct gmon_file *file);
