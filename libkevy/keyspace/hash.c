/* Reading the fields of a hash, and setting them. */
#include "keyspace/hash_parts.h"
#include "keyspace/members.h"

static int64_t now_ms_of(const struct kevy_key *key)
{
    return key->db->keyspace->now_ms;
}

size_t kevy_hash_count(const struct kevy_key *key)
{
    const struct kevy_large_hash *hash = kevy_large_hash_of(key->entry);

    if (hash != NULL)
        return kevy_large_hash_count(hash, now_ms_of(key));
    return key->entry != NULL ? kevy_row_count(kevy_entry_value(key->entry)) : 0;
}

KEVY_HOT_LOOP static enum kevy_status
get_from_large(const struct kevy_key *key, struct kevy_bytes name, struct kevy_bytes *value_out)
{
    struct kevy_large_hash *hash = kevy_large_hash_of(key->entry);
    struct kevy_field field;

    if (!kevy_large_hash_has_due(hash, now_ms_of(key)))
        return kevy_map_get(kevy_key_pool(key), &hash->fields, name, value_out);
    KEVY_TRY(kevy_large_hash_get(kevy_key_pool(key), hash, now_ms_of(key), name, &field));
    *value_out = field.value;
    return KEVY_OK;
}

enum kevy_status kevy_hash_get(const struct kevy_key *key, struct kevy_bytes name,
                               struct kevy_bytes *value_out)
{
    if (key->entry == NULL)
        return KEVY_NOT_FOUND;
    if (key->entry->encoding == KEVY_ENCODING_MAP)
        return get_from_large(key, name, value_out);
    return kevy_row_get(kevy_entry_value(key->entry), name, value_out) ? KEVY_OK : KEVY_NOT_FOUND;
}

enum kevy_status kevy_hash_get_unswept(const struct kevy_key *key, struct kevy_bytes name,
                                       struct kevy_bytes *value_out)
{
    struct kevy_large_hash *hash = kevy_large_hash_of(key->entry);

    if (hash != NULL)
        return kevy_map_get(kevy_key_pool(key), &hash->fields, name, value_out);
    return kevy_hash_get(key, name, value_out);
}

