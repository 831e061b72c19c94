/* The offset of a bit, as the bitmap commands take it. */
#ifndef KEVY_COMMANDS_BIT_OFFSET_H
#define KEVY_COMMANDS_BIT_OFFSET_H
#include "commands/arguments.h"

/* The text counts in units of that many bits. */
static inline enum kevy_status kevy_bit_offset_of(struct kevy_call *call, struct kevy_bytes text,
                                                  unsigned unit, uint64_t *offset_out)
{
    int64_t count;

    if (!kevy_parse_integer(text, &count) ||
        __builtin_mul_overflow((uint64_t)count, unit, offset_out) ||
        *offset_out / 8 >= KEVY_MAX_STRING_BYTES)
        return KEVY_REFUSE(call, "ERR bit offset is not an integer or out of range");
    return KEVY_OK;
}
#endif
