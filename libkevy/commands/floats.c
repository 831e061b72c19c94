#include "commands/floats.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/blanks.h"
#include "base/double.h"

enum { DECIMALS = 17 };

/* The program that embeds us may have a locale with another point. */
static long double parse_plainly(char *text, char **end_out)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

    *end_out = text;
    if (plain == NULL)
        return NAN;
    errno = 0;
    long double number = strtold_l(text, end_out, plain);

    freelocale(plain);
    return number;
}

enum kevy_status kevy_float_of(struct kevy_bytes text, long double *number_out)
{
    char terminated[KEVY_FLOAT_TEXT_MAX];
    char *end;

    if (text.len == 0 || text.len >= sizeof terminated || kevy_is_blank(text.data[0]))
        return KEVY_NOT_FLOAT;
    *kevy_bytes_copy(terminated, text) = '\0';
    *number_out = parse_plainly(terminated, &end);

    bool out_of_range = errno == ERANGE && (isinf(*number_out) || *number_out == 0);

    if (end != terminated + text.len || out_of_range || isnan(*number_out))
        return KEVY_NOT_FLOAT;
    return KEVY_OK;
}

struct kevy_bytes kevy_format_float(char room[KEVY_FLOAT_TEXT_MAX], long double number)
{
    size_t len = (size_t)snprintf(room, KEVY_FLOAT_TEXT_MAX, "%.*Lf", DECIMALS, number);
    struct kevy_bytes text = { room, kevy_restore_point(room, len, DECIMALS) };

    while (room[text.len - 1] == '0')
        text.len--;
    if (room[text.len - 1] == '.')
        text.len--;
    return kevy_bytes_equal(text, KEVY_BYTES("-0")) ? KEVY_BYTES("0") : text;
}
