#include "commands/keys/digest_value.h"

#include "commands/keys/digest.h"
#include "keyspace/document_place.h"
#include "keyspace/hash.h"
#include "keyspace/labels.h"
#include "keyspace/list.h"
#include "keyspace/series_walk.h"
#include "keyspace/set.h"
#include "keyspace/stream_pending.h"
#include "keyspace/string.h"
#include "keyspace/zset.h"
#include "json/digest.h"

enum { PARTS_PER_STEP = 16 };

static enum kevy_status step_string(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    char block[KEVY_DIGEST_BLOCK_BYTES];
    size_t offset = digesting->cursor * sizeof block;
    size_t length = kevy_string_length(key);

    if (offset >= length)
        return KEVY_NOT_FOUND;
    size_t len = kevy_min(length - offset, sizeof block);

    KEVY_TRY(kevy_string_read(key, offset, len, block));
    digesting->content +=
        kevy_digest_placed(digesting->cursor++, (struct kevy_bytes){ block, len });
    return offset + len < length ? KEVY_OK : KEVY_NOT_FOUND;
}

static enum kevy_status step_list(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    size_t count = kevy_list_count(key);
    size_t end = kevy_min(count, digesting->cursor + PARTS_PER_STEP);
    struct kevy_list_walk walk;
    struct kevy_bytes element;

    KEVY_TRY(kevy_list_walk(key, KEVY_LIST_HEAD, kevy_min(digesting->cursor, count), &walk));
    while (digesting->cursor < end) {
        KEVY_TRY(kevy_list_step(&walk, &element));
        digesting->content += kevy_digest_placed(digesting->cursor++, element);
    }
    return end < count ? KEVY_OK : KEVY_NOT_FOUND;
}

static void add_field(void *context, struct kevy_bytes name, struct kevy_bytes value)
{
    struct kevy_digesting *digesting = context;

    if (digesting->type == KEVY_TYPE_ZSET)
        digesting->content +=
            kevy_digest_scored((struct kevy_scored){ name, kevy_score_of_stored(value) });
    else
        digesting->content += kevy_digest_field(name, value);
}

typedef enum kevy_status scanner(const struct kevy_key *key, uint64_t *cursor, size_t limit,
                                 kevy_field_visitor *visit, void *context);

static enum kevy_status step_scan(const struct kevy_key *key, struct kevy_digesting *digesting,
                                  scanner *scan)
{
    KEVY_TRY(scan(key, &digesting->cursor, PARTS_PER_STEP, add_field, digesting));
    return digesting->cursor != 0 ? KEVY_OK : KEVY_NOT_FOUND;
}

static uint64_t digest_entry(struct kevy_stream_entry entry)
{
    uint64_t hash = kevy_digest_id(KEVY_PART_ENTRY, entry.id);
    struct kevy_bytes name;
    struct kevy_bytes value;

    while (kevy_stream_next_field(&entry, &name, &value))
        hash = kevy_digest_chain(kevy_digest_chain(hash, name), value);
    return hash;
}

/* Ends the entries, or a group, with the part that stands for them as a whole. */
static void end_section(struct kevy_digesting *digesting, uint64_t part)
{
    digesting->content += part;
    digesting->last_id = KEVY_ID_ZERO;
    digesting->cursor++;
}

static enum kevy_status step_entries(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    struct kevy_stream_walk walk;
    struct kevy_stream_entry entry;

    KEVY_TRY(kevy_stream_walk(key, kevy_ids_above(digesting->last_id), KEVY_OLDEST_FIRST, &walk));
    for (int i = 0; i < PARTS_PER_STEP && walk.span.left > 0; i++) {
        KEVY_TRY(kevy_stream_next(&walk, &entry));
        digesting->content += digest_entry(entry);
        digesting->last_id = entry.id;
    }
    if (walk.span.left == 0)
        end_section(digesting,
                    kevy_digest_id(KEVY_PART_LAST_ID, kevy_stream_history_of(key).last_id));
    return KEVY_OK;
}

