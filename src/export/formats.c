#include "export/export.h"

extern const struct export_format callgrind_export, chrome_export, gmon_export;

const struct export_format *const export_formats[] = {
    &callgrind_export, &chrome_export, &dwell_export, &gmon_export, NULL,
};
