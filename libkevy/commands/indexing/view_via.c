/* Adds the fields of each row's target to a page. One errand reads a field of all the targets. */
#include <stdlib.h>

#include "commands/errand.h"
#include "commands/indexing/views.h"
#include "commands/keys/sort_pattern.h"
#include "indexes/views/via.h"

struct row {
    struct kevy_bytes key;
    struct kevy_bytes value; /* as a reply */
    bool has_target;
    size_t target_len;
};

struct join {
    struct kevy_call *call;
    struct kevy_word_list fields;
    struct row *rows;
    size_t row_count;
    struct kevy_buffer targets;
    struct kevy_bytes *argv; /* of the errand: its name, a field and the targets */
    size_t argc;
    struct kevy_bytes *answers; /* for each field, the values that are yet to be replied */
};

static enum kevy_status name_targets(struct join *join, struct kevy_bytes rows,
                                     struct kevy_bytes template)
{
    for (struct row *row = join->rows; row < join->rows + join->row_count; row++) {
        size_t start = join->targets.len;

        kevy_answer_string(&rows, &row->key);
        row->value = kevy_answer_element(&rows);
        row->has_target = kevy_via_put_target(&join->targets, template, row->key);
        row->target_len = join->targets.len - start;
        KEVY_TRY(kevy_sort_check_size(join->call, join->targets.len));
    }
    if (join->targets.failed)
        return KEVY_NO_MEMORY;
    const char *next = kevy_buffer_bytes(&join->targets).data;

    for (const struct row *row = join->rows; row < join->rows + join->row_count; row++) {
        if (row->has_target)
            join->argv[join->argc++] = (struct kevy_bytes){ next, row->target_len };
        next += row->target_len;
    }
    return KEVY_OK;
}

static enum kevy_status read_fields(struct join *join)
{
    struct kevy_errand errand = { join->argv, join->argc, .resp3 = join->call->reply->resp3,
                                  .db = kevy_catalog_rows(kevy_catalog_of(join->call->db)) };
    size_t bytes = 0;

    join->argv[0] = KEVY_BYTES(".hpeek");
    for (size_t i = 0; i < join->fields.count && join->argc > 2; i++) {
        join->argv[1] = join->fields.words[i];
        KEVY_TRY(kevy_ask(join->call, errand, &join->answers[i]));
        kevy_answer_number(&join->answers[i]);
        bytes += join->answers[i].len;
        KEVY_TRY(kevy_sort_check_size(join->call, bytes));
    }
    return KEVY_OK;
}

static void reply_row(struct join *join, const struct row *row)
{
    struct kevy_reply *reply = join->call->reply;

    kevy_reply_array(reply, 2 + 2 * join->fields.count);
    kevy_reply_bulk(reply, row->key);
    kevy_buffer_append(reply->out, row->value);
    for (size_t i = 0; i < join->fields.count; i++) {
        kevy_reply_bulk(reply, join->fields.words[i]);
        if (row->has_target)
            kevy_buffer_append(reply->out, kevy_answer_element(&join->answers[i]));
        else
            kevy_reply_null(reply);
    }
}

static enum kevy_status reply_page(struct join *join, struct kevy_bytes cursor,
                                   struct kevy_bytes rows, struct kevy_bytes template)
{
    struct kevy_reply *reply = join->call->reply;

    if (join->rows == NULL || join->argv == NULL || join->answers == NULL)
        return KEVY_NO_MEMORY;
    KEVY_TRY(name_targets(join, rows, template));
    KEVY_TRY(read_fields(join));
    kevy_reply_array(reply, 2);
    kevy_buffer_append(reply->out, cursor);
    kevy_reply_array(reply, join->row_count);
    for (size_t i = 0; i < join->row_count; i++)
        reply_row(join, &join->rows[i]);
    return KEVY_OK;
}

enum kevy_status kevy_reply_page_via(struct kevy_call *call, struct kevy_bytes page,
                                     struct kevy_bytes template, struct kevy_word_list fields)
{
    kevy_answer_number(&page);
    struct kevy_bytes cursor = kevy_answer_element(&page);
    size_t row_count = (size_t)kevy_answer_number(&page) / 2;
    struct join join = {
        .call = call,
        .fields = fields,
        .rows = calloc(1 + row_count, sizeof *join.rows),
        .row_count = row_count,
        .argv = calloc(2 + row_count, sizeof *join.argv),
        .argc = 2,
        .answers = calloc(fields.count, sizeof *join.answers),
    };
    enum kevy_status status = reply_page(&join, cursor, page, template);

    free(join.rows);
    free(join.argv);
    free(join.answers);
    kevy_buffer_free(&join.targets);
    return status;
}
