/* Changes sorted sets. */
#include <math.h>

#include "keyspace/members.h"
#include "keyspace/zset.h"
#include "keyspace/zset_forms.h"

/* A write that begins only when there is something to change. */
struct change {
    struct kevy_key *key;
    struct kevy_write write;
    bool has_begun;
};

static void begin(struct change *change)
{
    if (!change->has_begun)
        change->write = kevy_write_begin(change->key);
    change->has_begun = true;
}

static enum kevy_status commit(struct change *change, enum kevy_effect_kind kind,
                               const struct kevy_payload *payload)
{
    if (!change->has_begun)
        return KEVY_OK;
    if (kevy_zset_count(change->key) == 0)
        KEVY_TRY(kevy_write_removal(&change->write));
    return kevy_write_commit(&change->write, kind, payload);
}

static enum kevy_status edit_packed(struct change *change, struct kevy_packed_stretch removed,
                                    const struct kevy_scored *added)
{
    struct kevy_key *key = change->key;
    struct kevy_value value = {
        KEVY_ENCODING_PACKED_ZSET,
        kevy_packed_zset_edit(kevy_zset_packed(key), removed, added, kevy_key_values(key)->room),
    };

    return kevy_write_value(&change->write, value, kevy_key_deadline_ms(key));
}

static enum kevy_status add_to_ranking(const struct kevy_key *key, struct kevy_ranking *ranking,
                                       struct kevy_scored scored)
{
    return kevy_ranking_set(kevy_key_pool(key), ranking, scored.member,
                            kevy_number_of_score(scored.score));
}

KEVY_RARE static enum kevy_status make_large(struct change *change)
{
    struct kevy_values *values = kevy_key_values(change->key);
    struct kevy_reader list = kevy_packed_zset_list(kevy_zset_packed(change->key));
    enum kevy_status status = KEVY_OK;
    struct kevy_scored scored;
    struct kevy_value value;

    KEVY_TRY(kevy_value_new_large(values, KEVY_ENCODING_ZSET, &value));
    while (status == KEVY_OK && kevy_scored_next(&list, &scored))
        status = add_to_ranking(change->key, kevy_value_large(value), scored);
    if (status == KEVY_OK)
        return kevy_write_value(&change->write, value, kevy_key_deadline_ms(change->key));
    kevy_value_release(values, value);
    return status;
}

static enum kevy_status set(struct change *change, struct kevy_scored scored,
                            struct kevy_zset_found *old)
{
    struct kevy_key *key = change->key;

    if (old->exists && old->score == scored.score)
        return KEVY_OK;
    begin(change);
    if (kevy_zset_ranking(key) != NULL)
        return kevy_ranking_put(kevy_key_pool(key), kevy_zset_ranking(key), &old->spot,
                                kevy_number_of_score(scored.score));
    if (old->exists || kevy_packed_zset_has_room(kevy_zset_packed(key), scored.member))
        return edit_packed(change, old->stretch, &scored);
    KEVY_TRY(make_large(change));
    return add_to_ranking(key, kevy_zset_ranking(key), scored);
}

/* A sum that is not a number passes, to be refused as such. */
static bool is_allowed(unsigned conditions, const struct kevy_zset_found *old, double score)
{
    if (!old->exists)
        return (conditions & KEVY_ZSET_ONLY_EXISTING) == 0;
    return (conditions & KEVY_ZSET_ONLY_NEW) == 0 &&
           ((conditions & KEVY_ZSET_ONLY_GREATER) == 0 || !(score <= old->score)) &&
           ((conditions & KEVY_ZSET_ONLY_LESS) == 0 || !(score >= old->score));
}

enum kevy_status kevy_zset_add(struct kevy_key *key, struct kevy_bytes list, unsigned conditions,
                               struct kevy_zset_tally *tally_out)
{
    struct kevy_payload payload = { .has_number = true, .number = conditions, .bytes = list };
    struct kevy_reader rest = kevy_reader_of(list);
    struct change change = { .key = key };
    struct kevy_zset_found old;
    struct kevy_scored scored;

    *tally_out = (struct kevy_zset_tally){ 0 };
    for (size_t i = 0; kevy_scored_next(&rest, &scored); i++) {
        kevy_members_look_ahead_in(key, i, rest, 2);
        KEVY_TRY(kevy_zset_find(key, scored.member, &old));
        if (!is_allowed(conditions, &old, scored.score))
            continue;
        KEVY_TRY(set(&change, scored, &old));
        tally_out->added += !old.exists;
        tally_out->updated += old.exists && old.score != scored.score;
    }
    return commit(&change, KEVY_EFFECT_ZSET_ADD, &payload);
}