static enum kevy_status step_group(const struct kevy_key *key, const struct kevy_party *group,
                                   struct kevy_digesting *digesting)
{
    struct kevy_id_range rest = kevy_ids_above(digesting->last_id);
    struct kevy_pending_walk walk;
    struct kevy_pending pending;
    struct kevy_party consumer;

    KEVY_TRY(kevy_pending_walk(key, group, rest, KEVY_OLDEST_FIRST, &walk));
    for (int i = 0; i < PARTS_PER_STEP && walk.span.left > 0; i++) {
        KEVY_TRY(kevy_pending_next(&walk, &pending));
        KEVY_TRY(kevy_party_by_serial(key, group, pending.consumer_serial, &consumer));
        digesting->content += kevy_digest_pending(group->name, pending.id, consumer.name);
        digesting->last_id = pending.id;
    }
    if (walk.span.left == 0)
        end_section(digesting, kevy_digest_group(group->name, group->progress.last_id));
    return KEVY_OK;
}

static enum kevy_status step_stream(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    struct kevy_party group;
    uint64_t group_count;

    if (digesting->cursor == 0)
        return step_entries(key, digesting);
    KEVY_TRY(kevy_party_count(key, NULL, &group_count));
    if (digesting->cursor > group_count)
        return KEVY_NOT_FOUND;
    KEVY_TRY(kevy_party_at(key, NULL, digesting->cursor - 1, &group));
    return step_group(key, &group, digesting);
}

/* A document is one part. */
static enum kevy_status step_document(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    struct kevy_buffer room = { 0 };
    struct kevy_bytes packed;
    enum kevy_status status = kevy_document_lend_all(key, &room, &packed);

    if (status == KEVY_OK)
        digesting->content = kevy_json_digest(packed);
    kevy_buffer_free(&room);
    return status == KEVY_OK ? KEVY_NOT_FOUND : status;
}

static enum kevy_status end_series(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    struct kevy_bytes labels;
    struct kevy_series_label label;

    KEVY_TRY(kevy_series_labels(key, &labels));
    for (struct kevy_reader rest = kevy_reader_of(labels); kevy_label_next(&rest, &label);)
        digesting->content += kevy_digest_field(label.name, label.value);
    digesting->content += kevy_digest_retention(kevy_series_settings(key)->retention_ms);
    return KEVY_NOT_FOUND;
}

static enum kevy_status step_series(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    struct kevy_instant *next = &digesting->next_point;
    struct kevy_series_walk walk;
    struct kevy_point point;

    kevy_series_walk_begin(key, &walk);
    KEVY_TRY(kevy_series_seek(&walk, *next));
    for (int i = 0; i < KEVY_CHUNK_POINTS; i++) {
        KEVY_TRY(kevy_series_step(&walk, false, &point));
        if (!kevy_point_exists(point))
            return end_series(key, digesting);
        digesting->content += kevy_digest_point(digesting->cursor++, point);
        *next = (struct kevy_instant){ point.ms, point.ms == next->ms ? next->index + 1 : 1 };
    }
    return KEVY_OK;
}

enum kevy_status kevy_digest_step(const struct kevy_key *key, struct kevy_digesting *digesting)
{
    enum kevy_type type = kevy_key_type(key);

    if (digesting->type != type)
        *digesting = (struct kevy_digesting){ .type = type };
    switch (type) {
    case KEVY_TYPE_STRING:
        return step_string(key, digesting);
    case KEVY_TYPE_HASH:
        return step_scan(key, digesting, kevy_hash_scan);
    case KEVY_TYPE_LIST:
        return step_list(key, digesting);
    case KEVY_TYPE_SET:
        return step_scan(key, digesting, kevy_set_scan);
    case KEVY_TYPE_ZSET:
        return step_scan(key, digesting, kevy_zset_scan);
    case KEVY_TYPE_STREAM:
        return step_stream(key, digesting);
    case KEVY_TYPE_DOCUMENT:
        return step_document(key, digesting);
    case KEVY_TYPE_SERIES:
        return step_series(key, digesting);
    case KEVY_TYPE_NONE:
    case KEVY_TYPES:
        break;
    }
    return KEVY_NOT_FOUND;
}
