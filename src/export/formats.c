#include "export/export.h"

extern const struct export_format callgrind_export, chrome_export, dot_export, flame_export,
    folded_export, gmon_export, pprof_export, speedscope_export;

const struct export_format *const export_formats[] = {
    &callgrind_export, &chrome_export, &dot_export,        &dwell_export, &folded_export,
    &gmon_export,      &pprof_export,  &speedscope_export, &flame_export, NULL,
};
