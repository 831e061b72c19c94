/* A claim is a blob for the index's name, and one for the row's entry in it. */
#include "indexes/constraints.h"

#include "indexes/catalog.h"
#include "indexes/ordered.h"
#include "indexes/rows.h"

enum kevy_status kevy_constraints_admit(const struct kevy_catalog *catalog,
                                        const struct kevy_index_spec *spec,
                                        struct kevy_error *error)
{
    if (spec->columns->name.len > KEVY_MAX_NAME_BYTES)
        return KEVY_REFUSAL(error, "ENFORCE takes a field of at most %d bytes",
                            KEVY_MAX_NAME_BYTES);
    if (catalog->constraints.count == KEVY_MAX_CONSTRAINTS &&
        kevy_catalog_find(catalog, spec->name) == NULL)
        return KEVY_REFUSAL(error, "at most %d indexes may have ENFORCE", KEVY_MAX_CONSTRAINTS);
    return KEVY_OK;
}

enum kevy_status kevy_constraints_list_anew(struct kevy_catalog *catalog)
{
    struct kevy_constraints *constraints = &catalog->constraints;
    const struct kevy_index *index;

    constraints->count = 0;
    constraints->rules.len = 0;
    TAILQ_FOREACH(index, &catalog->indexes, link) {
        if (!index->spec.is_enforced)
            continue;
        constraints->count++;
        kevy_put_blob(&constraints->rules, index->spec.prefix);
        kevy_put_blob(&constraints->rules, index->spec.columns->name);
    }
    catalog->exchange.has_new_atlas |= catalog->shard == 0;
    return constraints->rules.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

void kevy_constraints_free(struct kevy_constraints *constraints)
{
    kevy_buffer_free(&constraints->rules);
    kevy_buffer_free(&constraints->written);
}

void kevy_probation_note(struct kevy_index *index, struct kevy_bytes key)
{
    struct kevy_buffer *written = &index->catalog->constraints.written;

    kevy_buffer_put(written, (const void *)&index, sizeof(void *));
    kevy_put_blob(written, key);
}

void kevy_probation_begin(struct kevy_catalog *catalog)
{
    catalog->constraints.is_noting = true;
    catalog->constraints.written.len = 0;
    catalog->constraints.savepoint = kevy_savepoint_begin(catalog->keyspace);
}

static enum kevy_status put_claim(struct kevy_index *index, struct kevy_bytes name,
                                  struct kevy_buffer *out)
{
    struct kevy_buffer *entry = &index->catalog->records[0];
    struct kevy_bytes value;
    struct kevy_key row;

    KEVY_TRY(kevy_key_peek(kevy_catalog_rows(index->catalog), name, &row));
    KEVY_TRY(kevy_key_live_field(&row, index->spec.columns->name, &value));
    if (!kevy_ordered_entry(&index->spec, name, &value, entry))
        return KEVY_OK;
    kevy_put_blob(out, index->spec.name);
    kevy_put_blob(out, kevy_buffer_bytes(entry));
    return entry->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_probation_put_claims(struct kevy_catalog *catalog, struct kevy_buffer *out)
{
    struct kevy_reader written = kevy_reader_of(kevy_buffer_bytes(&catalog->constraints.written));

    catalog->constraints.is_noting = false;
    if (catalog->constraints.written.failed)
        return KEVY_NO_MEMORY;
    while (kevy_reader_has_more(&written)) {
        struct kevy_index *index;

        memcpy((void *)&index, kevy_read_bytes(&written, sizeof(void *)).data, sizeof(void *));
        KEVY_TRY(put_claim(index, kevy_read_blob(&written), out));
    }
    return KEVY_OK;
}

enum kevy_status kevy_refuse_duplicate(const struct kevy_index *index, const char *lead,
                                       struct kevy_bytes value, struct kevy_error *error)
{
    struct kevy_buffer scratch = { 0 };
    char room[KEVY_SCALAR_TEXT_MAX];
    struct kevy_bytes text = kevy_scalar_text(
        kevy_scalar_take(&value, index->spec.columns->type, false, &scratch), room);

    kevy_error_format(error, "ERR %s " KEVY_QUOTED ": duplicate value " KEVY_QUOTED, lead,
                      KEVY_QUOTE(index->spec.name), KEVY_QUOTE(text));
    kevy_buffer_free(&scratch);
    return KEVY_INVALID;
}

/* The claimant's own record may be the first of its value. */
static enum kevy_status judge(struct kevy_index *index, struct kevy_bytes entry,
                              struct kevy_error *error)
{
    struct kevy_bytes value = { entry.data, kevy_ordered_value_len(&index->spec, entry) };
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;
    enum kevy_status status;

    KEVY_TRY(kevy_catalog_settle(index, error));
    KEVY_TRY(
        kevy_tree_seek(index->pool, kevy_ordered_tree(index), kevy_tree_record_of(value), &cursor));
    while ((status = kevy_tree_next(&cursor, &record)) == KEVY_OK &&
           kevy_bytes_start_with(record, value)) {
        if (!kevy_bytes_equal(kevy_ordered_candidate(&index->spec, record).entry, entry))
            return kevy_refuse_duplicate(index, "the write would break the unique index", value,
                                         error);
    }
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

enum kevy_status kevy_probation_judge(struct kevy_catalog *catalog, struct kevy_bytes claims,
                                      struct kevy_error *error)
{
    for (struct kevy_reader rest = kevy_reader_of(claims); kevy_reader_has_more(&rest);) {
        struct kevy_bytes name = kevy_read_blob(&rest);
        struct kevy_index *index = kevy_catalog_find(catalog, name);

        if (index == NULL)
            return KEVY_REFUSAL(error, "no such index " KEVY_QUOTED, KEVY_QUOTE(name));
        KEVY_TRY(judge(index, kevy_read_blob(&rest), error));
    }
    return KEVY_OK;
}

enum kevy_status kevy_probation_end(struct kevy_catalog *catalog, bool is_kept)
{
    kevy_buffer_reuse(&catalog->constraints.written);
    if (!is_kept)
        kevy_exchange_note_undo(&catalog->exchange);
    return kevy_savepoint_end(catalog->keyspace, &catalog->constraints.savepoint, is_kept);
}
