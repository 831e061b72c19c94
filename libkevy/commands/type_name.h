/* What TYPE and SCAN call each data type. */
#ifndef KEVY_COMMANDS_TYPE_NAME_H
#define KEVY_COMMANDS_TYPE_NAME_H
#include "values/type.h"

static inline const char *kevy_type_name(enum kevy_type type)
{
    switch (type) {
    case KEVY_TYPE_STRING:
        return "string";
    case KEVY_TYPE_HASH:
        return "hash";
    case KEVY_TYPE_NONE:
        break;
    }
    return "none";
}
#endif
