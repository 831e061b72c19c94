/* What every large value starts with. */
#ifndef KEVY_VALUES_LARGE_H
#define KEVY_VALUES_LARGE_H
#include "values/pieces.h"

struct kevy_large {
    struct kevy_pieces pieces;
    uint64_t size; /* in the type's own unit: bytes, fields... */
};
#endif
