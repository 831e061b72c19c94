/* What every handler does with its arguments. */
#ifndef KEVY_COMMANDS_ARGUMENTS_H
#define KEVY_COMMANDS_ARGUMENTS_H
#include "base/number.h"
#include "commands/call.h"
#include "keyspace/key.h"

/* Open the key that is the first argument. */
static inline enum kevy_status kevy_open_first(struct kevy_call *call, struct kevy_key *key_out)
{
    return kevy_key_open(call->db, call->argv[1], key_out);
}

static inline enum kevy_status kevy_open_first_as(struct kevy_call *call, enum kevy_type type,
                                                  struct kevy_key *key_out)
{
    return kevy_key_open_as(call->db, call->argv[1], type, key_out);
}

static inline enum kevy_status kevy_integer_of(struct kevy_bytes text, int64_t *number_out)
{
    return kevy_parse_integer(text, number_out) ? KEVY_OK : KEVY_NOT_INTEGER;
}
#endif
