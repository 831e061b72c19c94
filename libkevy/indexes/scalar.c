#include "indexes/scalar.h"

#include <stdlib.h>

#include "base/blanks.h"
#include "base/double.h"
#include "base/number.h"
#include "values/scored.h"

static const char *const type_names[] = {
    [KEVY_STR] = "str", [KEVY_I64] = "i64", [KEVY_F64] = "f64", [KEVY_VECTOR] = "vector"
};

const char *kevy_scalar_type_name(enum kevy_scalar_type type)
{
    return type_names[type];
}

bool kevy_scalar_type_of(struct kevy_bytes word, enum kevy_scalar_type *type_out)
{
    for (*type_out = KEVY_STR; *type_out < KEVY_VECTOR; (*type_out)++) {
        if (kevy_bytes_is(word, type_names[*type_out]))
            return true;
    }
    return false;
}

struct kevy_scalar kevy_scalar_of_float(double number)
{
    return (struct kevy_scalar){ KEVY_F64, .ordinal = kevy_number_of_score(number) };
}

double kevy_scalar_float(struct kevy_scalar scalar)
{
    return kevy_score_of_number(scalar.ordinal);
}

/* Unlike Redis's integers, these may have a plus sign and leading zeros. */
static bool parse_integer(struct kevy_bytes text, struct kevy_scalar *scalar_out)
{
    bool is_negative = text.len > 0 && text.data[0] == '-';
    size_t first = is_negative || (text.len > 0 && text.data[0] == '+');
    uint64_t magnitude = 0;

    for (size_t i = first; i < text.len; i++) {
        unsigned digit = (unsigned char)text.data[i] - (unsigned)'0';

        if (digit > 9 || magnitude > KEVY_ORDINAL_OF_ZERO / 10)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    scalar_out->ordinal = KEVY_ORDINAL_OF_ZERO + (is_negative ? 0 - magnitude : magnitude);
    return first < text.len && magnitude < KEVY_ORDINAL_OF_ZERO + is_negative;
}

bool kevy_scalar_parse(enum kevy_scalar_type type, struct kevy_bytes text,
                       struct kevy_scalar *scalar_out)
{
    double number;

    *scalar_out = (struct kevy_scalar){ type, .text = text };
    if (type == KEVY_STR || text.data == NULL)
        return text.data != NULL;
    if (type == KEVY_I64)
        return parse_integer(kevy_trimmed(text), scalar_out);
    if (!kevy_parse_double(kevy_trimmed(text), &number))
        return false;
    *scalar_out = kevy_scalar_of_float(number);
    return true;
}

struct kevy_bytes kevy_scalar_text(struct kevy_scalar scalar, char room[KEVY_SCALAR_TEXT_MAX])
{
    if (scalar.type == KEVY_STR)
        return scalar.text;
    const char *end = scalar.type == KEVY_I64
                          ? kevy_write_integer(room, kevy_scalar_integer(scalar))
                          : kevy_write_double_plainly(room, kevy_scalar_float(scalar));

    return (struct kevy_bytes){ room, (size_t)(end - room) };
}

void kevy_reply_scalar(struct kevy_reply *reply, struct kevy_scalar scalar)
{
    char room[KEVY_SCALAR_TEXT_MAX];

    kevy_reply_bulk(reply, kevy_scalar_text(scalar, room));
}
