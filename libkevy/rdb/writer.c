#include "rdb/writer_parts.h"

/* Redis refuses a file in which a field has a later one. It is in the year 10889. */
#define LAST_REDIS_FIELD_MS (((uint64_t)1 << 48) - 1)

enum { LENGTH_BYTES_MAX = 9 };

void kevy_rdb_put_length(struct kevy_buffer *out, uint64_t length)
{
    if (length < 1 << 6) {
        kevy_rdb_put_little(out, length, 1);
    } else if (length < 1 << 14) {
        kevy_rdb_put_big(out, KEVY_RDB_14_BITS << 8 | length, 2);
    } else {
        kevy_rdb_put_little(out, length <= UINT32_MAX ? KEVY_RDB_32_BITS : KEVY_RDB_64_BITS, 1);
        kevy_rdb_put_big(out, length, length <= UINT32_MAX ? 4 : 8);
    }
}

void kevy_rdb_put_string(struct kevy_buffer *out, struct kevy_bytes string)
{
    kevy_rdb_put_length(out, string.len);
    kevy_buffer_append(out, string);
}

void kevy_rdb_begin_count(struct kevy_rdb_writer *writer)
{
    writer->count_at = writer->out->len;
    writer->count = 0;
}

void kevy_rdb_end_count(struct kevy_rdb_writer *writer)
{
    struct kevy_buffer *out = writer->out;
    size_t parts_len = out->len - writer->count_at;
    char count[LENGTH_BYTES_MAX];

    kevy_rdb_put_length(out, writer->count);
    if (out->failed)
        return;
    char *parts = out->data + writer->count_at;
    size_t count_len = out->len - writer->count_at - parts_len;

    memcpy(count, parts + parts_len, count_len);
    memmove(parts + count_len, parts, parts_len);
    memcpy(parts, count, count_len);
}

static unsigned code_of(unsigned version, const struct kevy_rdb_key *key)
{
    static const uint8_t plain_codes[KEVY_TYPES] = {
        [KEVY_TYPE_STRING] = KEVY_RDB_STRING, [KEVY_TYPE_HASH] = KEVY_RDB_HASH,
        [KEVY_TYPE_LIST] = KEVY_RDB_LIST,     [KEVY_TYPE_SET] = KEVY_RDB_SET,
        [KEVY_TYPE_ZSET] = KEVY_RDB_ZSET,     [KEVY_TYPE_STREAM] = KEVY_RDB_STREAM_WITH_COUNTS,
    };

    if (key->has_field_deadlines)
        return version == KEVY_RDB_VALKEY_9 ? KEVY_RDB_VALKEY_TIMED_HASH : KEVY_RDB_TIMED_HASH;
    if (key->type == KEVY_TYPE_STREAM && version >= KEVY_RDB_REDIS_7_2)
        return KEVY_RDB_STREAM_WITH_ACTIVITY;
    return plain_codes[key->type];
}

static void put_db_and_deadline(struct kevy_rdb_writer *writer, const struct kevy_rdb_key *key)
{
    if (!writer->has_selected || writer->db != key->db) {
        kevy_rdb_put_little(writer->out, KEVY_RDB_SELECT, 1);
        kevy_rdb_put_length(writer->out, key->db);
    }
    writer->has_selected = true;
    writer->db = key->db;
    if (key->deadline_ms != KEVY_NO_DEADLINE) {
        kevy_rdb_put_little(writer->out, KEVY_RDB_DEADLINE_MS, 1);
        kevy_rdb_put_little(writer->out, (uint64_t)key->deadline_ms, 8);
    }
}

/* Redis counts the deadlines of fields from the earliest, and one that is too early does no harm.
 * With the first millisecond they stand as they are. */
static enum kevy_status write_beginning(struct kevy_rdb_sink *sink, const struct kevy_rdb_key *key)
{
    struct kevy_rdb_writer *writer = kevy_rdb_writer_of(sink);

