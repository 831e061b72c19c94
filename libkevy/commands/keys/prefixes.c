/* PREFIX.STATS and PREFIX.DIGEST. In each slice every shard goes on through its keys for a while.
 * The state has a blob for each shard: a struct place, a blob for the last name that an index of
 * keys gave, which is empty if there is none, and the names that it has yet to look at. */
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "commands/access/needs.h"
#include "commands/blocking.h"
#include "commands/errand.h"
#include "commands/errands.h"
#include "commands/groups.h"
#include "commands/keys/digest.h"
#include "commands/keys/digest_value.h"
#include "commands/type_name.h"
#include "indexes/keys.h"
#include "keyspace/db.h"

enum { SLICE_US = 250, KEYS_PER_SCAN = 64 };

/* No answer may start as an error does. */
#define ANSWER_MARK KEVY_BYTES("=")

struct totals {
    uint64_t key_count;
    uint64_t expiring_count;
    uint64_t digest;
};

struct place {
    uint64_t cursor;
    struct totals totals;
    struct kevy_digesting digesting; /* of the first name */
};

struct walk {
    struct kevy_db *db;
    struct kevy_bytes prefix;
    bool wants_digest;
    int64_t end_us;
    struct place place;
    int64_t now_ms;
    struct kevy_buffer last_indexed;
    struct kevy_reader names;
    struct kevy_buffer scanned; /* lends the names, once those of the last slice are used up */
};

/* An empty blob is the start. */
static struct kevy_reader open_place(struct kevy_bytes blob, struct place *place_out,
                                     struct kevy_bytes *last_indexed_out)
{
    struct kevy_reader names = kevy_reader_of(blob);

    kevy_read_struct(&names, place_out, sizeof *place_out);
    *last_indexed_out = kevy_read_blob(&names);
    return names;
}

static bool is_finished(const struct place *place, const struct kevy_reader *names)
{
    return place->cursor >= KEVY_SCAN_END && !kevy_reader_has_more(names);
}

static void note_name(void *context, uint64_t place, struct kevy_bytes name, enum kevy_type type)
{
    struct walk *walk = context;
    struct kevy_bytes start = { name.data, kevy_min(name.len, walk->prefix.len) };

    (void)place;
    (void)type;
    if (kevy_bytes_equal(start, walk->prefix))
        kevy_put_blob(&walk->scanned, name);
}

/* The cursor stays at zero until the end. */
static enum kevy_status list_indexed(struct walk *walk, struct kevy_index *index)
{
    if (walk->last_indexed.len == 0) {
        index->hits++;
        index->last_hit_s = walk->now_ms / 1000;
    }
    enum kevy_status status =
        kevy_keys_list(index, walk->prefix, KEYS_PER_SCAN, &walk->last_indexed, &walk->scanned);

    if (status != KEVY_NOT_FOUND)
        return status;
    walk->place.cursor = KEVY_SCAN_END;
    return KEVY_OK;
}

/* The two orders have nothing in common, so a walk that loses its index starts again. */
static enum kevy_status list_scanned(struct walk *walk)
{
    if (walk->last_indexed.len > 0)
        walk->place = (struct place){ 0 };
    walk->last_indexed.len = 0;
    return kevy_db_scan(walk->db, &walk->place.cursor, KEYS_PER_SCAN, note_name, walk);
}

static enum kevy_status scan_names(struct walk *walk)
{
    struct kevy_index *index = NULL;
    enum kevy_status status = walk->place.cursor == 0
                                  ? kevy_keys_find_index(walk->db, walk->prefix, &index)
                                  : KEVY_NOT_FOUND;

    if (kevy_status_is_failure(status))
        return status;
    walk->scanned.len = 0;
    KEVY_TRY(status == KEVY_OK ? list_indexed(walk, index) : list_scanned(walk));
    walk->names = kevy_reader_of(kevy_buffer_bytes(&walk->scanned));
    return walk->scanned.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

/* KEVY_NOT_FOUND once the whole value is in the digest. */
static enum kevy_status digest_some(struct walk *walk, struct kevy_key *key)
{
    KEVY_TRY(kevy_key_borrow(key));
    do {
        KEVY_TRY(kevy_digest_step(key, &walk->place.digesting));
    } while (kevy_steady_us() < walk->end_us);
    return KEVY_OK;
}

static void count_key(struct place *place, struct kevy_bytes name, const struct kevy_key *key)
{
    const char *type_name = kevy_type_name(kevy_key_type(key));

    place->totals.key_count++;
    place->totals.expiring_count += kevy_key_deadline_ms(key) != KEVY_NO_DEADLINE;
    place->totals.digest += kevy_digest_key(name, type_name, place->digesting.content);
}

/* The name stays first if its value needs another slice. */
static enum kevy_status take_first_name(struct walk *walk)
{
    struct kevy_reader rest = walk->names;
    struct kevy_bytes name = kevy_read_blob(&rest);
    struct kevy_key key;

