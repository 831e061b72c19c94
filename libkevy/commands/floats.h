/* Floats as INCRBYFLOAT reads and writes them: in extended precision, and with no exponent. */
#ifndef KEVY_COMMANDS_FLOATS_H
#define KEVY_COMMANDS_FLOATS_H
#include "base/bytes.h"
#include "base/status.h"

#define KEVY_FLOAT_TEXT_MAX ((size_t)5120) /* enough for the largest, written out in full */

/* KEVY_NOT_FLOAT for blanks, NaN and whatever is out of range. Accepts "inf". */
enum kevy_status kevy_float_of(struct kevy_bytes text, long double *number_out);

/* Rounds a finite number to 17 places and drops the zeros at its end. */
struct kevy_bytes kevy_format_float(char room[KEVY_FLOAT_TEXT_MAX], long double number);
#endif
