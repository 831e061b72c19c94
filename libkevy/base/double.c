#include "base/double.h"

#include <errno.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/number.h"

#define LEADING_BIT ((uint64_t)1 << (DBL_MANT_DIG - 1))

enum { UINT64_DIGITS = 19 };

/* Digits, with perhaps a sign and a point. While they and their power of ten are both exact as
 * doubles, one division rounds correctly. */
static bool parse_short(struct kevy_bytes text, double *number_out)
{
    bool is_negative = text.len > 0 && text.data[0] == '-';
    uint64_t digits = 0;
    uint64_t divisor = 0; /* until the point */

    text = kevy_bytes_after(text, is_negative);
    if (text.len == 0 || text.len > UINT64_DIGITS)
        return false;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');

        if (digit <= 9) {
            digits = digits * 10 + digit;
            divisor *= 10;
        } else if (text.data[i] == '.' && divisor == 0 && i > 0) {
            divisor = 1;
        } else {
            return false;
        }
    }
    double magnitude = divisor != 0 ? (double)digits / (double)divisor : (double)digits;

    *number_out = is_negative ? -magnitude : magnitude;
    return digits <= 2 * LEADING_BIT;
}

/* strtod() alone would also take blanks, hexadecimal and NaN. */
static bool parse_terminated(const char *text, size_t len, double *number_out)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    char *end;

    if (plain == NULL)
        return false;
    *number_out = strtod_l(text, &end, plain);
    freelocale(plain);
    return end == text + len && strspn(text, "0123456789+-.eEinftyINFTY") == len;
}

/* Leaves ERANGE in errno as strtod() does. */
KEVY_RARE static bool parse_any(struct kevy_bytes text, double *number_out)
{
    char memory[2 * KEVY_DOUBLE_TEXT_MAX];
    struct kevy_buffer copy = kevy_buffer_over(memory, sizeof memory);

    kevy_buffer_append(&copy, text);
    kevy_buffer_put(&copy, "", 1);
    errno = 0;
    bool is_number = !copy.failed && parse_terminated(copy.data, text.len, number_out);

    kevy_buffer_free(&copy);
    return is_number;
}

bool kevy_parse_double(struct kevy_bytes text, double *number_out)
{
    if (parse_short(text, number_out))
        return true;
    if (text.len == 0 || !parse_any(text, number_out))
        return false;
    return errno != ERANGE || (*number_out != 0 && !isinf(*number_out));
}

bool kevy_parse_double_loosely(struct kevy_bytes text, double *number_out)
{
    /* Most ranges have an open end. */
    if (text.len == 4 && (text.data[0] == '+' || text.data[0] == '-') &&
        kevy_bytes_equal(kevy_bytes_after(text, 1), KEVY_BYTES("inf"))) {
        *number_out = text.data[0] == '-' ? -INFINITY : INFINITY;
        return true;
    }
    if (parse_short(text, number_out))
        return true;
    text.len = strnlen(text.data, text.len);
    return parse_any(text, number_out);
}

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

/* For a number with a fraction, and no less than 2^-64. Takes digits off the fraction, in fixed
 * point, until the rest is within half the distance to a neighbouring double. */
static struct decimal shorten_fraction(double number)
{
    uint64_t bits;

    memcpy(&bits, &number, sizeof bits);
    uint64_t mantissa = LEADING_BIT | (bits % LEADING_BIT);
    int point = DBL_MAX_EXP + DBL_MANT_DIG - (int)(bits / LEADING_BIT);
    __uint128_t one = (__uint128_t)1 << point;
    __uint128_t rest = ((__uint128_t)mantissa * 4) & (one - 1);
    __uint128_t slack_below = mantissa == LEADING_BIT ? 1 : 2;
    __uint128_t slack_above = 2;
    struct decimal decimal = { (uint64_t)number, 0 };

    while (rest >= slack_below && one - rest >= slack_above) {
        rest *= 10;
        slack_below *= 10;
        slack_above *= 10;
        decimal.digits = decimal.digits * 10 + (uint64_t)(rest >> point);
        decimal.exponent--;
        rest &= one - 1;
    }
    if (rest >= slack_below || (one - rest < slack_above && 2 * rest >= one))
        decimal.digits++;
    return decimal;
}

