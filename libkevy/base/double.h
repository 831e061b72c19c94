/* Doubles as Valkey writes and reads scores, whatever the locale. */
#ifndef KEVY_BASE_DOUBLE_H
#define KEVY_BASE_DOUBLE_H
#include <float.h>

#include "base/bytes.h"

#define KEVY_DOUBLE_TEXT_MAX ((size_t)32)

/* A decimal number or an infinity. Refuses blanks, NaN and whatever is out of range. */
bool kevy_parse_double(struct kevy_bytes text, double *number_out);

/* For the bounds of ranges: what is out of range becomes zero or an infinity, the text ends at a
 * zero byte, and no text at all is zero. */
bool kevy_parse_double_loosely(struct kevy_bytes text, double *number_out);

/* An integer up to 2^62 is written in full, and any other number with the fewest digits that read
 * back as it. Returns the end of the text, which has no terminator. */
char *kevy_write_double(char *to, double number);

/* Always the fewest digits, and never an exponent, so it may take over 300 bytes. */
char *kevy_write_double_plainly(char *to, double number);

/* Takes what "%.*f" wrote of a finite number with some decimals, and puts a full stop in place of
 * the locale's point, which may have several bytes. Returns the new length. */
size_t kevy_restore_point(char *text, size_t len, size_t decimals);

/* As "%.*f", with 1 to 17 decimals. */
struct kevy_fixed {
    char text[DBL_MAX_10_EXP + 48];
};
struct kevy_fixed kevy_fixed_of(double number, int decimals);
#endif
