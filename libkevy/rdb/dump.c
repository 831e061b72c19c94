/* Tells a writer what a key holds. */
#include "rdb/dump.h"

#include "keyspace/hash.h"
#include "keyspace/list.h"
#include "keyspace/set.h"
#include "keyspace/string.h"
#include "keyspace/zset.h"
#include "rdb/module_values.h"
#include "rdb/payload.h"
#include "rdb/writer_parts.h"

struct dump {
    const struct kevy_key *key;
    struct kevy_rdb_writer writer;
    struct kevy_buffer pairs;
    struct kevy_buffer consumers;
    struct kevy_buffer pending;
    bool has_activity; /* that only a later version keeps */
};

/* A writer fails only by its buffer. */
static void put_element(struct dump *dump, const struct kevy_rdb_element *element)
{
    dump->writer.sink.element(&dump->writer.sink, element);
}

/* A long one is in pieces, and so cannot be lent. */
static enum kevy_status put_string(struct dump *dump)
{
    size_t len = kevy_string_length(dump->key);

    kevy_rdb_put_length(dump->writer.out, len);
    char *room = kevy_buffer_extend(dump->writer.out, len);

    return room != NULL ? kevy_string_read(dump->key, 0, len, room) : KEVY_NO_MEMORY;
}

static enum kevy_status put_list(struct dump *dump)
{
    struct kevy_rdb_element element = { 0 };
    struct kevy_list_walk walk;

    KEVY_TRY(kevy_list_walk(dump->key, KEVY_LIST_HEAD, 0, &walk));
    for (size_t left = kevy_list_count(dump->key); left > 0; left--) {
        KEVY_TRY(kevy_list_step(&walk, &element.text));
        put_element(dump, &element);
    }
    return KEVY_OK;
}

static void put_field(void *dump, struct kevy_bytes name, const struct kevy_field *field)
{
    put_element(dump, &(struct kevy_rdb_element){ name, field->value, field->deadline_ms, 0 });
}

static void put_member(void *dump, struct kevy_bytes member, struct kevy_bytes value)
{
    (void)value;
    put_element(dump, &(struct kevy_rdb_element){ .text = member });
}

static void put_scored(void *dump, struct kevy_scored scored)
{
    put_element(dump, &(struct kevy_rdb_element){ scored.member, .score = scored.score });
}

static enum kevy_status put_entry(struct dump *dump, struct kevy_stream_entry entry)
{
    struct kevy_bytes pair[2];

    dump->pairs.len = 0;
    while (kevy_stream_next_field(&entry, &pair[0], &pair[1]))
        kevy_buffer_put(&dump->pairs, pair, sizeof pair);
    if (dump->pairs.failed)
        return KEVY_NO_MEMORY;
    return kevy_rdb_write_entry(&dump->writer.sink, entry.id,
                                KEVY_ITEMS(&dump->pairs, struct kevy_bytes),
                                KEVY_ITEM_COUNT(&dump->pairs, pair));
}

static enum kevy_status list_consumer(struct dump *dump, const struct kevy_party *party)
{
    struct kevy_pending_walk walk;
    struct kevy_pending pending;

    KEVY_TRY(kevy_pending_walk(dump->key, party, KEVY_ALL_IDS, KEVY_OLDEST_FIRST, &walk));
    struct kevy_rdb_consumer consumer = { party->name, party->times, walk.span.left };

    kevy_buffer_put(&dump->consumers, &consumer, sizeof consumer);
    while (walk.span.left > 0) {
        KEVY_TRY(kevy_pending_next(&walk, &pending));
        kevy_buffer_put(&dump->pending, &pending, sizeof pending);
    }
    return dump->consumers.failed || dump->pending.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

typedef enum kevy_status party_step(struct dump *dump, const struct kevy_party *party);

static enum kevy_status for_each_party(struct dump *dump, const struct kevy_party *group,
                                       party_step *step)
{
    struct kevy_party party;
    uint64_t count;

    KEVY_TRY(kevy_party_count(dump->key, group, &count));
    for (uint64_t i = 0; i < count; i++) {
        KEVY_TRY(kevy_party_at(dump->key, group, i, &party));
        KEVY_TRY(step(dump, &party));
    }
    return KEVY_OK;
}

static enum kevy_status put_group(struct dump *dump, const struct kevy_party *party)
{
    dump->consumers.len = 0;
    dump->pending.len = 0;
    KEVY_TRY(for_each_party(dump, party, list_consumer));
    struct kevy_rdb_group group = {
        .name = party->name,
        .progress = party->progress,
        .consumers = KEVY_ITEMS(&dump->consumers, struct kevy_rdb_consumer),
        .consumer_count = KEVY_ITEM_COUNT(&dump->consumers, struct kevy_rdb_consumer),
        .pending = KEVY_ITEMS(&dump->pending, struct kevy_pending),
        .pending_count = KEVY_ITEM_COUNT(&dump->pending, struct kevy_pending),
    };

