#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void cof_error_set(cof_error *error, const char *format, ...)
{
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void cof_error_prefix(cof_error *error, const char *place)
{
    if (!error)
        return;
    cof_error cause = *error;
    cof_error_set(error, "%s: %s", place, cause.message);
}
