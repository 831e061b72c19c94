/* Walks the keys of the present or of a snapshot, a stretch of one shard at a time. */
#include "base/arena.h"
#include "embed/atomic.h"
#include "embed/snapshot.h"
#include "engine/direct.h"
#include "keyspace/db.h"

enum { KEYS_AT_ONCE = 256 };

struct walk {
    struct kevy *db;
    struct kevy_session *session;
    struct kevy_bytes prefix;
    kevy_key_callback *visit;
    void *context;

    unsigned shard;
    uint64_t place;
    struct kevy_buffer found; /* a varint place, and a blob with a zero behind it, for each key */
};

static void note_key(void *context, uint64_t place, struct kevy_bytes name, enum kevy_type type)
{
    struct walk *walk = context;

    (void)type;
    if (!kevy_bytes_start_with(name, walk->prefix))
        return;
    kevy_put_varint(&walk->found, place);
    kevy_put_blob(&walk->found, name);
    kevy_put_varint(&walk->found, 0);
}

static void note_unchanged_key(void *context, uint64_t place, struct kevy_bytes name,
                               enum kevy_type type)
{
    const struct walk *walk = context;

    if (!kevy_shadow_has(walk->db->snapshot, walk->shard, name))
        note_key(context, place, name, type);
}

static enum kevy_status scan(struct walk *walk, struct kevy_engine *engine, int64_t time_ms,
                             uint64_t *place, kevy_key_visitor *note)
{
    return kevy_db_scan(kevy_engine_db(engine, walk->db->number, time_ms), place, KEYS_AT_ONCE,
                        note, walk);
}

/* Moves the place on, to where both the present and the shadow have been seen. */
static enum kevy_status gather(struct walk *walk, int64_t now_ms)
{
    struct kevy_engine *present = walk->db->database->engines[walk->shard];
    const struct kevy_frozen *snapshot = walk->db->snapshot;

    if (snapshot == NULL)
        return scan(walk, present, now_ms, &walk->place, note_key);
    struct kevy_engine *shadow =
        snapshot->failure == KEVY_OK ? snapshot->shadows[walk->shard] : NULL;
    uint64_t shadow_place = shadow != NULL ? walk->place : KEVY_SCAN_END;

    if (shadow != NULL)
        KEVY_TRY(scan(walk, shadow, snapshot->time_ms, &shadow_place, note_key));
    KEVY_TRY(scan(walk, present, snapshot->time_ms, &walk->place, note_unchanged_key));
    walk->place = kevy_min(walk->place, shadow_place);
    return KEVY_OK;
}

static enum kevy_status gather_in_turn(struct walk *walk)
{
    struct kevy_atomic_block *block = walk->session->block;
    struct kevy_turn turn = { walk->session, .shards = kevy_shard_bit(walk->shard) };

    if (block != NULL) {
        KEVY_TRY(kevy_block_check(block));
        return kevy_block_note(block, gather(walk, block->turn.time_ms));
    }
    KEVY_TRY(kevy_turn_begin(&turn));
    KEVY_TRY(kevy_turn_end(&turn, gather(walk, turn.time_ms)));
    return walk->db->snapshot != NULL ? kevy_frozen_check(walk->db->snapshot, walk->session)
                                      : KEVY_OK;
}

static enum kevy_status visit_key(const struct walk *walk, struct kevy_bytes name)
{
    return kevy_session_pass_on(walk->session, walk->visit(walk->db, name, walk->context),
                                "the callback has ended the walk");
}

static enum kevy_status visit_found(const struct walk *walk)
{
    struct kevy_reader found = kevy_reader_of(kevy_buffer_bytes(&walk->found));

    if (walk->found.failed)
        return kevy_session_no_memory(walk->session);
    while (kevy_reader_has_more(&found)) {
        uint64_t place = kevy_read_varint(&found);
        struct kevy_bytes name = kevy_read_blob(&found);

        kevy_read_byte(&found);
        if (place < walk->place)
            KEVY_TRY(visit_key(walk, name));
    }
    return KEVY_OK;
}

static enum kevy_status walk_all(struct walk *walk)
{
    for (; walk->shard < walk->db->database->directory.shard_count; walk->shard++) {
        for (walk->place = 0; walk->place < KEVY_SCAN_END;) {
            walk->found.len = 0;
            KEVY_TRY(gather_in_turn(walk));
            KEVY_TRY(visit_found(walk));
        }
    }
    return KEVY_OK;
}

/* The counts keep the callback from freeing what is being walked. */
static enum kevy_status walk_counted(struct walk *walk)
{
    struct kevy_database *database = walk->db->database;
    struct kevy_frozen *snapshot = walk->db->snapshot;

    database->walk_count++;
    if (snapshot != NULL)
        snapshot->walk_count++;
    enum kevy_status status = walk_all(walk);

    if (snapshot != NULL)
        snapshot->walk_count--;
    database->walk_count--;
    return status;
}

enum kevy_status kevy_each_key(struct kevy *db, struct kevy_bytes prefix, kevy_key_callback *visit,
                               void *context)
{
    struct walk walk = { .db = db, .visit = visit, .context = context };

    KEVY_TRY(kevy_enter(db, &walk.session));
    if (visit == NULL)
        return kevy_session_say(walk.session, KEVY_INVALID, "the callback is NULL");
    KEVY_TRY(kevy_session_check_word(walk.session, prefix));
    if (db->snapshot != NULL)
        KEVY_TRY(kevy_frozen_check(db->snapshot, walk.session));
    if (walk.session->block != NULL && !walk.session->block->is_of_all_shards)
        return kevy_session_say(walk.session, KEVY_INVALID,
                                "kevy_each_key() needs every shard; use kevy_atomic_all_shards()");
    /* The prefix may be lent, and would not outlast the callback's calls. */
    struct kevy_arena copies = { 0 };
    enum kevy_status status = kevy_arena_copy(&copies, prefix, &walk.prefix)
                                  ? walk_counted(&walk)
                                  : kevy_session_no_memory(walk.session);

    kevy_arena_free(&copies);
    kevy_buffer_free(&walk.found);
    return status;
}