enum kevy_status kevy_zset_increment(struct kevy_key *key, struct kevy_scored step,
                                     unsigned conditions, double *score_out)
{
    struct change change = { .key = key };
    struct kevy_zset_found old;
    uint64_t room;

    KEVY_TRY(kevy_zset_find(key, step.member, &old));
    *score_out = old.exists ? old.score + step.score : step.score;
    if (!is_allowed(conditions, &old, *score_out))
        return KEVY_NOT_FOUND;
    if (isnan(*score_out))
        return KEVY_NOT_FLOAT;
    KEVY_TRY(set(&change, (struct kevy_scored){ step.member, *score_out }, &old));
    struct kevy_bytes list[] = { step.member, kevy_stored_score(*score_out, &room) };

    return commit(&change, KEVY_EFFECT_ZSET_ADD,
                  &(struct kevy_payload){ .has_number = true, .list = list, .list_count = 2 });
}

static enum kevy_status delete_member(struct change *change, struct kevy_bytes member)
{
    struct kevy_key *key = change->key;
    struct kevy_zset_found old;

    KEVY_TRY(kevy_zset_find(key, member, &old));
    if (!old.exists)
        return KEVY_OK;
    begin(change);
    if (kevy_zset_ranking(key) == NULL)
        return edit_packed(change, old.stretch, NULL);
    return kevy_ranking_remove(kevy_key_pool(key), kevy_zset_ranking(key), &old.spot);
}

enum kevy_status kevy_zset_delete(struct kevy_key *key, const struct kevy_bytes *members,
                                  size_t count, size_t *removed_out)
{
    struct change change = { .key = key };
    size_t count_before = kevy_zset_count(key);

    for (size_t i = 0; i < count; i++)
        KEVY_TRY(delete_member(&change, members[i]));
    *removed_out = count_before - kevy_zset_count(key);
    return commit(&change, KEVY_EFFECT_ZSET_DELETE,
                  &(struct kevy_payload){ .list = members, .list_count = count });
}

static enum kevy_status remove_span(struct change *change, struct kevy_zset_span span)
{
    struct kevy_key *key = change->key;
    struct kevy_ranking *ranking = kevy_zset_ranking(key);

    if (span.count == kevy_zset_count(key))
        return kevy_write_removal(&change->write);
    if (ranking != NULL)
        return kevy_ranking_remove_range(kevy_key_pool(key), ranking, span.first, span.count);
    return edit_packed(change,
                       kevy_packed_zset_range(kevy_zset_packed(key), span.first, span.count), NULL);
}

enum kevy_status kevy_zset_delete_span(struct kevy_key *key, struct kevy_zset_span span)
{
    char count[KEVY_VARINT_MAX];
    struct kevy_payload payload = {
        .has_number = true,
        .number = span.first,
        .bytes = { count, (size_t)(kevy_write_varint(count, span.count) - count) },
    };
    struct change change = { .key = key };

    if (span.count == 0)
        return KEVY_OK;
    begin(&change);
    KEVY_TRY(remove_span(&change, span));
    return kevy_write_commit(&change.write, KEVY_EFFECT_ZSET_DELETE_SPAN, &payload);
}

static enum kevy_status replay_addition(struct kevy_key *key, struct kevy_reader *payload)
{
    unsigned conditions = (unsigned)kevy_read_varint(payload);
    struct kevy_zset_tally tally;

    KEVY_TRY(kevy_zset_add(key, kevy_reader_rest(payload), conditions, &tally));
    return tally.added + tally.updated > 0 ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status replay_span(struct kevy_key *key, struct kevy_reader *payload)
{
    size_t first = kevy_read_varint(payload);
    size_t count = kevy_read_varint(payload);

    if (payload->failed || first > kevy_zset_count(key) || count > kevy_zset_count(key) - first)
        return KEVY_INVALID;
    return kevy_zset_delete_span(key, (struct kevy_zset_span){ first, count });
}

enum kevy_status kevy_zset_replay(struct kevy_key *key, struct kevy_replayed *effect)
{
    const struct kevy_bytes *members;
    size_t count;
    size_t removed;

    if (effect->kind == KEVY_EFFECT_ZSET_ADD)
        return replay_addition(key, &effect->payload);
    if (effect->kind == KEVY_EFFECT_ZSET_DELETE_SPAN)
        return replay_span(key, &effect->payload);
    KEVY_TRY(kevy_replayed_list(effect, 1, &members, &count));
    return kevy_zset_delete(key, members, count, &removed);
}
