#include "keyspace/set.h"

#include "base/hash.h"
#include "keyspace/members.h"
#include "keyspace/write.h"
#include "values/map.h"
#include "values/packed_set.h"

static struct kevy_map *map_of(const struct kevy_key *key)
{
    struct kevy_map *map = NULL;

    if (key->entry != NULL && key->entry->encoding == KEVY_ENCODING_SET)
        memcpy((void *)&map, kevy_entry_value(key->entry).data, sizeof(void *));
    return map;
}

static struct kevy_bytes packed_of(const struct kevy_key *key)
{
    return key->entry != NULL ? kevy_entry_value(key->entry) : KEVY_BYTES("");
}

size_t kevy_set_count(const struct kevy_key *key)
{
    const struct kevy_map *map = map_of(key);

    return map != NULL ? map->container.size : kevy_packed_set_count(packed_of(key));
}

/* For a packed set, the spot says only whether the member exists. */
static enum kevy_status find(const struct kevy_key *key, struct kevy_bytes member,
                             struct kevy_map_spot *spot_out)
{
    struct kevy_map *map = map_of(key);

    if (map != NULL)
        return kevy_map_find(kevy_key_pool(key), map, member, spot_out);
    spot_out->exists = kevy_packed_set_has(packed_of(key), member);
    return KEVY_OK;
}

enum kevy_status kevy_set_has(const struct kevy_key *key, struct kevy_bytes member, bool *has_out)
{
    struct kevy_map_spot spot;

    KEVY_TRY(find(key, member, &spot));
    *has_out = spot.exists;
    return KEVY_OK;
}

/* Members that are to come or to go. */
struct change {
    bool is_adding;
    const struct kevy_bytes *members;
    const struct kevy_bytes *end;
    struct kevy_map_spot spot; /* of the first */
};

/* Passes over the members that are as they should be. */
static enum kevy_status skip_settled(const struct kevy_key *key, struct change *change)
{
    for (; change->members < change->end; change->members++) {
        kevy_members_look_ahead(key, change->members, change->end, 1);
        KEVY_TRY(find(key, *change->members, &change->spot));
        if (change->spot.exists != change->is_adding)
            break;
    }
    return KEVY_OK;
}

static enum kevy_status store_packed(struct kevy_write *write, struct kevy_bytes packed)
{
    if (kevy_packed_set_count(packed) == 0)
        return kevy_write_removal(write);
    return kevy_write_value(write, (struct kevy_value){ KEVY_ENCODING_PACKED_SET, packed },
                            kevy_key_deadline_ms(write->key));
}

struct filling {
    const struct kevy_key *key;
    enum kevy_status status;
};

static void put_in_map(void *context, struct kevy_bytes member, struct kevy_bytes value)
{
    struct filling *filling = context;

    if (filling->status == KEVY_OK)
        filling->status =
            kevy_map_set(kevy_key_pool(filling->key), map_of(filling->key), member, value);
}

static enum kevy_status store_as_map(struct kevy_write *write, struct kevy_bytes packed)
{
    struct kevy_values *values = kevy_key_values(write->key);
    struct filling filling = { write->key, KEVY_OK };
    struct kevy_value value;

    KEVY_TRY(kevy_value_new_large(values, KEVY_ENCODING_SET, &value));
    KEVY_TRY(kevy_write_value(write, value, kevy_key_deadline_ms(write->key)));
    kevy_packed_set_visit(packed, put_in_map, &filling);
    return filling.status;
}

/* If members are left over, the key is a map afterwards. */
KEVY_RARE static enum kevy_status change_packed(struct kevy_write *write, struct change *change)
{
    struct kevy_set_draft draft;

    kevy_set_draft_start(&draft, packed_of(write->key));
    for (; change->members < change->end; change->members++) {
        if (!change->is_adding) {
            kevy_set_draft_remove(&draft, *change->members);
        } else if (!kevy_set_draft_add(&draft, *change->members)) {
            KEVY_TRY(store_as_map(write, kevy_set_draft_bytes(&draft)));
            return skip_settled(write->key, change);
        }
    }
    return store_packed(write, kevy_set_draft_bytes(&draft));
}

static enum kevy_status change_map(struct kevy_write *write, struct change *change)
{
    struct kevy_piece_pool *pool = kevy_key_pool(write->key);
    struct kevy_map *map = map_of(write->key);

    while (change->members < change->end) {
        if (change->is_adding)
            KEVY_TRY(kevy_map_put(pool, map, &change->spot, KEVY_BYTES("")));
        else
            KEVY_TRY(kevy_map_remove(pool, map, &change->spot));
        change->members++;
        KEVY_TRY(skip_settled(write->key, change));
    }
    return map->container.size > 0 ? KEVY_OK : kevy_write_removal(write);
}

/* Changing nothing is no write. */
static enum kevy_status apply(struct kevy_key *key, struct change *change)
{
    KEVY_TRY(skip_settled(key, change));
    if (change->members == change->end)
        return KEVY_OK;
    struct kevy_payload payload = { .list = change->members,
                                    .list_count = (size_t)(change->end - change->members) };
    struct kevy_write write = kevy_write_begin(key);