/* Reads what "%e" wrote, whatever the locale's point is. */
static struct decimal decimal_of(const char *text, int places)
{
    struct decimal decimal = { 0 };

    for (; *text != 'e'; text++) {
        if (*text >= '0' && *text <= '9')
            decimal.digits = decimal.digits * 10 + (uint64_t)(*text - '0');
    }
    decimal.exponent = (int)strtol(text + 1, NULL, 10) - places;
    for (; decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

KEVY_RARE static struct decimal shorten_any(double number)
{
    char text[2 * KEVY_DOUBLE_TEXT_MAX];

    for (int places = isnormal(number) ? DBL_DIG - 1 : 0;; places++) {
        snprintf(text, sizeof text, "%.*e", places, number);
        if (places == DBL_DECIMAL_DIG - 1 || strtod(text, NULL) == number)
            return decimal_of(text, places);
    }
}

static char *write_zeros(char *to, int count)
{
    memset(to, '0', (size_t)count);
    return to + count;
}

/* `point` digits come before the point; if it is negative, so many zeros follow the point. */
static char *write_positional(char *to, struct kevy_bytes digits, int point)
{
    size_t whole_len = point > 0 ? kevy_min((size_t)point, digits.len) : 0;

    to = mempcpy(to, digits.data, whole_len);
    if (whole_len == digits.len)
        return write_zeros(to, point - (int)whole_len);
    if (whole_len == 0)
        to = write_zeros(kevy_bytes_copy(to, KEVY_BYTES("0.")), -point);
    else
        *to++ = '.';
    return mempcpy(to, digits.data + whole_len, digits.len - whole_len);
}

/* The limits between the two notations are Valkey's. */
static char *write_decimal(char *to, struct decimal decimal, bool is_plain)
{
    char room[KEVY_INTEGER_TEXT_MAX];
    struct kevy_bytes digits = { room, (size_t)(kevy_write_unsigned(room, decimal.digits) - room) };
    int magnitude = decimal.exponent + (int)digits.len - 1;

    if (is_plain || (decimal.exponent >= -6 && decimal.exponent <= 7) || abs(magnitude) <= 3)
        return write_positional(to, digits, magnitude + 1);
    to = write_positional(to, digits, 1);
    to = kevy_bytes_copy(to, magnitude < 0 ? KEVY_BYTES("e-") : KEVY_BYTES("e+"));
    return kevy_write_unsigned(to, (uint64_t)abs(magnitude));
}

static char *write_double(char *to, double number, bool is_plain)
{
    if (isnan(number))
        return kevy_bytes_copy(to, KEVY_BYTES("nan"));
    if (signbit(number))
        *to++ = '-';
    number = fabs(number);
    if (number > (is_plain ? 0x1p53 : 0x1p62))
        return isinf(number) ? kevy_bytes_copy(to, KEVY_BYTES("inf"))
                             : write_decimal(to, shorten_any(number), is_plain);
    int64_t whole = (int64_t)number;

    if ((double)whole == number)
        return kevy_write_unsigned(to, (uint64_t)whole);
    return write_decimal(to, number >= 0x1p-64 ? shorten_fraction(number) : shorten_any(number),
                         is_plain);
}

char *kevy_write_double(char *to, double number)
{
    return write_double(to, number, false);
}

char *kevy_write_double_plainly(char *to, double number)
{
    return write_double(to, number, true);
}

size_t kevy_restore_point(char *text, size_t len, size_t decimals)
{
    size_t whole_len = strspn(text, "-0123456789");

    text[whole_len] = '.';
    memmove(text + whole_len + 1, text + len - decimals, decimals + 1);
    return whole_len + 1 + decimals;
}

struct kevy_fixed kevy_fixed_of(double number, int decimals)
{
    struct kevy_fixed fixed;
    int len = snprintf(fixed.text, sizeof fixed.text, "%.*f", decimals, number);

    if (isfinite(number))
        kevy_restore_point(fixed.text, (size_t)len, (size_t)decimals);
    return fixed;
}
