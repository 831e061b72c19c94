#include "config/amount.h"

#include "base/limits.h"
#include "base/number.h"

/* Redis's units, where "k" is 1000 and "kb" is 1024, and the IEC's. Those that are shown come
 * first, from the largest. */
static const struct kevy_unit sizes[] = {
    { "gb", KEVY_GIB },  { "mb", KEVY_MIB },  { "kb", KEVY_KIB },  { "b", 1 },
    { "gib", KEVY_GIB }, { "mib", KEVY_MIB }, { "kib", KEVY_KIB }, { "", 1 },
    { "g", 1000000000 }, { "m", 1000000 },    { "k", 1000 },       { NULL, 0 },
};

static const struct kevy_unit durations[] = {
    { "w", 604800000 }, { "d", 86400000 }, { "h", 3600000 },
    { "m", 60000 },     { "s", 1000 },     { NULL, 0 },
};

static const struct kevy_unit *const units[] = {
    [KEVY_IN_BYTES] = sizes, [KEVY_IN_MS] = durations
};

bool kevy_amount_parse(struct kevy_bytes text, enum kevy_measure measure, int64_t *amount_out)
{
    struct kevy_bytes digits = kevy_leading_digits(text);
    const struct kevy_unit *unit = units[measure];

    text = kevy_bytes_after(text, digits.len);
    if (text.len > 1)
        kevy_bytes_skip(&text, KEVY_BYTES(" "));
    while (unit->name != NULL && !kevy_bytes_is(text, unit->name))
        unit++;
    return unit->name != NULL && kevy_parse_integer(digits, amount_out) &&
           !__builtin_mul_overflow(*amount_out, unit->amount, amount_out);
}

struct kevy_unit kevy_amount_unit(int64_t amount, enum kevy_measure measure)
{
    const struct kevy_unit *unit = units[measure];

    while (amount % unit->amount != 0)
        unit++;
    return *unit;
}
