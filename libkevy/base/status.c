#include "base/status.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void kevy_error_format(struct kevy_error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    errno = cause;
}
