#include "commands/floats.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum kevy_status kevy_float_of(struct kevy_bytes text, long double *number_out)
{
    char terminated[KEVY_FLOAT_TEXT_MAX];
    char *end;

    if (text.len == 0 || text.len >= sizeof terminated || isspace((unsigned char)text.data[0]))
        return KEVY_NOT_FLOAT;
    *kevy_bytes_copy(terminated, text) = '\0';
    errno = 0;
    *number_out = strtold(terminated, &end);

    bool out_of_range = errno == ERANGE && (isinf(*number_out) || *number_out == 0);

    if (end != terminated + text.len || out_of_range || isnan(*number_out))
        return KEVY_NOT_FLOAT;
    return KEVY_OK;
}

struct kevy_bytes kevy_format_float(char room[KEVY_FLOAT_TEXT_MAX], long double number)
{
    struct kevy_bytes text = { room,
                               (size_t)snprintf(room, KEVY_FLOAT_TEXT_MAX, "%.17Lf", number) };

    while (room[text.len - 1] == '0')
        text.len--;
    if (room[text.len - 1] == '.')
        text.len--;
    return kevy_bytes_equal(text, KEVY_BYTES("-0")) ? KEVY_BYTES("0") : text;
}
