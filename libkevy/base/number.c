#include "base/number.h"

static bool parse_magnitude(struct kevy_bytes digits, uint64_t *magnitude_out)
{
    uint64_t magnitude = 0;

    if (digits.len == 0 || digits.len >= KEVY_INTEGER_TEXT_MAX || digits.data[0] == '0')
        return false;
    for (size_t i = 0; i < digits.len; i++) {
        unsigned digit = (unsigned)(digits.data[i] - '0');

        if (digit > 9)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    *magnitude_out = magnitude;
    return true;
}

bool kevy_parse_integer(struct kevy_bytes text, int64_t *number_out)
{
    bool negative = text.len > 0 && text.data[0] == '-';
    uint64_t magnitude = 0;

    if (!kevy_bytes_equal(text, KEVY_BYTES("0")) &&
        !parse_magnitude(kevy_bytes_after(text, negative), &magnitude))
        return false;
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *number_out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

char *kevy_write_unsigned(char *to, uint64_t number)
{
    char *end = to + 1;

    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > to; number /= 10)
        *--digit = (char)('0' + number % 10);
    return end;
}

char *kevy_write_integer(char *to, int64_t number)
{
    if (number >= 0)
        return kevy_write_unsigned(to, (uint64_t)number);
    *to = '-';
    return kevy_write_unsigned(to + 1, 0 - (uint64_t)number);
}
