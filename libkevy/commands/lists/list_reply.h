/* The elements of a list as a reply. */
#ifndef KEVY_COMMANDS_LIST_REPLY_H
#define KEVY_COMMANDS_LIST_REPLY_H
#include "keyspace/list.h"
#include "protocol/reply.h"

/* A bulk for each of `count` elements, which lie behind the first `skipped` from that end. */
static inline enum kevy_status kevy_reply_elements(struct kevy_reply *reply,
                                                   const struct kevy_key *key,
                                                   enum kevy_list_end from, size_t skipped,
                                                   size_t count)
{
    struct kevy_list_walk walk;
    struct kevy_bytes element;

    KEVY_TRY(kevy_list_walk(key, from, skipped, &walk));
    for (; count > 0; count--) {
        KEVY_TRY(kevy_list_step(&walk, &element));
        kevy_reply_bulk(reply, element);
    }
    return KEVY_OK;
}
#endif
