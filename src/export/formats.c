#include "export/export.h"

// clang-format off
#define FORMATS(X) \
    X(callgrind) X(chrome) X(dot) X(dwell) X(folded) X(gmon) X(pprof) X(speedscope) X(svg)
// clang-format on

#define DECLARE(name) extern const struct export_format name##_export;
#define NAME(name) #name,
#define ADDRESS(name) &name##_export,

FORMATS(DECLARE) // NOLINT(readability-redundant-declaration): the header has one of them

const char *const export_format_names[] = {FORMATS(NAME) NULL};
const struct export_format *const export_formats[] = {FORMATS(ADDRESS)};