    writer->code = code_of(writer->version, key);
    if (writer->is_of_file)
        put_db_and_deadline(writer, key);
    kevy_rdb_put_little(writer->out, writer->code, 1);
    if (writer->is_of_file)
        kevy_rdb_put_string(writer->out, key->name);
    if (writer->code == KEVY_RDB_TIMED_HASH)
        kevy_rdb_put_little(writer->out, 1, 8);
    writer->stream_length = 0;
    writer->first_id = KEVY_ID_ZERO;
    kevy_rdb_begin_count(writer);
    return KEVY_OK;
}

KEVY_FLAT static enum kevy_status write_element(struct kevy_rdb_sink *sink,
                                                const struct kevy_rdb_element *element)
{
    struct kevy_rdb_writer *writer = kevy_rdb_writer_of(sink);
    struct kevy_buffer *out = writer->out;
    int64_t deadline_ms = element->deadline_ms;

    if (writer->code == KEVY_RDB_TIMED_HASH)
        kevy_rdb_put_length(out, kevy_min((uint64_t)deadline_ms, LAST_REDIS_FIELD_MS));
    kevy_rdb_put_string(out, element->text);
    if (writer->code == KEVY_RDB_ZSET)
        kevy_buffer_put(out, &element->score, sizeof element->score);
    else if (writer->code == KEVY_RDB_HASH || writer->code >= KEVY_RDB_VALKEY_TIMED_HASH)
        kevy_rdb_put_string(out, element->value);
    if (writer->code == KEVY_RDB_VALKEY_TIMED_HASH)
        kevy_rdb_put_little(out, deadline_ms != KEVY_NO_DEADLINE ? deadline_ms : KEVY_RDB_NEVER, 8);
    writer->count++;
    return KEVY_OK;
}

static enum kevy_status write_ending(struct kevy_rdb_sink *sink, const struct kevy_rdb_key *key)
{
    if (key->type != KEVY_TYPE_STRING)
        kevy_rdb_end_count(kevy_rdb_writer_of(sink));
    return KEVY_OK;
}

void kevy_rdb_put_library(struct kevy_buffer *out, struct kevy_bytes source)
{
    kevy_rdb_put_little(out, KEVY_RDB_FUNCTION, 1);
    kevy_rdb_put_string(out, source);
}

static enum kevy_status write_library(struct kevy_rdb_sink *sink, struct kevy_bytes source)
{
    kevy_rdb_put_library(kevy_rdb_writer_of(sink)->out, source);
    return KEVY_OK;
}

struct kevy_rdb_writer kevy_rdb_writer_into(struct kevy_buffer *out, unsigned version,
                                            bool is_of_file)
{
    return (struct kevy_rdb_writer){ .sink = { .begin = write_beginning,
                                               .element = write_element,
                                               .entry = kevy_rdb_write_entry,
                                               .history = kevy_rdb_write_history,
                                               .group = kevy_rdb_write_group,
                                               .end = write_ending,
                                               .library = write_library },
                                     .out = out,
                                     .version = version,
                                     .is_of_file = is_of_file };
}

void kevy_rdb_writer_free(struct kevy_rdb_writer *writer)
{
    kevy_buffer_free(&writer->node.names);
    kevy_buffer_free(&writer->node.other_names);
    kevy_buffer_free(&writer->node.items);
}

void kevy_rdb_put_header(struct kevy_buffer *out, unsigned version)
{
    kevy_buffer_printf(out, version == KEVY_RDB_VALKEY_9 ? "VALKEY%03u" : "REDIS%04u", version);
}

void kevy_rdb_put_end(struct kevy_buffer *out, uint64_t checksum)
{
    const char end = (char)KEVY_RDB_END;

    kevy_buffer_put(out, &end, 1);
    kevy_rdb_put_little(out, kevy_rdb_checksum(checksum, (struct kevy_bytes){ &end, 1 }), 8);
}
