/* Follows a Redis or a Valkey: loads its RDB file, and passes on its commands. */
#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "kevy-router/replication/uplink.h"
#include "protocol/request.h"
#include "rdb/reader.h"
#include "rdb/rebuilder.h"

#define OFFSET_MAX ((int64_t)1 << 62)

enum { END_MARK_BYTES = 40, DRAIN_MS = 5000 };

struct import {
    struct kevy_rdb_sink checker; /* first, so that its function can find the rest */
    struct uplink *uplink;
    struct redis_place place;
    unsigned db;
};

static enum kevy_status refuse(struct uplink *uplink, const char *what, struct kevy_bytes line)
{
    return kevy_error_set(&uplink->error, KEVY_IO, "the primary sent '%.*s' in place of %s",
                          (int)kevy_min(line.len, 200), line.data, what);
}

static void add_select(struct uplink *uplink, int64_t db)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    courier_add_command(
        &uplink->courier,
        (struct kevy_bytes[]){ KEVY_BYTES("SELECT"), kevy_integer_text(digits, db) }, 2);
}

static enum kevy_status send_rebuilt(void *context, const struct kevy_rdb_command *command)
{
    struct import *import = context;

    if (command->db != import->db)
        add_select(import->uplink, command->db);
    import->db = command->db;
    return uplink_pass_on(import->uplink, command->argv, command->argc);
}

/* A primary that is itself a replica does not begin its stream with a SELECT. */
static enum kevy_status note_fact(struct kevy_rdb_sink *sink, struct kevy_bytes name,
                                  struct kevy_bytes value)
{
    if (kevy_bytes_is(name, "repl-stream-db"))
        kevy_parse_integer(value, &((struct import *)sink)->place.db);
    return KEVY_OK;
}

/* The file is read as it comes, so one that kevy cannot take is refused with the old data whole.
 * Reading it is also what finds its end. */
static enum kevy_status spool_file(struct uplink *uplink, struct kevy_rdb_reader *reader)
{
    for (;;) {
        struct kevy_bytes unread = uplink_unread(uplink);
        struct kevy_bytes rest = unread;
        enum kevy_status status = kevy_rdb_read(reader, &rest);

        if (status != KEVY_OK && status != KEVY_NOT_FOUND)
            return KEVY_INVALID;
        unread.len -= rest.len;
        uplink->input_done += unread.len;
        KEVY_TRY(uplink_spool(uplink, unread));
        if (status == KEVY_OK)
            return KEVY_OK;
        KEVY_TRY(uplink_need(uplink, kevy_max(reader->wanted, rest.len + 1)));
    }
}

/* The file follows its length, or lies between two equal marks. */
static enum kevy_status receive_file(struct import *import)
{
    struct uplink *uplink = import->uplink;
    struct kevy_rdb_reader reader = { .sink = &import->checker, .error = &uplink->error };
    char mark[END_MARK_BYTES];
    struct kevy_bytes line;
    int64_t len = -1;

    KEVY_TRY(uplink_spool(uplink, KEVY_BYTES("")));
    KEVY_TRY(uplink_read_line(uplink, &line));
    if (kevy_bytes_start_with(line, KEVY_BYTES("$EOF:")) && line.len == 5 + sizeof mark)
        memcpy(mark, line.data + 5, sizeof mark);
    else if (line.data[0] != '$' || !kevy_parse_integer(kevy_bytes_after(line, 1), &len) || len < 0)
        return refuse(uplink, "its data", line);
    enum kevy_status status = spool_file(uplink, &reader);

    kevy_rdb_reader_free(&reader);
    KEVY_TRY(status);
    KEVY_TRY(uplink_need(uplink, len < 0 ? sizeof mark : 0));
    if (len < 0 ? memcmp(uplink_unread(uplink).data, mark, sizeof mark) != 0
                : (uint64_t)len != uplink->figures->copied_bytes)
        return kevy_error_set(&uplink->error, KEVY_IO, "the primary's file ends out of place");
    uplink->input_done += len < 0 ? sizeof mark : 0;
    return KEVY_OK;
}

