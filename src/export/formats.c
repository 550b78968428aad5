#include "export/export.h"

extern const struct export_format gmon_export;

const struct export_format *const export_formats[] = {
    &gmon_export,
    NULL,
};