    return kevy_rdb_write_group(&dump->writer.sink, &group);
}

static enum kevy_status put_stream(struct dump *dump)
{
    struct kevy_stream_walk walk;
    struct kevy_stream_entry entry;

    KEVY_TRY(kevy_stream_walk(dump->key, KEVY_ALL_IDS, KEVY_OLDEST_FIRST, &walk));
    while (walk.span.left > 0) {
        KEVY_TRY(kevy_stream_next(&walk, &entry));
        KEVY_TRY(put_entry(dump, entry));
    }
    KEVY_TRY(kevy_rdb_write_history(&dump->writer.sink, kevy_stream_history_of(dump->key)));
    return for_each_party(dump, NULL, put_group);
}

static enum kevy_status put_content(struct dump *dump)
{
    const struct kevy_key *key = dump->key;

    switch (kevy_key_type(key)) {
    case KEVY_TYPE_STRING:
        return put_string(dump);
    case KEVY_TYPE_HASH:
        return kevy_hash_visit(key, put_field, dump);
    case KEVY_TYPE_LIST:
        return put_list(dump);
    case KEVY_TYPE_SET:
        return kevy_set_scan(key, &(uint64_t){ 0 }, SIZE_MAX, put_member, dump);
    case KEVY_TYPE_ZSET:
        return kevy_zset_visit(key, (struct kevy_zset_span){ 0, kevy_zset_count(key) }, false,
                               put_scored, dump);
    case KEVY_TYPE_STREAM:
        return put_stream(dump);
    default:
        return KEVY_WRONG_TYPE;
    }
}

/* In a group or a consumer. The older form is read as if each was active when last seen. */
static enum kevy_status note_activity(struct dump *dump, const struct kevy_party *party)
{
    if (party->owner == 0)
        return for_each_party(dump, party, note_activity);
    dump->has_activity |= party->times.active_ms != party->times.seen_ms;
    return KEVY_OK;
}

static enum kevy_status put_value(struct dump *dump, struct kevy_buffer *payload)
{
    struct kevy_rdb_key key = { .type = kevy_key_type(dump->key),
                                .has_field_deadlines = dump->key->entry->has_field_deadlines };
    struct kevy_rdb_sink *sink = &dump->writer.sink;
    unsigned version = key.has_field_deadlines ? KEVY_RDB_REDIS_7_4 : KEVY_RDB_REDIS_7_0;

    if (key.type == KEVY_TYPE_STREAM)
        KEVY_TRY(for_each_party(dump, NULL, note_activity));
    dump->writer =
        kevy_rdb_writer_into(payload, dump->has_activity ? KEVY_RDB_REDIS_7_2 : version, false);
    KEVY_TRY(sink->begin(sink, &key));
    KEVY_TRY(put_content(dump));
    return sink->end(sink, &key);
}

enum kevy_status kevy_rdb_dump(const struct kevy_key *key, struct kevy_buffer *payload)
{
    struct dump dump = { .key = key, .writer.version = KEVY_RDB_REDIS_7_0 };
    enum kevy_status status = kevy_rdb_put_module_value(key, payload);

    if (status == KEVY_NOT_FOUND)
        status = put_value(&dump, payload);
    kevy_rdb_seal(payload, dump.writer.version);
    kevy_rdb_writer_free(&dump.writer);
    kevy_buffer_free(&dump.pairs);
    kevy_buffer_free(&dump.consumers);
    kevy_buffer_free(&dump.pending);
    return payload->failed ? KEVY_NO_MEMORY : status;
}
