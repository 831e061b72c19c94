/* Commands that find keys without being told their names. Every shard runs them. */
#include "base/codec.h"
#include "base/glob.h"
#include "base/hash.h"
#include "base/limits.h"
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "commands/scan.h"
#include "commands/type_name.h"
#include "keyspace/db.h"

enum {
    KEYS_STRIDE = 1024,
    RANDOM_CANDIDATES = 16,
};

/* A part in a form of its own starts with a byte that no error does, and then a number. */
static void start_part(struct kevy_buffer *out, uint64_t number)
{
    kevy_buffer_append(out, KEVY_BYTES("?"));
    kevy_put_varint(out, number);
}

static struct kevy_reader open_part(struct kevy_bytes part, uint64_t *number_out)
{
    struct kevy_reader reader = kevy_reader_of(part);

    kevy_read_byte(&reader);
    *number_out = kevy_read_varint(&reader);
    return reader;
}

/* A part of SCAN is COUNT, then the place and name of each key in order, then the place reached. */
struct shard_scan {
    struct kevy_scan_options options;
    struct kevy_buffer *out;
};

static void put_scanned_key(void *context, uint64_t place, struct kevy_bytes name,
                            enum kevy_type type)
{
    struct shard_scan *scan = context;
    const char *wanted_type = scan->options.type_name;

    if (wanted_type != NULL && strcmp(wanted_type, kevy_type_name(type)) != 0)
        return;
    if (!kevy_glob_match(scan->options.pattern, name, false))
        return;
    kevy_put_varint(scan->out, place);
    kevy_put_blob(scan->out, name);
}

/* A page ends where the first shard stopped, so each looks a little past its share. A shard with
 * at most COUNT keys may hold the whole database, which is to come back in one page. */
static size_t keys_to_look_at(const struct kevy_call *call, size_t count)
{
    size_t share = count / call->shard_count;

    if (kevy_db_key_count(call->db) <= count)
        return SIZE_MAX;
    return kevy_min(count, share + share / 16 + 3);
}

static enum kevy_status cmd_scan(struct kevy_call *call)
{
    struct shard_scan scan = { .out = call->reply->out };
    uint64_t cursor;

    KEVY_TRY(kevy_scan_parse_cursor(call, call->argv[1], &cursor));
    KEVY_TRY(kevy_scan_parse_options(call, 2, KEVY_TYPE_NONE, &scan.options));
    start_part(scan.out, scan.options.count);
    if (cursor < KEVY_SCAN_END)
        KEVY_TRY(kevy_db_scan(call->db, &cursor, keys_to_look_at(call, scan.options.count),
                              put_scanned_key, &scan));
    kevy_put_varint(scan.out, kevy_min(cursor, KEVY_SCAN_END));
    return KEVY_OK;
}

struct scanned_part {
    struct kevy_reader rest;
    uint64_t place; /* of the next key or, with none left, where the shard stopped */
};

/* At one place a shard's stop comes before any key, since that shard may have keys there too. */
static uint64_t rank_of(const struct scanned_part *part)
{
    return 2 * part->place + kevy_reader_has_more(&part->rest);
}

static struct scanned_part *earliest(struct scanned_part *parts, size_t count)
{
    struct scanned_part *found = parts;

    for (size_t i = 1; i < count; i++) {
        if (rank_of(&parts[i]) < rank_of(found))
            found = &parts[i];
    }
    return found;
}

/* Returns the place at which the next page starts. */
static uint64_t fill_page(struct kevy_scan_page *page, uint64_t wanted, struct scanned_part *parts,
                          size_t part_count)
{
    uint64_t last_place = 0;

    for (;;) {
        struct scanned_part *next = earliest(parts, part_count);
        bool full = page->count >= wanted && next->place != last_place;

        if (full || !kevy_reader_has_more(&next->rest))
            return next->place;
        last_place = next->place;
        kevy_scan_page_add(page, kevy_read_blob(&next->rest));
        next->place = kevy_read_varint(&next->rest);
    }
}

static void merge_scan(struct kevy_merge *merge)
{
    struct scanned_part parts[KEVY_MAX_SHARDS] = { 0 };
    struct kevy_scan_page page = { 0 };
    uint64_t wanted = 0;

    for (size_t i = 0; i < merge->part_count; i++) {
        parts[i].rest = open_part(merge->parts[i], &wanted);
        parts[i].place = kevy_read_varint(&parts[i].rest);
    }

    uint64_t next_place = fill_page(&page, wanted, parts, merge->part_count);

    kevy_scan_page_reply(&page, next_place < KEVY_SCAN_END ? next_place : 0, merge->reply);
}