enum kevy_status kevy_hash_deadline_unswept(const struct kevy_key *key, struct kevy_bytes name,
                                            int64_t *deadline_ms_out)
{
    struct kevy_large_hash *hash = kevy_large_hash_of(key->entry);
    struct kevy_field field = { .deadline_ms = KEVY_NO_DEADLINE };
    enum kevy_status status = KEVY_OK;
    struct kevy_row row;

    if (hash != NULL) {
        status = kevy_large_hash_get(kevy_key_pool(key), hash, 0, name, &field);
    } else if (key->entry->encoding == KEVY_ENCODING_TIMED_ROW) {
        kevy_hash_unpack(key->entry, &row);
        size_t index = kevy_row_index(&row, name);

        if (index < row.count)
            field.deadline_ms = kevy_row_deadline_ms(&row, index);
    }
    *deadline_ms_out = field.deadline_ms;
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

enum kevy_status kevy_hash_scan(const struct kevy_key *key, uint64_t *cursor, size_t limit,
                                kevy_field_visitor *visit, void *context)
{
    struct kevy_large_hash *hash = kevy_large_hash_of(key->entry);
    struct kevy_bytes name;
    struct kevy_bytes value;

    if (hash != NULL)
        return kevy_large_hash_scan(kevy_key_pool(key), hash, now_ms_of(key), cursor, limit, visit,
                                    context);
    *cursor = 0;
    if (key->entry == NULL)
        return KEVY_OK;
    struct kevy_row_reader reader = kevy_row_reader_of(kevy_entry_value(key->entry));

    while (kevy_row_next(&reader, &name, &value))
        visit(context, name, value);
    return KEVY_OK;
}

struct timed_scan {
    const struct kevy_key *key;
    kevy_timed_field_visitor *visit;
    void *context;
    enum kevy_status status;
};

static void add_deadline(void *context, struct kevy_bytes name, struct kevy_bytes value)
{
    struct timed_scan *scan = context;
    struct kevy_field field = { value, KEVY_NO_DEADLINE };

    if (scan->key->entry->has_field_deadlines && scan->status == KEVY_OK)
        scan->status = kevy_hash_deadline_unswept(scan->key, name, &field.deadline_ms);
    scan->visit(scan->context, name, &field);
}

/* Looking up each deadline would unpack a row as often. */
enum kevy_status kevy_hash_visit(const struct kevy_key *key, kevy_timed_field_visitor *visit,
                                 void *context)
{
    struct timed_scan scan = { key, visit, context, KEVY_OK };
    struct kevy_row row;

    if (key->entry->encoding != KEVY_ENCODING_TIMED_ROW) {
        KEVY_TRY(kevy_hash_scan(key, &(uint64_t){ 0 }, SIZE_MAX, add_deadline, &scan));
        return scan.status;
    }
    kevy_hash_unpack(key->entry, &row);
    for (size_t i = 0; i < row.count; i++)
        visit(context, row.names[i],
              &(struct kevy_field){ row.values[i], kevy_row_deadline_ms(&row, i) });
    return KEVY_OK;
}

enum kevy_status kevy_hash_pick(const struct kevy_key *key, uint64_t *random_state,
                                struct kevy_bytes *name_out, struct kevy_bytes *value_out)
{
    struct kevy_large_hash *hash = kevy_large_hash_of(key->entry);

    if (hash != NULL)
        return kevy_large_hash_pick(kevy_key_pool(key), hash, now_ms_of(key), random_state,
                                    name_out, value_out);
    struct kevy_row_reader reader = kevy_row_reader_of(kevy_entry_value(key->entry));
    size_t index = kevy_scale(kevy_random(random_state), kevy_hash_count(key));

    for (size_t i = 0; i <= index; i++)
        kevy_row_next(&reader, name_out, value_out);
    return KEVY_OK;
}

enum kevy_status kevy_hash_store_row(struct kevy_write *write, const struct kevy_row *row)
{
    struct kevy_value value;

    if (row->count == 0)
        return kevy_write_removal(write);
    KEVY_TRY(kevy_value_new_row(kevy_key_values(write->key), row, &value));
    return kevy_write_value(write, value, kevy_key_deadline_ms(write->key));
}

enum kevy_status kevy_hash_store_large(struct kevy_write *write, struct kevy_large_hash *hash)
{
    int64_t earliest_ms = hash->earliest_ms;

    if (hash->fields.container.size == 0)
        return kevy_write_removal(write);
    if (earliest_ms == KEVY_NO_DEADLINE && hash->deadlines.numbers.container.size == 0)
        return KEVY_OK;
    KEVY_TRY(kevy_large_hash_review(kevy_key_pool(write->key), hash, now_ms_of(write->key)));
    if (hash->earliest_ms == earliest_ms)
        return KEVY_OK;
    /* Storing the entry again tells the sweep of its deadlines. */
    return kevy_write_deadline(write, kevy_key_deadline_ms(write->key));
}

/* The fields of a write that are yet to be set. */
struct setting {
    const struct kevy_bytes *pair;
    const struct kevy_bytes *end;
    int64_t deadline_ms;
    const int64_t *deadlines_ms; /* one for each field, in place of that; or NULL */
};

static int64_t take_deadline_ms(struct setting *setting)
{
    return setting->deadlines_ms != NULL ? *setting->deadlines_ms++ : setting->deadline_ms;
}

KEVY_RARE static enum kevy_status set_in_large(struct kevy_write *write, struct setting setting)
{
    struct kevy_piece_pool *pool = kevy_key_pool(write->key);
    struct kevy_large_hash *hash = kevy_large_hash_of(write->key->entry);

    for (const struct kevy_bytes *pair = setting.pair; pair < setting.end; pair += 2) {
        kevy_members_look_ahead(write->key, pair, setting.end, 2);
        KEVY_TRY(kevy_map_set(pool, &hash->fields, pair[0], pair[1]));
        if (setting.deadline_ms != KEVY_SAME_DEADLINE)
            KEVY_TRY(kevy_large_hash_set_deadline(pool, hash, pair[0], take_deadline_ms(&setting)));
    }
    return kevy_hash_store_large(write, hash);
}

KEVY_RARE static enum kevy_status make_large(struct kevy_write *write, const struct kevy_row *row)
{
    struct kevy_values *values = kevy_key_values(write->key);
    struct kevy_value value;

    KEVY_TRY(kevy_value_new_large(values, KEVY_ENCODING_MAP, &value));
    enum kevy_status status = kevy_large_hash_fill(&values->pool, kevy_value_large(value), row);

    if (status == KEVY_OK)
        return kevy_write_value(write, value, kevy_key_deadline_ms(write->key));
    kevy_value_release(values, value);
    return status;
}

static enum kevy_status set_in_row(struct kevy_write *write, struct setting setting)
{
    struct kevy_row row;

    kevy_hash_unpack(write->key->entry, &row);
    for (; setting.pair < setting.end; setting.pair += 2) {
        size_t index = kevy_row_index(&row, setting.pair[0]);

        if (!kevy_row_set(&row, index, setting.pair[0], setting.pair[1])) {
            KEVY_TRY(make_large(write, &row));
            return set_in_large(write, setting);
        }
        if (setting.deadline_ms != KEVY_SAME_DEADLINE)
            kevy_row_set_deadline(&row, index, take_deadline_ms(&setting));
    }
    return kevy_hash_store_row(write, &row);
}

/* Whether the write is to one field of a row, and leaves all deadlines as they are. */
static bool is_simple(const struct kevy_entry *entry, size_t count, int64_t deadline_ms)
{
    if (count != 1 || entry == NULL)
        return false;
    if (deadline_ms == KEVY_SAME_DEADLINE)
        return kevy_encoding_is_row(entry->encoding);
    return deadline_ms == KEVY_NO_DEADLINE && entry->encoding == KEVY_ENCODING_ROW;
}

/* Spares a simple write the unpacking. KEVY_NOT_FOUND if the field is new, or may not fit. */
static enum kevy_status overwrite(struct kevy_write *write, struct kevy_bytes name,
                                  struct kevy_bytes value)
{
    struct kevy_bytes packed = kevy_entry_value(write->key->entry);
    struct kevy_bytes old;

    if (!kevy_row_get(packed, name, &old))
        return KEVY_NOT_FOUND;
    if (old.len == value.len) {
        kevy_bytes_copy((char *)old.data, value);
        return KEVY_OK;
    }
    if (!kevy_row_splice(packed, old, value, kevy_key_values(write->key)->room, &packed))
        return KEVY_NOT_FOUND;
    return kevy_write_repacked(write, packed);
}

KEVY_HOT_LOOP static enum kevy_status set_any(struct kevy_write *write, struct setting setting,
                                              size_t *added_out)
{
    size_t count_before = kevy_hash_count(write->key);

    if (kevy_large_hash_of(write->key->entry) != NULL)
        KEVY_TRY(set_in_large(write, setting));
    else
        KEVY_TRY(set_in_row(write, setting));
    *added_out = kevy_hash_count(write->key) - count_before;
    return KEVY_OK;
}

/* Where there are no deadlines to keep, the feed can show a plain HSET. */
static enum kevy_effect_kind effect_of_setting(const struct kevy_key *key, int64_t deadline_ms)
{
    if (deadline_ms == KEVY_SAME_DEADLINE)
        return key->entry->has_field_deadlines ? KEVY_EFFECT_HASH_UPDATE : KEVY_EFFECT_HASH_SET;
    return deadline_ms == KEVY_NO_DEADLINE ? KEVY_EFFECT_HASH_SET : KEVY_EFFECT_HASH_SET_UNTIL;
}

enum kevy_status kevy_hash_set(struct kevy_key *key, const struct kevy_bytes *pairs, size_t count,
                               int64_t deadline_ms, size_t *added_out)
{
    const struct kevy_large_hash *hash = kevy_large_hash_of(key->entry);
    struct kevy_payload payload = { .has_number = deadline_ms > 0,
                                    .number = (uint64_t)deadline_ms,
                                    .list = pairs,
                                    .list_count = 2 * count };
    enum kevy_status status = KEVY_NOT_FOUND;

    if (hash != NULL && kevy_large_hash_has_due(hash, now_ms_of(key)))
        KEVY_TRY(kevy_hash_sweep_named(key, pairs, count));
    struct kevy_write write =
        kevy_write_begin_touching(key, &(struct kevy_touch){ pairs, count, 2 });

    *added_out = 0;
    if (is_simple(key->entry, count, deadline_ms))
        status = overwrite(&write, pairs[0], pairs[1]);
    if (status == KEVY_NOT_FOUND)
        status = set_any(&write, (struct setting){ pairs, pairs + 2 * count, deadline_ms, NULL },
                         added_out);
    KEVY_TRY(status);
    return kevy_write_commit(&write, effect_of_setting(key, deadline_ms), &payload);
}

enum kevy_status kevy_hash_build(struct kevy_key *key, const struct kevy_bytes *pairs, size_t count,
                                 const int64_t *deadlines_ms, size_t *added_out)
{
    struct setting setting = { pairs, pairs + 2 * count, .deadlines_ms = deadlines_ms };
    struct kevy_write write = kevy_write_begin(key);

    KEVY_TRY(set_any(&write, setting, added_out));
    return kevy_write_commit(&write, KEVY_EFFECT_HASH_SET, &(struct kevy_payload){ 0 });
}

enum kevy_status kevy_hash_replay_set(struct kevy_key *key, struct kevy_replayed *effect)
{
    int64_t deadline_ms = KEVY_NO_DEADLINE;
    const struct kevy_bytes *pairs;
    size_t count;
    size_t added;

    if (effect->kind == KEVY_EFFECT_HASH_UPDATE)
        deadline_ms = KEVY_SAME_DEADLINE;
    else if (effect->kind == KEVY_EFFECT_HASH_SET_UNTIL)
        deadline_ms = (int64_t)kevy_read_varint(&effect->payload);
    KEVY_TRY(kevy_replayed_list(effect, 2, &pairs, &count));
    return kevy_hash_set(key, pairs, count / 2, deadline_ms, &added);
}
