#include "base/number.h"

#include <errno.h>
#include <stdlib.h>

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

KEVY_RARE bool kevy_parse_unsigned_loosely(struct kevy_bytes text, uint64_t *number_out)
{
    char terminated[128];
    char *end;

    if (text.len == 0 || text.len >= sizeof terminated)
        return false;
    *kevy_bytes_copy(terminated, text) = '\0';
    errno = 0;
    *number_out = strtoull(terminated, &end, 10);
    return errno == 0 && end == terminated + text.len;
}

static size_t count_digits(uint64_t number)
{
    size_t count = 1;

    for (; number >= 10000; number /= 10000)
        count += 4;
    return count + (number >= 10) + (number >= 100) + (number >= 1000);
}

/* Two digits at a time, from the last. */
char *kevy_write_unsigned(char *to, uint64_t number)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    size_t len = count_digits(number);
    size_t left = len;

    for (; left >= 2; left -= 2, number /= 100)
        memcpy(to + left - 2, pairs + 2 * (number % 100), 2);
    if (left == 1)
        *to = (char)('0' + number);
    return to + len;
}

char *kevy_write_integer(char *to, int64_t number)
{
    if (number >= 0)
        return kevy_write_unsigned(to, (uint64_t)number);
    *to = '-';
    return kevy_write_unsigned(to + 1, 0 - (uint64_t)number);
}