struct listing {
    struct kevy_bytes pattern;
    struct kevy_reply *reply;
    size_t count;
};

static void list_key(void *context, uint64_t place, struct kevy_bytes name, enum kevy_type type)
{
    struct listing *listing = context;

    (void)place;
    (void)type;
    if (kevy_glob_match(listing->pattern, name, false)) {
        kevy_reply_bulk(listing->reply, name);
        listing->count++;
    }
}

static bool is_literal(struct kevy_bytes pattern)
{
    for (size_t i = 0; i < pattern.len; i++) {
        if (memchr("*?[\\", pattern.data[i], 4) != NULL)
            return false;
    }
    return true;
}

static enum kevy_status list_named_key(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_outline_first(call, &key));
    kevy_reply_array(call->reply, kevy_key_exists(&key));
    return kevy_key_exists(&key) ? kevy_reply_bulk(call->reply, call->argv[1]) : KEVY_OK;
}

static enum kevy_status cmd_keys(struct kevy_call *call)
{
    struct listing listing = { .pattern = call->argv[1], .reply = call->reply };
    size_t mark = kevy_reply_mark(call->reply);

    if (is_literal(listing.pattern))
        return list_named_key(call);
    for (uint64_t cursor = 0; cursor < KEVY_SCAN_END;)
        KEVY_TRY(kevy_db_scan(call->db, &cursor, KEYS_STRIDE, list_key, &listing));
    return kevy_reply_array_at(call->reply, mark, listing.count);
}

/* The first key after a random place would favour those behind wide gaps, so the choice is among
 * the first few. A part of RANDOMKEY is the shard's key count and then, if it has one, its pick. */
struct draw {
    struct kevy_call *call;
    size_t mark;
    uint64_t end_place;
    unsigned candidates;
};

static void consider_key(void *context, uint64_t place, struct kevy_bytes name, enum kevy_type type)
{
    struct draw *draw = context;
    struct kevy_buffer *out = draw->call->reply->out;

    (void)type;
    if (place >= draw->end_place || draw->candidates == RANDOM_CANDIDATES)
        return;
    if (kevy_scale(kevy_random(draw->call->random_state), ++draw->candidates) == 0) {
        out->len = draw->mark;
        kevy_put_blob(out, name);
    }
}

static enum kevy_status draw_between(struct draw *draw, uint64_t cursor, uint64_t end_place)
{
    draw->end_place = end_place;
    while (cursor < end_place && draw->candidates < RANDOM_CANDIDATES)
        KEVY_TRY(kevy_db_scan(draw->call->db, &cursor, RANDOM_CANDIDATES, consider_key, draw));
    return KEVY_OK;
}

static enum kevy_status cmd_randomkey(struct kevy_call *call)
{
    uint64_t start = kevy_scale(kevy_random(call->random_state), KEVY_SCAN_END);
    struct draw draw = { .call = call };

    start_part(call->reply->out, kevy_db_key_count(call->db));
    draw.mark = kevy_reply_mark(call->reply);
    KEVY_TRY(draw_between(&draw, start, KEVY_SCAN_END));
    return draw_between(&draw, 0, start);
}

static void merge_randomkey(struct kevy_merge *merge)
{
    struct kevy_bytes chosen = { 0 };
    uint64_t total = 0;

    for (size_t i = 0; i < merge->part_count; i++) {
        uint64_t key_count;
        struct kevy_reader part = open_part(merge->parts[i], &key_count);

        if (!kevy_reader_has_more(&part))
            continue;
        total += key_count;
        if (kevy_scale(kevy_random(merge->random_state), total) < key_count)
            chosen = kevy_read_blob(&part);
    }
    if (total > 0)
        kevy_reply_bulk(merge->reply, chosen);
    else
        kevy_reply_null(merge->reply);
}

const struct kevy_command kevy_key_listing_commands[] = {
    { .name = "scan",
      .run = cmd_scan,
      .merge = merge_scan,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .syntax = "cursor [MATCH pattern] [COUNT count] [TYPE type]",
      .summary = "Lists the keys of the selected database a page at a time." },
    { .name = "keys",
      .run = cmd_keys,
      .merge = kevy_merge_arrays,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_DANGEROUS | KEVY_CMD_ALL_SHARDS,
      .event = KEVY_NO_EVENT,
      .syntax = "pattern",
      .summary = "Lists every key that fits a pattern, in one reply." },
    { .name = "randomkey",
      .run = cmd_randomkey,
      .merge = merge_randomkey,
      .arity = 1,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .summary = "Picks a key at random." },
    { 0 },
};
