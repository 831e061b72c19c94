/* Sizes and durations as settings give them: a whole number and a unit, such as "64mb" or "7d". */
#ifndef KEVY_CONFIG_AMOUNT_H
#define KEVY_CONFIG_AMOUNT_H
#include "base/bytes.h"

enum kevy_measure { KEVY_IN_BYTES, KEVY_IN_MS };

struct kevy_unit {
    const char *name;
    int64_t amount;
};

/* Only a size may lack its unit. */
bool kevy_amount_parse(struct kevy_bytes text, enum kevy_measure measure, int64_t *amount_out);

/* The largest unit that divides an amount which kevy_amount_parse() could give. */
struct kevy_unit kevy_amount_unit(int64_t amount, enum kevy_measure measure);
#endif
