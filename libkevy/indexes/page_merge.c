/* Joins the shards' parts of a page into the client's reply. */

#include "indexes/cursor.h"
#include "indexes/handle.h"
#include "indexes/page.h"
#include "indexes/tally.h"

enum { USUAL_ROWS = 128, USUAL_PART_BYTES = 4096 };

struct part {
    struct kevy_reader rows;
    struct kevy_reader facets;
    struct kevy_page_row next;
    bool has_next;
};

struct merge {
    struct kevy_page_form form;
    struct kevy_bytes prefix;
    struct part *parts;
    size_t part_count;
    struct kevy_buffer chosen; /* struct kevy_page_row */
    struct kevy_buffer text;
    struct kevy_buffer scratch;
    struct kevy_reply *reply;
};

static struct part open_part(struct merge *merge, struct kevy_bytes bytes)
{
    struct kevy_reader reader = kevy_reader_of(bytes);

    kevy_prefetch_all(bytes.data, kevy_min(bytes.len, USUAL_PART_BYTES));
    kevy_bytes_copy((char *)&merge->form, kevy_read_bytes(&reader, sizeof merge->form));
    merge->prefix = kevy_read_blob(&reader);
    struct kevy_reader rows = kevy_reader_of(kevy_read_blob(&reader));

    return (struct part){ .rows = rows, .facets = reader };
}

static struct part *first_of_all(const struct merge *merge)
{
    struct part *first = NULL;

    for (struct part *part = merge->parts; part < merge->parts + merge->part_count; part++) {
        if (part->has_next &&
            (first == NULL || kevy_page_is_before(&merge->form, part->next.rank, first->next.rank)))
            first = part;
    }
    return first;
}

static void choose_in_order(struct merge *merge)
{
    uint64_t end = merge->form.offset + merge->form.limit;
    struct part *part;

    for (part = merge->parts; part < merge->parts + merge->part_count; part++)
        part->has_next = kevy_page_row_read(&part->rows, &merge->form, &part->next);
    for (uint64_t taken = 0; taken < end && (part = first_of_all(merge)) != NULL; taken++) {
        if (taken >= merge->form.offset)
            kevy_buffer_put(&merge->chosen, &part->next, sizeof part->next);
        part->has_next = kevy_page_row_read(&part->rows, &merge->form, &part->next);
    }
}

static void choose_distinct(struct merge *merge)
{
    size_t row_bytes = sizeof(struct kevy_page_row);

    for (size_t i = 0; i < merge->part_count; i++)
        kevy_page_rows_list(&merge->chosen, &merge->form, kevy_reader_rest(&merge->parts[i].rows));
    kevy_page_rows_order(&merge->chosen, &merge->form);
    kevy_buffer_drop(&merge->chosen,
                     kevy_min(merge->form.offset, merge->chosen.len / row_bytes) * row_bytes);
    merge->chosen.len = kevy_min(merge->chosen.len, merge->form.limit * row_bytes);
}

static struct kevy_scalar take_column(struct merge *merge, struct kevy_bytes *value, size_t number)
{
    return kevy_scalar_take(value, merge->form.columns[number].type,
                            merge->form.columns[number].is_descending, &merge->scratch);
}

static void write_path(struct merge *merge, struct kevy_bytes value)
{
    merge->text.len = 0;
    for (size_t i = 0; i < merge->form.column_count; i++)
        kevy_scalar_put_public(&merge->text, take_column(merge, &value, i),
                               merge->form.columns[i].is_descending);
    kevy_reply_bulk(merge->reply, kevy_buffer_bytes(&merge->text));
}

static void write_value(struct merge *merge, struct kevy_bytes value)
{
    if (merge->form.shown == KEVY_SHOWN_SCALAR)
        kevy_reply_scalar(merge->reply, take_column(merge, &value, 0));
    else if (merge->form.shown == KEVY_SHOWN_PATH)
        write_path(merge, value);
    else if (merge->form.shown == KEVY_SHOWN_SCORE)
        kevy_reply_fixed(merge->reply, kevy_scalar_float(take_column(merge, &value, 0)),
                         merge->form.decimals);
}

static size_t elements_per_row(const struct kevy_page_form *form)
{
    return 1 + (size_t)(form->shown != KEVY_SHOWN_NOT) + form->extra_count;
}