    KEVY_TRY(kevy_key_outline(walk->db, name, &key));
    if (kevy_key_exists(&key)) {
        enum kevy_status status = walk->wants_digest ? digest_some(walk, &key) : KEVY_NOT_FOUND;

        if (status != KEVY_NOT_FOUND)
            return status;
        count_key(&walk->place, name, &key);
    }
    walk->place.digesting = (struct kevy_digesting){ 0 };
    walk->names = rest;
    return KEVY_OK;
}

static enum kevy_status walk_on(struct walk *walk)
{
    while (!is_finished(&walk->place, &walk->names)) {
        KEVY_TRY(kevy_reader_has_more(&walk->names) ? take_first_name(walk) : scan_names(walk));
        if (kevy_steady_us() >= walk->end_us)
            break;
    }
    return KEVY_OK;
}

/* .PREFIX-WALK prefix DIGEST|STATS state */
static enum kevy_status cmd_walk(struct kevy_call *call)
{
    struct walk walk = { .db = call->db,
                         .prefix = call->argv[1],
                         .wants_digest = kevy_bytes_is(call->argv[2], "DIGEST"),
                         .end_us = kevy_steady_us() + SLICE_US,
                         .now_ms = call->now_ms };
    struct kevy_reader state = kevy_reader_of(call->argv[3]);
    struct kevy_bytes last_indexed;

    for (unsigned shard = 0; shard < call->errands->shard; shard++)
        kevy_read_blob(&state);
    walk.names = open_place(kevy_read_blob(&state), &walk.place, &last_indexed);
    kevy_buffer_append(&walk.last_indexed, last_indexed);
    enum kevy_status status = walk.last_indexed.failed ? KEVY_NO_MEMORY : walk_on(&walk);

    kevy_buffer_append(call->reply->out, ANSWER_MARK);
    kevy_buffer_put(call->reply->out, &walk.place, sizeof walk.place);
    kevy_put_blob(call->reply->out, kevy_buffer_bytes(&walk.last_indexed));
    kevy_buffer_append(call->reply->out, kevy_reader_rest(&walk.names));
    kevy_buffer_free(&walk.last_indexed);
    kevy_buffer_free(&walk.scanned);
    return status;
}

/* KEVY_NOT_FOUND until every shard has finished. */
static enum kevy_status walk_everywhere(struct kevy_call *call, struct kevy_bytes purpose,
                                        struct kevy_buffer *state, struct totals *totals)
{
    struct kevy_bytes answers[KEVY_MAX_SHARDS];
    bool are_all_finished = true;

    KEVY_TRY(kevy_ask_each(
        call, KEVY_ERRAND(".prefix-walk", call->argv[1], purpose, kevy_buffer_bytes(state)),
        answers));
    state->len = 0;
    for (unsigned shard = 0; shard < call->shard_count; shard++) {
        struct kevy_bytes blob = kevy_bytes_after(answers[shard], ANSWER_MARK.len);
        struct place place;
        struct kevy_reader names = open_place(blob, &place, &(struct kevy_bytes){ 0 });

        are_all_finished &= is_finished(&place, &names);
        totals->key_count += place.totals.key_count;
        totals->expiring_count += place.totals.expiring_count;
        totals->digest += place.totals.digest;
        kevy_put_blob(state, blob);
    }
    return are_all_finished ? KEVY_OK : KEVY_NOT_FOUND;
}

static enum kevy_status stats_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct totals totals = { 0 };

    KEVY_TRY(walk_everywhere(call, KEVY_BYTES("STATS"), state, &totals));
    kevy_reply_array(call->reply, 4);
    kevy_reply_text(call->reply, "keys");
    kevy_reply_int(call->reply, (int64_t)totals.key_count);
    kevy_reply_text(call->reply, "expires");
    return kevy_reply_int(call->reply, (int64_t)totals.expiring_count);
}

static enum kevy_status digest_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct totals totals = { 0 };
    char digits[2 * sizeof totals.digest + 1];

    KEVY_TRY(walk_everywhere(call, KEVY_BYTES("DIGEST"), state, &totals));
    snprintf(digits, sizeof digits, "%016" PRIx64, totals.digest);
    kevy_reply_array(call->reply, 2);
    kevy_reply_int(call->reply, (int64_t)totals.key_count);
    return kevy_reply_text(call->reply, digits);
}

static enum kevy_status cmd_stats(struct kevy_call *call)
{
    return kevy_run_in_slices(call, stats_slice);
}

static enum kevy_status cmd_digest(struct kevy_call *call)
{
    return kevy_run_in_slices(call, digest_slice);
}

static enum kevy_status cmd_index(struct kevy_call *call)
{
    struct kevy_index *index;
    enum kevy_status status = kevy_keys_find_index(call->db, call->argv[1], &index);

    if (status == KEVY_OK)
        return kevy_reply_bulk(call->reply, index->spec.name);
    return status == KEVY_NOT_FOUND ? kevy_reply_null(call->reply) : status;
}

const struct kevy_command kevy_prefix_commands[] = {
    { .name = "prefix.stats",
      .run = cmd_stats,
      .needs_hold = kevy_always_needs_hold,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_IN_SLICES,
      .permits = kevy_needs_prefix,
      .event = KEVY_NO_EVENT,
      .syntax = "prefix",
      .summary = "Counts the keys that start with a prefix, and those of them with a deadline." },
    { .name = "prefix.digest",
      .run = cmd_digest,
      .needs_hold = kevy_always_needs_hold,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_IN_SLICES,
      .permits = kevy_needs_prefix,
      .event = KEVY_NO_EVENT,
      .syntax = "prefix",
      .summary = "Counts the keys that start with a prefix, and gives a checksum of their data." },
    { .name = "prefix.index",
      .run = cmd_index,
      .arity = 2,
      .flags = KEVY_CMD_READONLY,
      .permits = kevy_needs_prefix,
      .syntax = "prefix",
      .summary = "Names an index that has all the keys that start with a prefix, in order." },
    { .name = ".prefix-walk", .run = cmd_walk, .arity = 4 },
    { 0 },
};
