#include "indexes/selection.h"

#include <stddef.h>
#include <stdlib.h>

#include "indexes/catalog.h"

/* Rows that come in no order pile up to twice the wanted number and this, and are then trimmed. */
enum { SPARE_ROWS = 16 };

static void shape_form(struct kevy_page_form *form, const struct kevy_index_spec *spec,
                       const struct kevy_clauses *clauses)
{
    form->tag = KEVY_PAGE_TAG;
    form->shown = spec->is_path ? KEVY_SHOWN_PATH : KEVY_SHOWN_SCALAR;
    if (spec->kind == KEVY_KEY)
        form->shown = KEVY_SHOWN_NOT;
    form->is_sorted = clauses->given & KEVY_SORT;
    form->is_reversed = (clauses->given & KEVY_REV) != 0 && !form->is_sorted;
    form->is_distinct = clauses->given & KEVY_DISTINCT;
    form->is_nested = (clauses->given & KEVY_FIELDS) != 0 || form->shown == KEVY_SHOWN_NOT;
    form->has_envelope = true;
    form->is_paged = (clauses->given & KEVY_UNPAGED) == 0;
    form->offset = (uint64_t)clauses->offset;
    form->limit = (uint64_t)clauses->limit;
    form->column_count = (uint8_t)kevy_min(spec->key_count, KEVY_MAX_PATH_COLUMNS);
    for (size_t i = 0; i < form->column_count; i++) {
        form->columns[i].type = (uint8_t)spec->columns[i].type;
        form->columns[i].is_descending = spec->columns[i].is_descending;
    }
}

static enum kevy_status open_facets(struct kevy_selection *selection,
                                    const struct kevy_index *index, struct kevy_error *error)
{
    struct kevy_word_list fields = selection->clauses->facets;

    if (fields.count > KEVY_MAX_COLUMNS)
        return KEVY_REFUSAL(error, "FACET takes at most %d fields", KEVY_MAX_COLUMNS);
    selection->facets = calloc(fields.count, sizeof *selection->facets);
    if (selection->facets == NULL)
        return KEVY_NO_MEMORY;
    for (size_t i = 0; i < fields.count; i++) {
        selection->facets[i].tally.seed = index->pool->seed;
        KEVY_TRY(
            kevy_stored_column_of(index, fields.words[i], &selection->facets[i].column, error));
    }
    return KEVY_OK;
}

static enum kevy_status open_global(struct kevy_selection *selection,
                                    const struct kevy_index *index, struct kevy_error *error)
{
    struct kevy_word_list fields = selection->clauses->fields;
    struct kevy_stored_column column;

    selection->global = index;
    for (size_t i = 0; i < fields.count; i++)
        KEVY_TRY(kevy_stored_column_of(index, fields.words[i], &column, error));
    return KEVY_OK;
}

enum kevy_status kevy_selection_open(struct kevy_selection *selection,
                                     const struct kevy_index *index,
                                     const struct kevy_clauses *clauses, struct kevy_error *error)
{
    memset(selection, 0, offsetof(struct kevy_selection, filters));
    shape_form(&selection->form, &index->spec, clauses);
    selection->prefix = index->spec.prefix;
    selection->catalog = index->catalog;
    selection->clauses = clauses;
    selection->rows = kevy_buffer_over(selection->memory, sizeof selection->memory);
    KEVY_TRY(kevy_filters_bind(index, clauses, &selection->filters, error));
    if (selection->form.is_sorted)
        KEVY_TRY(kevy_stored_column_of(index, clauses->sort, &selection->sort, error));
    if (selection->form.is_distinct)
        KEVY_TRY(kevy_stored_column_of(index, clauses->distinct, &selection->distinct, error));
    if (index->spec.is_global)
        KEVY_TRY(open_global(selection, index, error));
    return clauses->facets.count > 0 ? open_facets(selection, index, error) : KEVY_OK;
}

void kevy_selection_close(struct kevy_selection *selection)
{
    for (size_t i = 0; selection->facets != NULL && i < selection->clauses->facets.count; i++)
        kevy_label_tally_free(&selection->facets[i].tally);
    free(selection->facets);
    kevy_buffer_free(&selection->rows);
    kevy_buffer_free(&selection->last_rank);
    kevy_buffer_free(&selection->scratch);
}

