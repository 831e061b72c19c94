/* Builds a payload's value on a workbench. A fault can show anywhere in a payload, and this way it
 * has changed nothing; and the value reaches its key as one effect. */
#include "keyspace/hash.h"
#include "keyspace/keyspace.h"
#include "keyspace/list.h"
#include "keyspace/parcel.h"
#include "keyspace/set.h"
#include "keyspace/stream_group.h"
#include "keyspace/string.h"
#include "keyspace/workbench.h"
#include "keyspace/zset.h"
#include "rdb/dump.h"
#include "rdb/module_values.h"
#include "rdb/payload.h"
#include "rdb/words.h"

enum { CLAIMS_MAX = 64 };

struct builder {
    struct kevy_rdb_sink sink;
    struct kevy_key key;
    enum kevy_type type;
    int64_t now_ms;
    bool has_dropped_fields;

    /* The elements that have yet to be added. */
    size_t count;
    struct kevy_rdb_words words;
    struct kevy_buffer scored;
    struct kevy_buffer field_deadlines_ms;
};

static struct builder *builder_of(struct kevy_rdb_sink *sink)
{
    return (struct builder *)sink;
}

static enum kevy_status add_words(struct builder *builder, const struct kevy_bytes *words,
                                  size_t *added_out)
{
    struct kevy_key *key = &builder->key;

    if (builder->type == KEVY_TYPE_HASH)
        return kevy_hash_build(key, words, builder->count,
                               KEVY_ITEMS(&builder->field_deadlines_ms, int64_t), added_out);
    if (builder->type == KEVY_TYPE_SET)
        return kevy_set_add(key, words, builder->count, added_out);
    *added_out = builder->count;
    return kevy_list_push(key, KEVY_LIST_TAIL, words, builder->count);
}

/* If fewer are added, a name came twice. */
static enum kevy_status add_elements(struct builder *builder)
{
    struct kevy_zset_tally tally;
    struct kevy_bytes *words;

    if (builder->count == 0)
        return KEVY_OK;
    if (!kevy_rdb_words_lend(&builder->words, &words) || builder->scored.failed ||
        builder->field_deadlines_ms.failed)
        return KEVY_NO_MEMORY;
    if (builder->type == KEVY_TYPE_ZSET)
        KEVY_TRY(kevy_zset_add(&builder->key, kevy_buffer_bytes(&builder->scored), 0, &tally));
    else
        KEVY_TRY(add_words(builder, words, &tally.added));
    if (tally.added != builder->count)
        return KEVY_CORRUPT;
    builder->count = 0;
    builder->scored.len = 0;
    builder->field_deadlines_ms.len = 0;
    kevy_rdb_words_clear(&builder->words);
    return KEVY_OK;
}

static void keep_element(struct builder *builder, const struct kevy_rdb_element *element)
{
    if (builder->type == KEVY_TYPE_ZSET)
        kevy_scored_put(&builder->scored, (struct kevy_scored){ element->text, element->score });
    else
        kevy_rdb_words_add(&builder->words, element->text);
    if (builder->type == KEVY_TYPE_HASH) {
        kevy_rdb_words_add(&builder->words, element->value);
        kevy_buffer_put(&builder->field_deadlines_ms, &element->deadline_ms, sizeof(int64_t));
    }
    builder->count++;
}

static enum kevy_status take_element(struct kevy_rdb_sink *sink,
                                     const struct kevy_rdb_element *element)
{
    struct builder *builder = builder_of(sink);

    if (builder->type == KEVY_TYPE_STRING)
        return kevy_string_set(&builder->key, element->text, KEVY_NO_DEADLINE);
    if (kevy_is_past(element->deadline_ms, builder->now_ms)) {
        builder->has_dropped_fields = true;
        return KEVY_OK;
    }
    if (kevy_rdb_words_size(&builder->words) + builder->scored.len >= KEVY_RDB_WRITE_BYTES)
        KEVY_TRY(add_elements(builder));
    keep_element(builder, element);
    return KEVY_OK;
}

static enum kevy_status take_entry(struct kevy_rdb_sink *sink, struct kevy_stream_id id,
                                   const struct kevy_bytes *pairs, size_t count)
{
    return kevy_stream_add(&builder_of(sink)->key, id, pairs, count);
}

/* Finds it afterwards, since its serial is needed. */
static enum kevy_status create_group(struct kevy_key *key, const struct kevy_rdb_group *group,
                                     struct kevy_party *party_out)
{
    enum kevy_status status = kevy_party_find(key, NULL, group->name, party_out);

    if (status != KEVY_NOT_FOUND)
        return status == KEVY_OK ? KEVY_CORRUPT : status;
    KEVY_TRY(kevy_group_create(key, group->name, group->progress));
    return kevy_party_find(key, NULL, group->name, party_out);
}

/* A stream without entries comes into being with a group, which need not stay. */
static enum kevy_status take_history(struct kevy_rdb_sink *sink, struct kevy_stream_history history)
{
    struct kevy_key *key = &builder_of(sink)->key;
    struct kevy_party group;

