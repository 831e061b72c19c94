/* Writes a selection as a shard's part of a page, reading the rows if the query wants more of them
 * than the index has. */
#include "indexes/catalog.h"
#include "indexes/handle.h"
#include "indexes/rows.h"
#include "indexes/selection.h"
#include "keyspace/prefetch.h"

enum { ROWS_AT_ONCE = KEVY_PREFETCH_MAX };

struct hydration {
    struct kevy_selection *selection;
    const struct kevy_extras *more;
    struct kevy_reply extras;
    struct kevy_buffer keys;
    struct kevy_buffer *out;
};

static enum kevy_status write_extras(struct hydration *hydration, const struct kevy_key *row)
{
    struct kevy_word_list fields = hydration->selection->clauses->fields;
    struct kevy_bytes value;

    hydration->extras.out->len = 0;
    for (size_t i = 0; i < fields.count; i++) {
        KEVY_TRY(kevy_key_field(row, fields.words[i], &value));
        kevy_reply_field(&hydration->extras, fields.words[i], value);
    }
    if (hydration->more == NULL)
        return KEVY_OK;
    return hydration->more->write(hydration->more, row, &hydration->extras);
}

/* The keys of several rows are made first, so that their cache misses overlap. */
static enum kevy_status hydrate(struct hydration *hydration, const struct kevy_page_row *rows,
                                size_t count)
{
    struct kevy_db *db = kevy_catalog_rows(hydration->selection->catalog);
    struct kevy_bytes names[ROWS_AT_ONCE];
    struct kevy_key key;

    hydration->keys.len = 0;
    for (size_t i = 0; i < count; i++) {
        size_t start = hydration->keys.len;

        kevy_handle_put_key(&hydration->keys, hydration->selection->prefix,
                            kevy_page_row_handle(&rows[i]));
        names[i].len = hydration->keys.len - start;
    }
    if (hydration->keys.failed)
        return KEVY_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        names[i].data = i > 0 ? names[i - 1].data + names[i - 1].len : hydration->keys.data;
    kevy_keys_prefetch(db, names, count);
    hydration->selection->catalog->rows_read += db->keyspace->tier.is_rehearsing ? 0 : count;
    for (size_t i = 0; i < count; i++) {
        KEVY_TRY(kevy_key_open_briefly(db, names[i], &key));
        KEVY_TRY(write_extras(hydration, &key));
        kevy_page_row_put(hydration->out, &hydration->selection->form, &rows[i]);
        kevy_put_blob(hydration->out, kevy_buffer_bytes(hydration->extras.out));
    }
    return hydration->extras.out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status write_stored(struct hydration *hydration, struct kevy_bytes stored)
{
    struct kevy_word_list fields = hydration->selection->clauses->fields;
    struct kevy_stored_column column;
    struct kevy_error unused;

    hydration->extras.out->len = 0;
    for (size_t i = 0; i < fields.count; i++) {
        KEVY_TRY(
            kevy_stored_column_of(hydration->selection->global, fields.words[i], &column, &unused));
        kevy_reply_field(&hydration->extras, fields.words[i],
                         kevy_stored_value(stored, column.number));
    }
    return KEVY_OK;
}

static enum kevy_status hydrate_from_values(struct hydration *hydration,
                                            const struct kevy_page_row *rows, size_t count)
{
    struct kevy_index *index = (struct kevy_index *)hydration->selection->global;
    struct kevy_candidate candidate;

    for (size_t i = 0; i < count; i++) {
        KEVY_TRY(kevy_ordered_find(index, rows[i].entry, &candidate));
        KEVY_TRY(write_stored(hydration, candidate.stored));
        kevy_page_row_put(hydration->out, &hydration->selection->form, &rows[i]);
        kevy_put_blob(hydration->out, kevy_buffer_bytes(hydration->extras.out));
    }
    return hydration->extras.out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status hydrate_all(struct hydration *hydration)
{
    struct kevy_reader reader = kevy_reader_of(kevy_buffer_bytes(&hydration->selection->rows));
    struct kevy_page_row rows[ROWS_AT_ONCE];

    while (kevy_reader_has_more(&reader)) {
        size_t count = 0;

        while (count < ROWS_AT_ONCE &&
               kevy_page_row_read(&reader, &hydration->selection->form, &rows[count]))
            count++;
        KEVY_TRY(hydration->selection->global != NULL ? hydrate_from_values(hydration, rows, count)
                                                      : hydrate(hydration, rows, count));
    }
    return KEVY_OK;
}

KEVY_HOT_LOOP static enum kevy_status write_hydrated(struct kevy_selection *selection,
                                                     const struct kevy_extras *more,
                                                     struct kevy_reply *reply)
{
    char memory[3][4096];
    struct kevy_buffer rows = kevy_buffer_over(memory[0], sizeof memory[0]);
    struct kevy_buffer extras = kevy_buffer_over(memory[1], sizeof memory[1]);
    struct hydration hydration = { selection,
                                   more,
                                   { &extras, reply->resp3 },
                                   kevy_buffer_over(memory[2], sizeof memory[2]),
                                   &rows };

    rows.limit = extras.limit = KEVY_MAX_REPLY_BYTES;
    enum kevy_status status = hydrate_all(&hydration);

    kevy_put_blob(reply->out, kevy_buffer_bytes(&rows));
    reply->out->failed |= rows.failed || extras.failed;
    reply->out->is_full |= rows.is_full || extras.is_full;
    kevy_buffer_free(&rows);
    kevy_buffer_free(&extras);
    kevy_buffer_free(&hydration.keys);
    return status;
}

static void write_facet(struct kevy_bytes field, const struct kevy_label_tally *tally,
                        struct kevy_buffer *out)
{
    kevy_put_blob(out, field);
    kevy_put_varint(out, tally->label_count);
    for (size_t i = 0; i < tally->capacity; i++) {
        if (tally->slots[i].count != 0) {
            kevy_put_blob(out, tally->slots[i].label);
            kevy_put_varint(out, tally->slots[i].count);
        }
    }
}

enum kevy_status kevy_selection_write(struct kevy_selection *selection,
                                      const struct kevy_extras *more, struct kevy_reply *reply)
{
    const struct kevy_clauses *clauses = selection->clauses;
    struct kevy_page_form form = selection->form;

    KEVY_TRY(kevy_selection_trim(selection));
    form.extra_count = (uint32_t)(2 * clauses->fields.count + (more != NULL ? more->count : 0));
    form.has_extras = form.extra_count > 0;
    kevy_buffer_put(reply->out, &form, sizeof form);
    kevy_put_blob(reply->out, selection->prefix);
    if (form.has_extras)
        KEVY_TRY(write_hydrated(selection, more, reply));
    else
        kevy_put_blob(reply->out, kevy_buffer_bytes(&selection->rows));
    for (size_t i = 0; i < clauses->facets.count; i++)
        write_facet(clauses->facets.words[i], &selection->facets[i].tally, reply->out);
    return KEVY_OK;
}
