// The viewer: one HTML file that holds its own script and data, and asks nothing of the network.
#pragma once

#include "export/export.h"
#include "source/search.h"

struct html_options {
    const struct selection *base;       // the old profile to compare with, or NULL
    const struct source_search *search; // NULL to embed no source and no instructions
    const string_vec *executables;
    const char *editor; // a URL with {path} and {line}
    bool folds_inlined;
};

// What was embedded.
struct html_result {
    int64_t source_files, disassembled_functions;
};

// False in a build with -DDWELL_VIEWER=OFF.
bool html_is_available(void);

// The profiles must have their times. The page shows the job's notes.
MUST_USE struct error *html_write(const struct export_job *job, const struct html_options *options,
                                  struct html_result *result);
