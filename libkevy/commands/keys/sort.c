/* SORT and SORT_RO: fetch the elements, weigh them, order them, and give what GET makes of them. */
#include <stdlib.h>

#include "base/codec.h"
#include "base/double.h"
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/keys/sort_options.h"
#include "commands/keys/sort_pattern.h"
#include "commands/refill.h"
#include "keyspace/asker.h"
#include "keyspace/db.h"

/* What one GET gives for the items. */
struct column {
    bool is_element;
    size_t offset; /* of its next value among those looked up, or NO_VALUES */
};

#define NO_VALUES SIZE_MAX

struct sort {
    struct kevy_call *call;
    struct kevy_sort_options options;
    struct kevy_buffer elements;
    struct kevy_buffer all_items;
    struct kevy_sort_item *items; /* those still in question */
    size_t count;
    struct kevy_buffer looked_up; /* the weights, and later the columns' values */
    struct column *columns;
    struct kevy_buffer stored; /* a blob for each value, with STORE */
};

static enum kevy_status fetch(struct sort *sort, struct kevy_errand errand, bool backwards)
{
    struct kevy_bytes answer;

    KEVY_TRY(kevy_ask_into(sort->call, errand, &sort->elements, &answer));
    sort->count = (size_t)kevy_answer_number(&answer);
    sort->items = kevy_buffer_extend(&sort->all_items, sort->count * sizeof *sort->items);
    if (sort->items == NULL)
        return KEVY_NO_MEMORY;
    for (size_t i = 0; i < sort->count; i++)
        kevy_answer_string(&answer, &sort->items[backwards ? sort->count - 1 - i : i].element);
    return KEVY_OK;
}

/* If its own order is kept, only what LIMIT leaves is read. */
static enum kevy_status fetch_sequence(struct sort *sort, const char *command)
{
    struct kevy_sort_options *options = &sort->options;
    bool backwards = options->keeps_order && options->order.is_descending;
    char digits[2][KEVY_INTEGER_TEXT_MAX];
    int64_t near = 0;
    int64_t far = -1;

    if (options->keeps_order) {
        near = (int64_t)options->offset;
        far = near + (int64_t)kevy_max(options->count, 1) - 1;
        options->offset = 0;
    }
    struct kevy_bytes argv[] = { kevy_bytes_of(command), sort->call->argv[1],
                                 kevy_integer_text(digits[0], backwards ? -1 - far : near),
                                 kevy_integer_text(digits[1], backwards ? -1 - near : far) };

    return fetch(sort, (struct kevy_errand){ .argv = argv, .argc = KEVY_COUNT_OF(argv) },
                 backwards);
}

/* A set has no order to keep. What is stored, or what a script goes on with, should not depend on
 * chance. */
static enum kevy_status fetch_set(struct sort *sort)
{
    bool is_scripted = kevy_db_asker(sort->call->db)->role == KEVY_AS_SCRIPTED;

    if (sort->options.keeps_order && (sort->options.destination != NULL || is_scripted)) {
        sort->options.keeps_order = false;
        sort->options.order.by_text = true;
        sort->options.by = NULL;
    }
    return fetch(sort, KEVY_ERRAND("smembers", sort->call->argv[1]), false);
}

static enum kevy_status fetch_elements(struct sort *sort)
{
    struct kevy_bytes answer;
    struct kevy_bytes type;

    KEVY_TRY(kevy_ask(sort->call,
                      kevy_errand_as(KEVY_EVENT_MISS, KEVY_ERRAND("type", sort->call->argv[1])),
                      &answer));
    kevy_answer_string(&answer, &type);
    if (kevy_bytes_is(type, "list"))
        return fetch_sequence(sort, "lrange");
    return kevy_bytes_is(type, "zset") ? fetch_sequence(sort, "zrange") : fetch_set(sort);
}

/* As in Valkey, the text ends at a zero byte. */
static bool parse_weight(struct kevy_bytes text, double *weight_out)
{
    text.len = strnlen(text.data, text.len);
    return kevy_parse_double(text, weight_out);
}

static enum kevy_status weigh(struct sort *sort)
{
    const struct kevy_bytes *by = sort->options.by;

    if (by != NULL)
        KEVY_TRY(kevy_sort_look_up(sort->call, *by, sort->items, sort->count, &sort->looked_up));
    struct kevy_bytes weights = kevy_buffer_bytes(&sort->looked_up);

    for (struct kevy_sort_item *item = sort->items; item < sort->items + sort->count; item++) {
        struct kevy_bytes weight = item->element;
        bool exists = by == NULL || kevy_answer_string(&weights, &weight);

        if (sort->options.order.by_text)
            item->text = exists ? weight : (struct kevy_bytes){ 0 };
        else if (!parse_weight(exists ? weight : KEVY_BYTES("0"), &item->score))
            return KEVY_REFUSE(sort->call, "ERR One or more scores can't be converted into double");
    }
    return KEVY_OK;
}