static void write_row(struct merge *merge, const struct kevy_page_row *row)
{
    if (merge->form.is_nested)
        kevy_reply_array(merge->reply, elements_per_row(&merge->form));
    merge->text.len = 0;
    kevy_handle_put_key(&merge->text, merge->prefix, kevy_page_row_handle(row));
    kevy_reply_bulk(merge->reply, kevy_buffer_bytes(&merge->text));
    write_value(merge, (struct kevy_bytes){ row->entry.data, row->value_len });
    if (merge->form.has_extras)
        kevy_buffer_append(merge->reply->out, row->extras);
}

static void write_facet(struct merge *merge, uint64_t seed)
{
    struct kevy_label_tally tally = { .seed = seed };
    struct kevy_bytes field = KEVY_BYTES("");

    for (size_t i = 0; i < merge->part_count; i++) {
        struct kevy_reader *facets = &merge->parts[i].facets;

        field = kevy_read_blob(facets);
        for (uint64_t left = kevy_read_varint(facets); left > 0 && !facets->failed; left--) {
            struct kevy_bytes label = kevy_read_blob(facets);

            merge->reply->out->failed |=
                !kevy_label_tally_add(&tally, label, kevy_read_varint(facets));
        }
    }
    kevy_label_tally_rank(&tally);
    kevy_reply_bulk(merge->reply, field);
    kevy_reply_array(merge->reply, 2 * tally.label_count);
    for (size_t i = 0; i < tally.label_count; i++) {
        kevy_reply_bulk(merge->reply, tally.slots[i].label);
        kevy_reply_scalar(merge->reply, kevy_scalar_of_integer((int64_t)tally.slots[i].count));
    }
    kevy_label_tally_free(&tally);
}

static void write_facets(struct merge *merge, uint64_t seed)
{
    size_t mark = kevy_reply_mark(merge->reply);
    size_t count = 0;

    for (; kevy_reader_has_more(&merge->parts[0].facets); count++)
        write_facet(merge, seed);
    kevy_reply_array_at(merge->reply, mark, 2 * count);
}

static void write_page(struct merge *merge, uint64_t seed)
{
    const struct kevy_page_form *form = &merge->form;
    const struct kevy_page_row *rows = KEVY_ITEMS(&merge->chosen, struct kevy_page_row);
    size_t count = KEVY_ITEM_COUNT(&merge->chosen, struct kevy_page_row);
    bool has_facets = kevy_reader_has_more(&merge->parts[0].facets);

    if (form->has_envelope) {
        kevy_reply_array(merge->reply, 2);
        if (form->is_paged && count > 0 && count == form->limit)
            kevy_reply_cursor(merge->reply, rows[count - 1].entry);
        else
            kevy_reply_text(merge->reply, "0");
    }
    kevy_reply_array(merge->reply,
                     count * (form->is_nested ? 1 : elements_per_row(form)) + has_facets);
    for (size_t i = 0; i < count; i++)
        write_row(merge, &rows[i]);
    if (has_facets)
        write_facets(merge, seed);
}

KEVY_HOT_LOOP void kevy_page_merge(const struct kevy_bytes *parts, size_t part_count, uint64_t seed,
                                   struct kevy_reply *reply)
{
    struct part opened[KEVY_MAX_SHARDS];
    struct kevy_page_row rows[USUAL_ROWS];
    char text[256];
    struct merge merge = {
        .parts = opened,
        .part_count = part_count,
        .chosen = kevy_buffer_over((char *)rows, sizeof rows),
        .text = kevy_buffer_over(text, sizeof text),
        .reply = reply,
    };

    opened[0] = open_part(&merge, parts[0]);
    for (size_t i = 1; i < part_count; i++)
        opened[i] = open_part(&merge, parts[i]);
    if (merge.form.is_distinct)
        choose_distinct(&merge);
    else
        choose_in_order(&merge);
    write_page(&merge, seed);
    reply->out->failed |= merge.chosen.failed || merge.text.failed || merge.scratch.failed;
    kevy_buffer_free(&merge.chosen);
    kevy_buffer_free(&merge.text);
    kevy_buffer_free(&merge.scratch);
}