void kevy_selection_show_scores(struct kevy_selection *selection, bool is_descending,
                                unsigned decimals)
{
    struct kevy_page_form *form = &selection->form;

    form->shown = KEVY_SHOWN_SCORE;
    form->decimals = (uint8_t)decimals;
    form->is_nested = true;
    form->has_envelope = false;
    form->column_count = 1;
    form->columns[0].type = KEVY_F64;
    form->columns[0].is_descending = is_descending;
}

static uint64_t wanted_count(const struct kevy_selection *selection)
{
    return selection->form.limit > 0 ? selection->form.offset + selection->form.limit : 0;
}

static bool is_streaming(const struct kevy_selection *selection)
{
    return selection->comes_in_order && !selection->form.is_sorted && !selection->form.is_distinct;
}

/* See put_sort_rank(). */
static void note_last_number(struct kevy_selection *selection)
{
    struct kevy_bytes rank = kevy_buffer_bytes(&selection->last_rank);

    selection->has_last_number = selection->is_full && selection->form.is_sorted &&
                                 selection->sort.type != KEVY_STR && selection->facets == NULL &&
                                 rank.len > 0 && rank.data[0] == 0;
    if (!selection->has_last_number)
        return;
    rank = kevy_bytes_after(rank, 1);
    selection->last_ordinal =
        kevy_scalar_take(&rank, selection->sort.type, selection->clauses->sorts_down, NULL).ordinal;
}

static void keep_first(struct kevy_selection *selection, const struct kevy_page_row *rows,
                       size_t count, struct kevy_buffer *kept)
{
    selection->row_count = kevy_min(count, wanted_count(selection));
    for (size_t i = 0; i < selection->row_count; i++)
        kevy_page_row_put(kept, &selection->form, &rows[i]);
    selection->is_full = count >= wanted_count(selection);
    selection->last_rank.len = 0;
    if (selection->row_count > 0)
        kevy_buffer_append(&selection->last_rank, rows[selection->row_count - 1].rank);
    note_last_number(selection);
}