static enum kevy_status choose(struct sort *sort)
{
    size_t first = kevy_min(sort->options.offset, sort->count);
    size_t count = kevy_min(sort->options.count, sort->count - first);

    if (!sort->options.keeps_order) {
        KEVY_TRY(weigh(sort));
        kevy_sort_items(sort->items, sort->count, count > 0 ? first + count : 0,
                        sort->options.order);
    }
    sort->items += first;
    sort->count = count;
    return KEVY_OK;
}

static size_t column_count(const struct sort *sort)
{
    return kevy_max(sort->options.get_count, 1);
}

static enum kevy_status fill_columns(struct sort *sort)
{
    const struct kevy_bytes *pattern = NULL;

    sort->columns = calloc(column_count(sort), sizeof *sort->columns);
    if (sort->columns == NULL)
        return KEVY_NO_MEMORY;
    sort->columns[0].is_element = true;
    sort->looked_up.len = 0;
    for (size_t i = 0; i < sort->options.get_count; i++) {
        pattern = kevy_sort_next_get(sort->call, pattern);
        sort->columns[i] = (struct column){ kevy_bytes_is(*pattern, "#"), NO_VALUES };
        if (!kevy_sort_pattern_names_keys(*pattern))
            continue;
        sort->columns[i].offset = sort->looked_up.len;
        KEVY_TRY(
            kevy_sort_look_up(sort->call, *pattern, sort->items, sort->count, &sort->looked_up));
    }
    return KEVY_OK;
}

/* False, with no bytes, for a null. */
static bool take_value(const struct sort *sort, struct column *column, struct kevy_bytes element,
                       struct kevy_bytes *value_out)
{
    *value_out = column->is_element ? element : KEVY_BYTES("");
    if (column->is_element || column->offset == NO_VALUES)
        return column->is_element;
    struct kevy_bytes rest = kevy_bytes_after(kevy_buffer_bytes(&sort->looked_up), column->offset);
    bool exists = kevy_answer_string(&rest, value_out);

    column->offset = sort->looked_up.len - rest.len;
    return exists;
}

static enum kevy_status give_row(struct sort *sort, struct kevy_bytes element)
{
    struct kevy_call *call = sort->call;
    struct kevy_bytes value;

    for (size_t i = 0; i < column_count(sort); i++) {
        bool exists = take_value(sort, &sort->columns[i], element, &value);

        if (sort->options.destination != NULL)
            kevy_put_blob(&sort->stored, value);
        else if (exists)
            kevy_reply_bulk(call->reply, value);
        else
            kevy_reply_null(call->reply);
        KEVY_TRY(kevy_sort_check_size(call, sort->stored.len + kevy_reply_mark(call->reply) -
                                                call->reply_start));
    }
    return sort->stored.failed || call->reply->out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status run(struct sort *sort)
{
    KEVY_TRY(kevy_sort_options_parse(sort->call, &sort->options));
    KEVY_TRY(fetch_elements(sort));
    KEVY_TRY(choose(sort));
    KEVY_TRY(fill_columns(sort));
    if (sort->options.destination == NULL)
        kevy_reply_array(sort->call->reply, sort->count * column_count(sort));
    for (size_t i = 0; i < sort->count; i++)
        KEVY_TRY(give_row(sort, sort->items[i].element));
    if (sort->options.destination == NULL)
        return KEVY_OK;
    return kevy_refill(sort->call, *sort->options.destination, "rpush",
                       kevy_buffer_bytes(&sort->stored));
}

static enum kevy_status cmd_sort(struct kevy_call *call)
{
    struct sort sort = { .call = call };
    enum kevy_status status = run(&sort);

    kevy_buffer_free(&sort.elements);
    kevy_buffer_free(&sort.all_items);
    kevy_buffer_free(&sort.looked_up);
    kevy_buffer_free(&sort.stored);
    free(sort.columns);
    return status;
}

#define SORT_SYNTAX \
    "key [BY pattern] [LIMIT offset count] [GET pattern [GET pattern ...]] [ASC | DESC] [ALPHA]"

const struct kevy_command kevy_sort_commands[] = {
    { .name = "sort",
      .run = cmd_sort,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_DANGEROUS | KEVY_CMD_ANY_COLLECTION,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .find_keys = kevy_sort_find_keys,
      .event = "sortstore",
      .syntax = SORT_SYNTAX " [STORE destination]",
      .summary = "Sorts a list, set or sorted set, and lists or stores the outcome." },
    { .name = "sort_ro",
      .run = cmd_sort,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_DANGEROUS | KEVY_CMD_ANY_COLLECTION,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .find_keys = kevy_sort_ro_find_keys,
      .syntax = SORT_SYNTAX,
      .summary = "Lists a list, set or sorted set in another order." },
    { 0 },
};