static enum kevy_status send_file(struct import *import, struct kevy_bytes file)
{
    struct uplink *uplink = import->uplink;
    struct kevy_rdb_rebuilder rebuilder =
        kevy_rdb_rebuilder_for(send_rebuilt, import, &uplink->error);
    struct kevy_rdb_reader reader = { .sink = &rebuilder.sink, .error = &uplink->error };
    enum kevy_status status = uplink_begin_load(uplink, KEVY_APPLY_BEGIN_IMPORT);

    rebuilder.empty_dbs = UINT_MAX;
    if (status == KEVY_OK) {
        courier_add_command(&uplink->courier,
                            (struct kevy_bytes[]){ KEVY_BYTES("FUNCTION"), KEVY_BYTES("FLUSH") },
                            2);
        status = kevy_rdb_read(&reader, &file);
    }
    kevy_rdb_reader_free(&reader);
    kevy_rdb_rebuilder_free(&rebuilder);
    return status;
}

/* The end is sent only after all else has been answered, since any of that may have failed. */
static enum kevy_status load(struct import *import)
{
    struct uplink *uplink = import->uplink;
    struct kevy_bytes file;

    KEVY_TRY(receive_file(import));
    KEVY_TRY(uplink_map_spool(uplink, &file));
    enum kevy_status status = send_file(import, file);

    kevy_file_unmap(file);
    KEVY_TRY(status);
    KEVY_TRY(uplink_await_answers(uplink));
    return uplink_deliver(uplink, KEVY_APPLY_END_IMPORT, (struct kevy_token){ 0 }, KEVY_BYTES(""),
                          NO_OFFSET);
}

/* The stream, from its first unread byte. Only whole transactions are passed on. */
struct relay {
    struct uplink *uplink;
    struct redis_place *place;
    struct kevy_parse_progress progress;
    struct kevy_parsed parsed;
    size_t parsed_bytes; /* of an open transaction */
    size_t parsed_count;
    int64_t db;
    bool is_in_transaction;
};

/* Were the router to refuse it, the commands after it would run in the database before. */
static enum kevy_status take_select(struct relay *relay, struct kevy_bytes db)
{
    if (kevy_parse_integer(db, &relay->db) && relay->db >= 0 && relay->db < KEVY_DATABASES)
        return KEVY_OK;
    return kevy_error_set(&relay->uplink->error, KEVY_INVALID,
                          "the primary writes to database %.*s, and kevy's last is %d",
                          (int)kevy_min(db.len, KEVY_INTEGER_TEXT_MAX), db.data,
                          KEVY_DATABASES - 1);
}

static enum kevy_status take_command(struct relay *relay)
{
    const struct kevy_parsed *parsed = &relay->parsed;
    struct kevy_bytes name = parsed->argc > 0 ? parsed->argv[0] : KEVY_BYTES("PING");
    bool is_for_link = kevy_bytes_is(name, "PING") || kevy_bytes_is(name, "REPLCONF");

    relay->parsed_bytes += parsed->request_bytes;
    relay->parsed_count += parsed->argc > 0;
    if (kevy_bytes_is(name, "MULTI") || kevy_bytes_is(name, "EXEC"))
        relay->is_in_transaction = kevy_bytes_is(name, "MULTI");
    if (kevy_bytes_is(name, "SELECT") && parsed->argc == 2)
        KEVY_TRY(take_select(relay, parsed->argv[1]));
    if (relay->is_in_transaction)
        return KEVY_OK;
    if (!is_for_link)
        courier_add(&relay->uplink->courier,
                    (struct kevy_bytes){ uplink_unread(relay->uplink).data, relay->parsed_bytes },
                    relay->parsed_count);
    relay->uplink->input_done += relay->parsed_bytes;
    relay->place->offset += (int64_t)relay->parsed_bytes;
    relay->place->db = relay->db;
    relay->parsed_bytes = 0;
    relay->parsed_count = 0;
    return KEVY_OK;
}

static enum kevy_status take_commands(struct relay *relay)
{
    const struct kevy_parsed *parsed = &relay->parsed;

