#include "rdb/module_values.h"

#include <math.h>

#include "keyspace/document.h"
#include "keyspace/keyspace.h"
#include "keyspace/screen.h"
#include "keyspace/series_range.h"
#include "rdb/reader_parts.h"
#include "rdb/writer_parts.h"
#include "json/parse.h"
#include "json/render.h"

/* A module's value is a list of items, each behind one of these. */
enum { ITEMS_END = 0, STRING_ITEM = 5 };

static enum kevy_status put_document(const struct kevy_key *key, struct kevy_buffer *body)
{
    struct kevy_buffer room = { 0 };
    struct kevy_bytes packed;
    enum kevy_status status = kevy_document_lend_all(key, &room, &packed);

    if (status == KEVY_OK)
        kevy_json_render(packed, body);
    kevy_buffer_free(&room);
    return status;
}

static enum kevy_status set_root(struct kevy_key *key, struct kevy_bytes packed)
{
    struct kevy_json_path root = { .text = KEVY_BYTES("$") };
    struct kevy_json_place place;

    KEVY_TRY(kevy_document_find(key, &root, &place));
    return kevy_document_set(key, &place, packed);
}

static enum kevy_status build_document(struct kevy_key *key, struct kevy_bytes body)
{
    struct kevy_buffer packed = { 0 };
    struct kevy_error unheard;
    enum kevy_status status = kevy_json_parse(body, 0, key->db->keyspace->seed, &packed, &unheard);

    if (status == KEVY_OK)
        status = set_root(key, kevy_buffer_bytes(&packed));
    kevy_buffer_free(&packed);
    return status == KEVY_INVALID || status == KEVY_TOO_BIG ? KEVY_CORRUPT : status;
}

static void put_point(void *body, int64_t ms, const double *value)
{
    kevy_buffer_put(body, &(struct kevy_point){ ms, *value }, sizeof(struct kevy_point));
}

static enum kevy_status put_series(const struct kevy_key *key, struct kevy_buffer *body)
{
    struct kevy_series_range all = kevy_series_range_of(KEVY_ALL_TIME);
    struct kevy_bytes labels;

    kevy_buffer_put(body, kevy_series_settings(key), sizeof(struct kevy_series_settings));
    KEVY_TRY(kevy_series_labels(key, &labels));
    kevy_put_blob(body, labels);
    return kevy_series_visit(key, &all, put_point, body);
}

static enum kevy_status add_points(struct kevy_key *key, struct kevy_reader points)
{
    while (kevy_reader_has_more(&points)) {
        struct kevy_point point = KEVY_NO_POINT;

        kevy_bytes_copy((char *)&point, kevy_read_bytes(&points, sizeof point));
        if (!kevy_point_exists(point) || point.ms < kevy_series_last(key).ms ||
            !isfinite(point.value))
            return KEVY_CORRUPT;
        KEVY_TRY(kevy_series_add(key, point, KEVY_DUPLICATE_KEEP, NULL));
    }
    return KEVY_OK;
}

static enum kevy_status build_series(struct kevy_key *key, struct kevy_bytes body)
{
    struct kevy_reader rest = kevy_reader_of(body);
    struct kevy_series_settings settings = { 0 };

    kevy_bytes_copy((char *)&settings, kevy_read_bytes(&rest, sizeof settings));
    struct kevy_bytes labels = kevy_read_blob(&rest);

    if (rest.failed || !kevy_series_settings_are_sound(&settings) || !kevy_labels_are_sound(labels))
        return KEVY_CORRUPT;
    KEVY_TRY(kevy_series_define(key, settings, &labels));
    return add_points(key, rest);
}

/* The ids spell "kevy-json" and "kevy-tsdb", in version 1: see kevy_rdb_refuse_module(). */
static const struct module {
    enum kevy_type type;
    uint64_t id;
    enum kevy_status (*put)(const struct kevy_key *key, struct kevy_buffer *body);
    enum kevy_status (*build)(struct kevy_key *key, struct kevy_bytes body);
} modules[] = {
    { KEVY_TYPE_DOCUMENT, 0x91ebf2fa3b289c01, put_document, build_document },
    { KEVY_TYPE_SERIES, 0x91ebf2fadb1d6c01, put_series, build_series },
};

static enum kevy_status put_as(const struct module *module, const struct kevy_key *key,
                               struct kevy_buffer *out)
{
    struct kevy_buffer body = { 0 };
    enum kevy_status status = module->put(key, &body);

    kevy_rdb_put_little(out, KEVY_RDB_MODULE, 1);
    kevy_rdb_put_length(out, module->id);
    kevy_rdb_put_length(out, STRING_ITEM);
    kevy_rdb_put_string(out, kevy_buffer_bytes(&body));
    kevy_rdb_put_length(out, ITEMS_END);
    out->failed |= body.failed;
    kevy_buffer_free(&body);
    return status;
}

enum kevy_status kevy_rdb_put_module_value(const struct kevy_key *key, struct kevy_buffer *out)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(modules); i++) {
        if (modules[i].type == kevy_key_type(key))
            return put_as(&modules[i], key, out);
    }
    return KEVY_NOT_FOUND;
}

static enum kevy_status build_as(const struct module *module, struct kevy_key *key,
                                 struct kevy_rdb_reader *reader)
{
    bool is_string = kevy_rdb_take_length(reader) == STRING_ITEM;
    struct kevy_bytes body = kevy_rdb_take_string(reader, 0);
    bool is_last = kevy_rdb_take_length(reader) == ITEMS_END && !kevy_reader_has_more(&reader->in);
    bool is_whole = is_string && is_last && kevy_rdb_check(reader) == KEVY_OK;
    enum kevy_status status = is_whole ? module->build(key, body) : KEVY_CORRUPT;

    kevy_rdb_reader_free(reader);
    return status;
}

enum kevy_status kevy_rdb_build_module_value(struct kevy_key *key, struct kevy_bytes value)
{
    struct kevy_error unheard;
    struct kevy_rdb_reader reader = { .error = &unheard,
                                      .in = kevy_reader_of(value),
                                      .step_start = value.data };

    if (kevy_rdb_take_little(&reader, 1) != KEVY_RDB_MODULE)
        return KEVY_NOT_FOUND;
    uint64_t id = kevy_rdb_take_length(&reader);

    for (size_t i = 0; i < KEVY_COUNT_OF(modules); i++) {
        if (modules[i].id == id)
            return build_as(&modules[i], key, &reader);
    }
    return KEVY_NOT_FOUND;
}
