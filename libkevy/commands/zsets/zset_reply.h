/* The forms in which the members of a sorted set are answered. */
#ifndef KEVY_COMMANDS_ZSET_REPLY_H
#define KEVY_COMMANDS_ZSET_REPLY_H
#include "keyspace/zset.h"
#include "protocol/reply.h"

enum kevy_scored_form {
    KEVY_MEMBERS_ONLY,
    KEVY_FLAT_PAIRS, /* member, score, member, score... */
    KEVY_NESTED_PAIRS,
};

/* The form that WITHSCORES asks for depends on the protocol. */
enum kevy_scored_form kevy_scored_form_of(const struct kevy_reply *reply, bool with_scores);

/* Writes a member and then its score to the reply. */
kevy_scored_visitor kevy_reply_scored;

/* Writes the header for `count` members, and returns what writes each of them to the reply. */
kevy_scored_visitor *kevy_reply_scored_array(struct kevy_reply *reply, size_t count,
                                             enum kevy_scored_form form);
#endif