KEVY_RARE enum kevy_status kevy_selection_trim(struct kevy_selection *selection)
{
    struct kevy_buffer array = { 0 };
    struct kevy_buffer kept = { .failed = selection->rows.failed };

    if (is_streaming(selection))
        return selection->rows.failed ? KEVY_NO_MEMORY : KEVY_OK;
    kevy_page_rows_list(&array, &selection->form, kevy_buffer_bytes(&selection->rows));
    kevy_page_rows_order(&array, &selection->form);
    keep_first(selection, KEVY_ITEMS(&array, struct kevy_page_row),
               KEVY_ITEM_COUNT(&array, struct kevy_page_row), &kept);
    kept.failed |= array.failed || selection->last_rank.failed;
    kevy_buffer_free(&array);
    kevy_buffer_free(&selection->rows);
    selection->rows = kept;
    selection->trimmed_count = selection->row_count;
    return kept.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

KEVY_RARE static enum kevy_status count_facets(struct kevy_selection *selection,
                                               struct kevy_bytes stored)
{
    char room[KEVY_SCALAR_TEXT_MAX];
    struct kevy_scalar scalar;

    for (size_t i = 0; i < selection->clauses->facets.count; i++) {
        struct kevy_facet *facet = &selection->facets[i];

        if (kevy_stored_scalar(stored, facet->column, &scalar) &&
            !kevy_label_tally_add(&facet->tally, kevy_scalar_text(scalar, room), 1))
            return KEVY_NO_MEMORY;
    }
    return KEVY_OK;
}

/* A row without the value sorts last in both directions, and ties go by key. */
static void put_sort_rank(struct kevy_selection *selection, const struct kevy_candidate *candidate)
{
    struct kevy_scalar scalar;
    bool has_value = kevy_stored_scalar(candidate->stored, selection->sort, &scalar);

    kevy_put_varint(&selection->scratch, !has_value);
    if (has_value)
        kevy_scalar_put(&selection->scratch, scalar, selection->clauses->sorts_down);
    kevy_buffer_append(&selection->scratch,
                       kevy_bytes_after(candidate->entry, candidate->value_len));
}

static enum kevy_status keep(struct kevy_selection *selection,
                             const struct kevy_candidate *candidate)
{
    struct kevy_page_row row = { .value_len = candidate->value_len, .entry = candidate->entry };
    size_t rank_len = selection->scratch.len;
    struct kevy_scalar scalar;

    if (selection->form.is_distinct &&
        kevy_stored_scalar(candidate->stored, selection->distinct, &scalar))
        kevy_scalar_put(&selection->scratch, scalar, false);
    if (selection->scratch.failed)
        return KEVY_NO_MEMORY;
    row.rank = (struct kevy_bytes){ kevy_buffer_bytes(&selection->scratch).data, rank_len };
    row.distinct = kevy_bytes_after(kevy_buffer_bytes(&selection->scratch), rank_len);
    kevy_page_row_put(&selection->rows, &selection->form, &row);
    if (++selection->row_count < 2 * selection->trimmed_count + SPARE_ROWS)
        return KEVY_OK;
    return kevy_selection_trim(selection);
}

static enum kevy_status stream(struct kevy_selection *selection,
                               const struct kevy_candidate *candidate)
{
    struct kevy_page_row row = { .value_len = candidate->value_len, .entry = candidate->entry };

    if (selection->row_count < wanted_count(selection)) {
        kevy_page_row_put(&selection->rows, &selection->form, &row);
        selection->row_count++;
    }
    return selection->row_count < wanted_count(selection) || selection->facets != NULL
               ? KEVY_OK
               : KEVY_NOT_FOUND;
}

/* This turns nearly all rows away, so unlike a filter it is a branch that can be predicted. */
static bool sorts_too_late(const struct kevy_selection *selection, struct kevy_bytes stored)
{
    struct kevy_scalar scalar;

    if (!kevy_stored_scalar(stored, selection->sort, &scalar))
        return true;
    return selection->clauses->sorts_down ? scalar.ordinal < selection->last_ordinal
                                          : scalar.ordinal > selection->last_ordinal;
}

enum kevy_status kevy_selection_offer(struct kevy_selection *selection,
                                      const struct kevy_candidate *candidate)
{
    if (selection->has_last_number && sorts_too_late(selection, candidate->stored))
        return KEVY_OK;
    if (!kevy_filters_hold(&selection->filters, candidate->stored))
        return KEVY_OK;
    if (selection->facets != NULL)
        KEVY_TRY(count_facets(selection, candidate->stored));
    if (is_streaming(selection))
        return stream(selection, candidate);
    selection->scratch.len = 0;
    if (selection->form.is_sorted)
        put_sort_rank(selection, candidate);
    struct kevy_bytes rank =
        selection->form.is_sorted ? kevy_buffer_bytes(&selection->scratch) : candidate->entry;

    if (!selection->is_full ||
        kevy_page_is_before(&selection->form, rank, kevy_buffer_bytes(&selection->last_rank)))
        return keep(selection, candidate);
    return selection->comes_in_order && !kevy_selection_needs_all(selection) ? KEVY_NOT_FOUND
                                                                             : KEVY_OK;
}

KEVY_HOT_LOOP enum kevy_status kevy_selection_offer_extent(struct kevy_selection *selection,
                                                           struct kevy_index *index,
                                                           const struct kevy_extent *extent)
{
    struct kevy_extent_walk walk;
    struct kevy_bytes record;

    selection->comes_in_order = true;
    KEVY_TRY(kevy_extent_walk_open(index, extent, selection->form.is_reversed, &walk));
    for (;;) {
        KEVY_TRY(kevy_extent_walk_next(&walk, &record));
        struct kevy_candidate candidate = kevy_ordered_candidate(&index->spec, record);

        KEVY_TRY(kevy_selection_offer(selection, &candidate));
    }
}

bool kevy_selection_cutoff(const struct kevy_selection *selection, struct kevy_bytes *entry_out)
{
    *entry_out = kevy_buffer_bytes(&selection->last_rank);
    return selection->is_full && entry_out->len > 0 && !kevy_selection_needs_all(selection);
}