    if (map_of(key) == NULL)
        KEVY_TRY(change_packed(&write, change));
    if (change->members < change->end)
        KEVY_TRY(change_map(&write, change));
    return kevy_write_commit(
        &write, change->is_adding ? KEVY_EFFECT_SET_ADD : KEVY_EFFECT_SET_REMOVE, &payload);
}

enum kevy_status kevy_set_add(struct kevy_key *key, const struct kevy_bytes *members, size_t count,
                              size_t *added_out)
{
    struct change change = { .is_adding = true, .members = members, .end = members + count };
    size_t count_before = kevy_set_count(key);

    KEVY_TRY(apply(key, &change));
    *added_out = kevy_set_count(key) - count_before;
    return KEVY_OK;
}

enum kevy_status kevy_set_remove(struct kevy_key *key, const struct kevy_bytes *members,
                                 size_t count, size_t *removed_out)
{
    struct change change = { .members = members, .end = members + count };
    size_t count_before = kevy_set_count(key);

    KEVY_TRY(apply(key, &change));
    *removed_out = count_before - kevy_set_count(key);
    return KEVY_OK;
}

enum kevy_status kevy_set_scan(const struct kevy_key *key, uint64_t *cursor, size_t limit,
                               kevy_field_visitor *visit, void *context)
{
    if (map_of(key) != NULL)
        return kevy_map_scan(kevy_key_pool(key), map_of(key), cursor, limit, visit, context);
    *cursor = 0;
    kevy_packed_set_visit(packed_of(key), visit, context);
    return KEVY_OK;
}

enum kevy_status kevy_set_pick(const struct kevy_key *key, uint64_t *random_state,
                               struct kevy_bytes *member_out, struct kevy_bytes *value_out)
{
    if (map_of(key) != NULL)
        return kevy_map_pick(kevy_key_pool(key), map_of(key), random_state, member_out, value_out);
    size_t index = kevy_scale(kevy_random(random_state), kevy_set_count(key));

    *member_out = kevy_packed_set_member(packed_of(key), index, kevy_key_values(key)->room);
    *value_out = KEVY_BYTES("");
    return KEVY_OK;
}

/* A pop of the whole set names its members for the feed, unless a deletion saves much log. */
enum { LOGGED_LAST_MEMBERS_MAX = 128 };

struct pop {
    kevy_field_visitor *visit;
    void *context;
    struct kevy_buffer gone; /* a blob for each member, which is the effect */
};

static void note_popped(void *context, struct kevy_bytes member, struct kevy_bytes value)
{
    struct pop *pop = context;

    pop->visit(pop->context, member, value);
    kevy_put_blob(&pop->gone, member);
}

static enum kevy_status pop_one(struct kevy_write *write, uint64_t *random_state, struct pop *pop)
{
    struct kevy_bytes member;
    struct kevy_bytes value;
    struct change change = { .members = &member, .end = &member + 1 };

    KEVY_TRY(kevy_set_pick(write->key, random_state, &member, &value));
    note_popped(pop, member, value);
    if (pop->gone.failed)
        return KEVY_NO_MEMORY;
    if (map_of(write->key) == NULL)
        return change_packed(write, &change);
    return kevy_map_delete(kevy_key_pool(write->key), map_of(write->key), member);
}

static enum kevy_status pop_some(struct kevy_key *key, size_t count, uint64_t *random_state,
                                 struct pop *pop)
{
    struct kevy_write write = kevy_write_begin(key);

    if (count >= kevy_set_count(key)) {
        KEVY_TRY(kevy_set_scan(key, &(uint64_t){ 0 }, SIZE_MAX, note_popped, pop));
        KEVY_TRY(pop->gone.failed ? KEVY_NO_MEMORY : kevy_write_removal(&write));
    }
    for (; count > 0 && kevy_key_exists(key); count--)
        KEVY_TRY(pop_one(&write, random_state, pop));
    return kevy_write_commit(&write, KEVY_EFFECT_SET_REMOVE,
                             &(struct kevy_payload){ .bytes = kevy_buffer_bytes(&pop->gone) });
}

enum kevy_status kevy_set_pop(struct kevy_key *key, size_t count, uint64_t *random_state,
                              kevy_field_visitor *visit, void *context)
{
    char memory[256];
    struct pop pop = { visit, context, kevy_buffer_over(memory, sizeof memory) };

    count = kevy_min(count, kevy_set_count(key));
    if (count == kevy_set_count(key) && count > LOGGED_LAST_MEMBERS_MAX) {
        KEVY_TRY(kevy_set_scan(key, &(uint64_t){ 0 }, SIZE_MAX, visit, context));
        kevy_announce(key, KEVY_EVENTS_SET, "spop");
        return kevy_key_delete(key);
    }
    enum kevy_status status = count > 0 ? pop_some(key, count, random_state, &pop) : KEVY_OK;

    kevy_buffer_free(&pop.gone);
    return status;
}

enum kevy_status kevy_set_replay(struct kevy_key *key, struct kevy_replayed *effect)
{
    struct change change = { .is_adding = effect->kind == KEVY_EFFECT_SET_ADD };
    size_t count;

    KEVY_TRY(kevy_replayed_list(effect, 1, &change.members, &count));
    change.end = change.members + count;
    return apply(key, &change);
}
