/* Integers as Redis writes and reads them. */
#ifndef KEVY_BASE_NUMBER_H
#define KEVY_BASE_NUMBER_H
#include "base/bytes.h"

#define KEVY_INTEGER_TEXT_MAX ((size_t)20) /* "-9223372036854775808" */

/* Accepts only the form that kevy_write_integer() gives: no blanks, plus sign or leading zeros. */
bool kevy_parse_integer(struct kevy_bytes text, int64_t *number_out);

/* Any form that strtoull() takes, such as "007", in up to 127 bytes. */
bool kevy_parse_unsigned_loosely(struct kevy_bytes text, uint64_t *number_out);

/* The decimal digits that the text starts with, if any. */
static inline struct kevy_bytes kevy_leading_digits(struct kevy_bytes text)
{
    size_t len = 0;

    while (len < text.len && text.data[len] >= '0' && text.data[len] <= '9')
        len++;
    return (struct kevy_bytes){ text.data, len };
}

/* Return the end of the text, which has no terminator. */
char *kevy_write_unsigned(char *to, uint64_t number);
char *kevy_write_integer(char *to, int64_t number);

static inline struct kevy_bytes kevy_integer_text(char room[KEVY_INTEGER_TEXT_MAX], int64_t number)
{
    return (struct kevy_bytes){ room, (size_t)(kevy_write_integer(room, number) - room) };
}
#endif