    if (!kevy_key_exists(key)) {
        KEVY_TRY(create_group(key, &(struct kevy_rdb_group){ .name = KEVY_BYTES("") }, &group));
        KEVY_TRY(kevy_group_destroy(key, &group));
    }
    return kevy_stream_set_history(key, history);
}

/* Entries that were delivered together are claimed together. */
static enum kevy_status claim_all(struct kevy_key *key, const struct kevy_party *group,
                                  struct kevy_party *consumer, const struct kevy_pending *pending,
                                  const struct kevy_pending *end)
{
    struct kevy_claim claim = { .is_forced = true, .counting = KEVY_COUNT_GIVEN };
    struct kevy_delivery deliveries[CLAIMS_MAX];

    while (pending < end) {
        size_t count = 0;

        claim.delivered_ms = pending->delivered_ms;
        for (; pending < end && pending->delivered_ms == claim.delivered_ms && count < CLAIMS_MAX;
             pending++)
            deliveries[count++] = (struct kevy_delivery){ pending->id, pending->delivery_count };
        KEVY_TRY(kevy_pending_claim(key, group, consumer, &claim, deliveries, &count));
    }
    return KEVY_OK;
}

static enum kevy_status add_consumer(struct kevy_key *key, const struct kevy_party *group,
                                     const struct kevy_rdb_consumer *consumer,
                                     const struct kevy_pending **pending)
{
    struct kevy_party party;
    enum kevy_status status = kevy_party_find(key, group, consumer->name, &party);

    if (status != KEVY_NOT_FOUND)
        return status == KEVY_OK ? KEVY_CORRUPT : status;
    KEVY_TRY(kevy_consumer_create(key, group, consumer->name, 0, &party));
    if (consumer->pending_count > 0) {
        KEVY_TRY(claim_all(key, group, &party, *pending, *pending + consumer->pending_count));
        *pending += consumer->pending_count;
    }
    party.times = consumer->times;
    return kevy_consumer_retime(key, &party);
}

static enum kevy_status take_group(struct kevy_rdb_sink *sink, const struct kevy_rdb_group *group)
{
    struct kevy_key *key = &builder_of(sink)->key;
    const struct kevy_pending *pending = group->pending;
    struct kevy_party party;

    KEVY_TRY(create_group(key, group, &party));
    for (size_t i = 0; i < group->consumer_count; i++)
        KEVY_TRY(add_consumer(key, &party, &group->consumers[i], &pending));
    return KEVY_OK;
}

static enum kevy_status begin_value(struct kevy_rdb_sink *sink, const struct kevy_rdb_key *key)
{
    builder_of(sink)->type = key->type;
    return KEVY_OK;
}

static enum kevy_status end_value(struct kevy_rdb_sink *sink, const struct kevy_rdb_key *key)
{
    struct builder *builder = builder_of(sink);

    (void)key;
    KEVY_TRY(add_elements(builder));
    return kevy_key_exists(&builder->key) || builder->has_dropped_fields ? KEVY_OK : KEVY_CORRUPT;
}

/* Most faults show without building, which may take far more memory than the payload has. */
static enum kevy_status build_redis_value(struct builder *builder, struct kevy_bytes payload,
                                          struct kevy_error *error)
{
    struct kevy_rdb_key key = { .deadline_ms = KEVY_NO_DEADLINE };

    KEVY_TRY(kevy_rdb_read_value(payload, key, &(struct kevy_rdb_sink){ 0 }, error));
    return kevy_rdb_read_value(payload, key, &builder->sink, error);
}

static enum kevy_status build(struct builder *builder, struct kevy_bytes payload,
                              int64_t deadline_ms, struct kevy_error *error)
{
    enum kevy_status status = kevy_rdb_build_module_value(&builder->key, kevy_rdb_unseal(payload));

    if (status == KEVY_NOT_FOUND)
        status = build_redis_value(builder, payload, error);
    if (status != KEVY_OK || !kevy_key_exists(&builder->key))
        return status;
    return kevy_key_set_deadline(&builder->key, deadline_ms);
}

enum kevy_status kevy_rdb_make_parcel(struct kevy_db *db, struct kevy_bytes payload,
                                      int64_t deadline_ms, struct kevy_buffer *parcel,
                                      struct kevy_error *error)
{
    struct kevy_keyspace *keyspace = db->keyspace;
    struct builder builder = {
        .sink = { begin_value, take_element, take_entry, take_history, take_group,
                  .end = end_value },
        .now_ms = keyspace->now_ms,
    };
    enum kevy_status status =
        kevy_workbench_open(&keyspace->workbench, keyspace->seed, &builder.key);

    if (status == KEVY_OK)
        status = build(&builder, payload, deadline_ms, error);
    if (status == KEVY_OK && kevy_key_exists(&builder.key))
        status = kevy_parcel_pack(&builder.key, parcel);
    kevy_workbench_close(&keyspace->workbench, &builder.key, status, parcel->len);
    kevy_rdb_words_free(&builder.words);
    kevy_buffer_free(&builder.scored);
    kevy_buffer_free(&builder.field_deadlines_ms);
    return parcel->failed ? KEVY_NO_MEMORY : status;
}
