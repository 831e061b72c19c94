/* Adds JSON numbers digit by digit, so that nothing is rounded. */
#ifndef KEVY_JSON_SUM_H
#define KEVY_JSON_SUM_H
#include "base/buffer.h"
#include "base/limits.h"

/* A buffer of this size never has to grow for a sum. */
enum { KEVY_SUM_TEXT_MAX = KEVY_MAX_SUM_DIGITS + KEVY_MAX_SUM_DECIMALS + sizeof "-." };

/* Whether a number is written with neither a point nor an exponent. */
bool kevy_json_is_integer(struct kevy_bytes number);

/* Appends the sum, with no exponent and as many decimals as the finer of the two has; one at least,
 * unless both are integers. False if any of the three has too many digits. */
bool kevy_json_add(struct kevy_bytes left, struct kevy_bytes right, struct kevy_buffer *out);
#endif
