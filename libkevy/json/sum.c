/* The *place* of a digit is its power of ten. */
#include "json/sum.h"

#include <ctype.h>

#include "base/codec.h"
#include "base/number.h"

/* Any greater exponent is as good as this one, which cannot overflow. */
#define HUGE_EXPONENT ((int64_t)1 << 40)

struct decimal {
    bool is_negative;
    struct kevy_bytes whole;
    struct kevy_bytes fraction;
    int64_t exponent;
};

/* From `low`, and below `high`. */
struct places {
    int64_t low;
    int64_t high;
};

bool kevy_json_is_integer(struct kevy_bytes number)
{
    for (size_t i = 0; i < number.len; i++) {
        if (!isdigit((uint8_t)number.data[i]) && number.data[i] != '-')
            return false;
    }
    return true;
}

static bool accept(struct kevy_reader *text, const char *marks)
{
    bool is_next = kevy_reader_has_more(text) && memchr(marks, *text->at, strlen(marks)) != NULL;

    text->at += is_next;
    return is_next;
}

static struct kevy_bytes take_digits(struct kevy_reader *text)
{
    return kevy_read_bytes(text, kevy_leading_digits(kevy_reader_rest(text)).len);
}

static int64_t take_exponent(struct kevy_reader *text)
{
    bool is_negative = !accept(text, "+") && accept(text, "-");
    struct kevy_bytes digits = take_digits(text);
    int64_t exponent = 0;

    for (size_t i = 0; i < digits.len && exponent < HUGE_EXPONENT; i++)
        exponent = exponent * 10 + (digits.data[i] - '0');
    return is_negative ? -exponent : exponent;
}

static struct decimal decimal_of(struct kevy_bytes number)
{
    struct kevy_reader text = kevy_reader_of(number);
    struct decimal decimal = { .is_negative = accept(&text, "-") };

    decimal.whole = take_digits(&text);
    if (accept(&text, "."))
        decimal.fraction = take_digits(&text);
    if (accept(&text, "eE"))
        decimal.exponent = take_exponent(&text);
    return decimal;
}

static int digit_at(const struct decimal *decimal, int64_t place)
{
    bool is_whole = place >= decimal->exponent;
    struct kevy_bytes digits = is_whole ? decimal->whole : decimal->fraction;
    int64_t index = decimal->exponent - place - 1 + (is_whole ? (int64_t)digits.len : 0);

    return (uint64_t)index < digits.len ? digits.data[index] - '0' : 0;
}

static void widen(struct places *places, const struct decimal *decimal)
{
    int64_t low = decimal->exponent - (int64_t)decimal->fraction.len;
    int64_t high = decimal->exponent + (int64_t)decimal->whole.len;

    places->low = low < places->low ? low : places->low;
    places->high = high > places->high ? high : places->high;
}

static int compare_sizes(const struct decimal *one, const struct decimal *other,
                         struct places places)
{
    int order = 0;

    for (int64_t place = places.high - 1; place >= places.low && order == 0; place--)
        order = digit_at(one, place) - digit_at(other, place);
    return order;
}

/* Writes a digit for each place, the highest first. Returns the carry out of that. */
static int combine(const struct decimal *larger, const struct decimal *smaller,
                   struct places places, char *digits_out)
{
    int sign = larger->is_negative == smaller->is_negative ? 1 : -1;
    int carry = 0;

    for (int64_t place = places.low; place < places.high; place++) {
        int digit = digit_at(larger, place) + sign * digit_at(smaller, place) + carry;

        carry = digit < 0 ? -1 : digit / 10;
        digits_out[places.high - 1 - place] = (char)('0' + digit - 10 * carry);
    }
    return carry;
}

static void put_digits(struct kevy_bytes whole, struct kevy_bytes fraction, struct kevy_buffer *out)
{
    while (whole.len > 1 && whole.data[0] == '0')
        whole = kevy_bytes_after(whole, 1);
    kevy_buffer_append(out, whole);
    if (fraction.len == 0)
        return;
    kevy_buffer_append(out, KEVY_BYTES("."));
    kevy_buffer_append(out, fraction);
}

bool kevy_json_add(struct kevy_bytes left, struct kevy_bytes right, struct kevy_buffer *out)
{
    struct decimal terms[] = { decimal_of(left), decimal_of(right) };
    struct places places = { kevy_json_is_integer(left) && kevy_json_is_integer(right) ? 0 : -1,
                             1 };
    char digits[KEVY_MAX_SUM_DIGITS + KEVY_MAX_SUM_DECIMALS] = { 0 };

    widen(&places, &terms[0]);
    widen(&places, &terms[1]);
    if (places.low < -KEVY_MAX_SUM_DECIMALS || places.high > KEVY_MAX_SUM_DIGITS)
        return false;
    places.high += places.high < KEVY_MAX_SUM_DIGITS;
    int order = compare_sizes(&terms[0], &terms[1], places);
    const struct decimal *larger = &terms[order < 0];
    const struct decimal *smaller = &terms[order >= 0];

    if (combine(larger, smaller, places, digits) != 0)
        return false;
    if (larger->is_negative && (order != 0 || smaller->is_negative))
        kevy_buffer_append(out, KEVY_BYTES("-"));
    put_digits((struct kevy_bytes){ digits, (size_t)places.high },
               (struct kevy_bytes){ digits + places.high, (size_t)-places.low }, out);
    return true;
}
