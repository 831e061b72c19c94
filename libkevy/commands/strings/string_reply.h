/* Replies with a stored string, copying it once. */
#ifndef KEVY_COMMANDS_STRING_REPLY_H
#define KEVY_COMMANDS_STRING_REPLY_H
#include "keyspace/string.h"
#include "protocol/reply.h"

static inline enum kevy_status
kevy_reply_range(struct kevy_reply *reply, const struct kevy_key *key, size_t offset, size_t len)
{
    char *room = kevy_reply_bulk_room(reply, len);

    return room != NULL ? kevy_string_read(key, offset, len, room) : KEVY_NO_MEMORY;
}

/* Null for a missing key. */
static inline enum kevy_status kevy_reply_string(struct kevy_reply *reply,
                                                 const struct kevy_key *key)
{
    struct kevy_bytes whole;

    if (!kevy_key_exists(key))
        return kevy_reply_null(reply);
    if (kevy_string_lend(key, &whole))
        return kevy_reply_bulk(reply, whole);
    return kevy_reply_range(reply, key, 0, kevy_string_length(key));
}
#endif
