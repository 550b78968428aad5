#include "base/error.h"

#include <stdlib.h>

struct error *error_of_kind(enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct error *error = NEW(struct error, 1);
    *error = (struct error){kind, string_format_list(format, arguments)};
    va_end(arguments);
    return error;
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}