    for (;;) {
        struct kevy_bytes rest =
            kevy_bytes_after(uplink_unread(relay->uplink), relay->parsed_bytes);
        enum kevy_parse result =
            rest.len > 0 ? kevy_parse_request(&relay->progress, rest, false, &relay->parsed)
                         : KEVY_PARSE_MORE;

        if (result == KEVY_PARSE_MORE)
            return KEVY_OK;
        if (result == KEVY_PARSE_ERROR ||
            (parsed->argc > 0 && kevy_bytes_start_with(parsed->argv[0], KEVY_BYTES("."))))
            return refuse(relay->uplink, "a command", rest);
        KEVY_TRY(take_command(relay));
    }
}

static enum kevy_status relay_stream(struct relay *relay)
{
    struct uplink *uplink = relay->uplink;

    add_select(uplink, relay->db);
    for (;;) {
        KEVY_TRY(take_commands(relay));
        uplink->figures->primary_offset = (uint64_t)relay->place->offset;
        KEVY_TRY(uplink_issue_receipt(uplink, relay->place->offset));
        KEVY_TRY(uplink_need(uplink, uplink_unread(uplink).len + 1));
    }
}

/* It can be taken up again only if every command that was passed on is known to have run. */
static void keep_place(struct uplink *uplink, const struct redis_place *place)
{
    int64_t deadline_ms = kevy_steady_ms() + DRAIN_MS;
    struct kevy_error reason = uplink->error;
    enum kevy_status status = uplink->courier.has_met_error ? KEVY_IO : KEVY_OK;

    uplink->kind = PRIMARY_UNKNOWN;
    while (status == KEVY_OK && !courier_is_settled(&uplink->courier) &&
           kevy_steady_ms() < deadline_ms)
        status = uplink_await(uplink, 0, &(bool){ false });
    uplink->redis = courier_is_settled(&uplink->courier) ? *place : (struct redis_place){ 0 };
    uplink->error = reason;
    if (courier_has_left_gap(&uplink->courier))
        uplink->router->board->replication.has_gap = true;
}

/* "+FULLRESYNC id offset", or "+CONTINUE" and perhaps a new id. */
static bool read_place(struct kevy_bytes reply, struct redis_place *place, bool *is_full_out)
{
    struct kevy_parsed words = { 0 };
    bool is_split = kevy_parse_words(reply, &words) == KEVY_PARSE_DONE && words.argc > 0;
    bool is_valid = is_split && (words.argc < 2 || words.argv[1].len == KEVY_REPLICATION_ID_LEN);

    *is_full_out = is_valid && kevy_bytes_is(words.argv[0], "+FULLRESYNC");
    if (*is_full_out)
        is_valid = words.argc == 3 && kevy_parse_integer(words.argv[2], &place->offset) &&
                   place->offset >= 0 && place->offset < OFFSET_MAX;
    else
        is_valid = is_valid && kevy_bytes_is(words.argv[0], "+CONTINUE") && place->id[0] != '\0';
    if (is_valid && words.argc > 1)
        *kevy_bytes_copy(place->id, words.argv[1]) = '\0';
    kevy_parsed_free(&words);
    return is_valid;
}

enum kevy_status uplink_follow_redis(struct uplink *uplink, struct kevy_bytes reply)
{
    struct import import = { { .fact = note_fact }, uplink, .place = uplink->redis };
    bool is_full;

    if (!read_place(reply, &import.place, &is_full))
        return refuse(uplink, "a reply to PSYNC", reply);
    uplink->kind = PRIMARY_REDIS;
    uplink->figures->epoch = 0;
    import.place.tenure = uplink->tenure;
    if (is_full) {
        import.place.db = 0;
        KEVY_TRY(load(&import));
    }
    struct relay relay = { uplink, &import.place, .db = import.place.db };
    enum kevy_status status = relay_stream(&relay);

    kevy_parsed_free(&relay.parsed);
    keep_place(uplink, status == KEVY_INVALID ? &(struct redis_place){ 0 } : &import.place);
    return status;
}
