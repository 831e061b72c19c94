#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((noinline)) enum kevy_status
kevy_error_set(struct kevy_error *error, enum kevy_status status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

enum kevy_status kevy_error_no_memory(struct kevy_error *error)
{
    return kevy_error_set(error, KEVY_NO_MEMORY, "out of memory");
}
