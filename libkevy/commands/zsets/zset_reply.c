#include "commands/zsets/zset_reply.h"

enum kevy_scored_form kevy_scored_form_of(const struct kevy_reply *reply, bool with_scores)
{
    if (!with_scores)
        return KEVY_MEMBERS_ONLY;
    return reply->resp3 ? KEVY_NESTED_PAIRS : KEVY_FLAT_PAIRS;
}

KEVY_HOT_LOOP static void write_member(void *reply, struct kevy_scored scored)
{
    kevy_reply_bulk(reply, scored.member);
}

KEVY_HOT_LOOP void kevy_reply_scored(void *reply, struct kevy_scored scored)
{
    kevy_reply_bulk(reply, scored.member);
    kevy_reply_double(reply, scored.score);
}

static void write_nested_pair(void *reply, struct kevy_scored scored)
{
    kevy_reply_array(reply, 2);
    kevy_reply_scored(reply, scored);
}

kevy_scored_visitor *kevy_reply_scored_array(struct kevy_reply *reply, size_t count,
                                             enum kevy_scored_form form)
{
    static kevy_scored_visitor *const writers[] = {
        [KEVY_MEMBERS_ONLY] = write_member,
        [KEVY_FLAT_PAIRS] = kevy_reply_scored,
        [KEVY_NESTED_PAIRS] = write_nested_pair,
    };

    kevy_reply_array(reply, form == KEVY_FLAT_PAIRS ? 2 * count : count);
    return writers[form];
}
