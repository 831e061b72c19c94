/* IDX.VERIFY of a text index. Each row must have its document and all its postings, and each
 * document its row. */
#include "indexes/figures.h"
#include "indexes/handle.h"
#include "indexes/text/bag.h"
#include "indexes/text/text.h"
#include "indexes/text/trail.h"
#include "indexes/text/wording.h"

enum { POSTINGS };

/* Looking up a posting costs about as much as reading so many bytes of a row. */
enum { BYTES_PER_POSTING = 256 };

struct row_audit {
    struct kevy_audit *audit;
    const struct kevy_bytes *values;
    uint32_t number;
    struct kevy_buffer scratch;
    struct kevy_bag bag;
};

static void measure(const struct kevy_index *index, struct kevy_figures *figures)
{
    figures->own[POSTINGS] = kevy_text_of(index)->dictionary.posting_count;
}

/* KEVY_NOT_FOUND unless it is there, with the same frequencies. */
static enum kevy_status find_posting(struct row_audit *row, size_t place)
{
    struct kevy_index *index = row->audit->index;
    struct kevy_listing listing;

    KEVY_TRY(kevy_dictionary_find(index, kevy_bag_bytes(&row->bag, place), &listing));
    struct kevy_posting_trail trail = kevy_posting_trail_of(index, &listing);

    kevy_bag_token(&row->bag, place)->number = listing.number;
    kevy_posting_trail_seek(&trail, row->number);
    for (size_t field = 0; field < index->spec.key_count; field++) {
        if (trail.document != row->number ||
            kevy_posting_trail_frequency(&trail, (uint64_t)1 << field) !=
                kevy_bag_frequencies(&row->bag, place)[field])
            return KEVY_NOT_FOUND;
    }
    return KEVY_OK;
}

static enum kevy_status compare_document(struct row_audit *row)
{
    struct kevy_index *index = row->audit->index;
    struct kevy_tree_cursor cursor = { 0 };
    struct kevy_document document;

    KEVY_TRY(kevy_documents_read(index, &cursor, row->number, &document));
    row->scratch.len = 0;
    kevy_index_put_stored(index, row->values, &row->scratch);
    bool is_same = kevy_bytes_equal(document.stored, kevy_buffer_bytes(&row->scratch));

    row->scratch.len = 0;
    kevy_wording_put(&row->scratch, &row->bag);
    row->audit->found.drift +=
        !is_same || kevy_text_length(index, row->number) != row->bag.length ||
        !kevy_bytes_equal(document.wording, kevy_buffer_bytes(&row->scratch));
    return KEVY_OK;
}

/* KEVY_NOT_FOUND if something of the row is missing. */
static enum kevy_status find_row(struct row_audit *row, struct kevy_bytes key)
{
    struct kevy_index *index = row->audit->index;

    KEVY_TRY(kevy_bag_open(&row->bag, index, row->values));
    kevy_audit_spend(row->audit, row->bag.count * BYTES_PER_POSTING);
    kevy_handle_put(&row->scratch, kevy_index_suffix(index, key));
    enum kevy_status status =
        kevy_documents_find(index, kevy_buffer_bytes(&row->scratch), &row->number);

    if (row->bag.count == 0 && status == KEVY_NOT_FOUND)
        return KEVY_OK;
    KEVY_TRY(status);
    for (size_t place = 0; place < row->bag.count; place++)
        KEVY_TRY(find_posting(row, place));
    return compare_document(row);
}

static enum kevy_status audit_row(struct kevy_audit *audit, struct kevy_bytes key,
                                  const struct kevy_bytes *values)
{
    struct row_audit row = { audit, .values = values };
    enum kevy_status status = find_row(&row, key);

    if (row.scratch.failed)
        status = KEVY_NO_MEMORY;
    kevy_bag_close(&row.bag);
    kevy_buffer_free(&row.scratch);
    audit->found.missing += status == KEVY_NOT_FOUND;
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

/* A row that has any of the fields was compared with its document when the rows were walked. */
static enum kevy_status audit_document(struct kevy_audit *audit,
                                       const struct kevy_document *document,
                                       struct kevy_buffer *key)
{
    struct kevy_bytes values[KEVY_INDEX_COLUMNS_MAX];
    bool has_text = false;

    key->len = 0;
    kevy_handle_put_key(key, audit->index->spec.prefix, document->handle);
    if (key->failed)
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_audit_read_row(audit, kevy_buffer_bytes(key), values));
    for (size_t field = 0; field < audit->index->spec.key_count; field++)
        has_text |= values[field].len > 0;
    audit->found.checked++;
    audit->found.drift += !has_text;
    return KEVY_OK;
}

/* The cursor is the number of the last document that was checked. They are taken from the top
 * down, so that those which are added meanwhile cannot prolong it. */
static enum kevy_status audit_entries(struct kevy_audit *audit)
{
    struct kevy_reader saved = kevy_reader_of(kevy_buffer_bytes(&audit->cursor));
    uint64_t left = kevy_text_of(audit->index)->documents.serials.end;
    struct kevy_tree_cursor cursor = { 0 };
    struct kevy_buffer key = { 0 };
    struct kevy_document document;
    enum kevy_status status = KEVY_OK;

    if (audit->cursor.len > 0)
        left = kevy_min(left, kevy_read_varint(&saved));
    while (left > 0 && !kevy_status_is_failure(status) && kevy_audit_spend(audit, key.len)) {
        status = kevy_documents_read(audit->index, &cursor, (uint32_t)--left, &document);
        if (status == KEVY_OK)
            status = audit_document(audit, &document, &key);
    }
    kevy_buffer_free(&key);
    audit->cursor.len = 0;
    kevy_put_varint(&audit->cursor, left);
    if (kevy_status_is_failure(status))
        return status;
    return left > 0 ? KEVY_OK : KEVY_NOT_FOUND;
}

static enum kevy_status list_tokens(struct kevy_index *index, struct kevy_census_step *step)
{
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;

    KEVY_TRY(kevy_dictionary_seek(index, KEVY_BYTES("\xff"), KEVY_BYTES(""), &cursor));
    KEVY_TRY(kevy_tree_previous(&cursor, &record));
    kevy_buffer_append(&step->horizon, kevy_horizon_of(kevy_record_token(record)));
    KEVY_TRY(kevy_dictionary_seek(index, step->after != NULL ? *step->after : KEVY_BYTES(""),
                                  KEVY_BYTES("\1"), &cursor));
    do {
        KEVY_TRY(kevy_tree_next(&cursor, &record));
        if (record.data[0] == KEVY_MIRROR_MARK)
            return KEVY_NOT_FOUND;
    } while (kevy_census_add(step, kevy_record_token(record), false));
    return KEVY_OK;
}

static void reply_verified(const struct kevy_index *index, const struct kevy_figures *totals,
                           struct kevy_pairs *pairs)
{
    (void)index;
    kevy_pairs_number(pairs, "docs", totals->entries);
    kevy_pairs_number(pairs, "bytes", totals->bytes);
    kevy_pairs_number(pairs, "postings", totals->own[POSTINGS]);
    kevy_pairs_number(pairs, "tokens", totals->distinct);
}

const struct kevy_inspector kevy_text_inspector = {
    .measure = measure,
    .audit_row = audit_row,
    .audit_entries = audit_entries,
    .list_values = list_tokens,
    .reply_verified = reply_verified,
};
