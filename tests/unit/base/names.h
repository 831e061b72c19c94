/* Numbered names for keys and fields, so that a model can be an array. */
#ifndef TESTS_UNIT_BASE_NAMES_H
#define TESTS_UNIT_BASE_NAMES_H
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"

enum { NAME_COUNT = 20000, NAME_BYTES_MAX = 2400 };

/* Number zero has the empty name, and a few have long ones that differ only at the end. The bytes
 * last for good. */
static inline struct kevy_bytes name_of(size_t number)
{
    static char *names[NAME_COUNT];
    int len = number % 101 == 3 ? NAME_BYTES_MAX : number % 23 == 5 ? 254 + (int)(number % 3) : 0;

    if (number == 0)
        return KEVY_BYTES("");
    if (names[number] == NULL && asprintf(&names[number], "%0*zu", len, number) < 0)
        abort();
    return kevy_bytes_of(names[number]);
}

static inline size_t number_of(struct kevy_bytes name)
{
    size_t number = 0;

    for (size_t i = 0; i < name.len; i++)
        number = number * 10 + (size_t)(name.data[i] - '0');
    return number;
}
#endif
