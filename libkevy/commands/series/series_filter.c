#include "commands/series/series_filter.h"
#include "base/ordering.h"

#include <stdlib.h>

#include "commands/series/series_text.h"
#include "keyspace/labels.h"

struct filter {
    struct kevy_bytes label;
    bool is_negated;
    size_t first_value;
    size_t value_count; /* they are distinct, and in order; an empty one is the lack of the label */
};

struct sieve {
    struct kevy_db *db;
    struct filter filters[KEVY_MAX_LABELS];
    size_t filter_count;
    struct kevy_buffer values; /* struct kevy_bytes */
    struct kevy_buffer candidates;
};

static bool is_enclosed(struct kevy_bytes text, char open, char close)
{
    return text.len >= 2 && text.data[0] == open && text.data[text.len - 1] == close;
}

static struct kevy_bytes inside(struct kevy_bytes text)
{
    return (struct kevy_bytes){ text.data + 1, text.len - 2 };
}

static struct kevy_bytes unquoted(struct kevy_bytes text)
{
    return is_enclosed(text, '"', '"') || is_enclosed(text, '\'', '\'') ? inside(text) : text;
}

/* A comma between the quotes of an element belongs to it. */
static size_t element_len(struct kevy_bytes list)
{
    bool is_quoted = list.len > 0 && (list.data[0] == '"' || list.data[0] == '\'');
    const char *close = is_quoted ? memchr(list.data + 1, list.data[0], list.len - 1) : NULL;
    size_t len = close != NULL ? (size_t)(close - list.data) : 0;

    while (len < list.len && list.data[len] != ',')
        len++;
    return len;
}

static void put_values(struct kevy_buffer *values, struct kevy_bytes text)
{
    text = unquoted(text);
    if (!is_enclosed(text, '(', ')')) {
        kevy_buffer_put(values, &text, sizeof text);
        return;
    }
    for (struct kevy_bytes list = inside(text);;) {
        size_t len = element_len(list);
        struct kevy_bytes value = unquoted((struct kevy_bytes){ list.data, len });

        kevy_buffer_put(values, &value, sizeof value);
        if (len == list.len)
            return;
        list = kevy_bytes_after(list, len + 1);
    }
}

static struct kevy_bytes *values_of(const struct sieve *sieve, const struct filter *filter)
{
    return KEVY_ITEMS(&sieve->values, struct kevy_bytes) + filter->first_value;
}

static size_t sort_distinct(struct kevy_bytes *values, size_t count)
{
    size_t kept = 1;

    qsort(values, count, sizeof *values, kevy_bytes_order);
    for (size_t i = 1; i < count; i++) {
        if (!kevy_bytes_equal(values[i], values[kept - 1]))
            values[kept++] = values[i];
    }
    return kept;
}

static enum kevy_status add_filter(struct sieve *sieve, struct kevy_bytes text,
                                   struct kevy_error *error)
{
    const char *sign = memchr(text.data, '=', text.len);
    size_t len = sign != NULL ? (size_t)(sign - text.data) : 0;
    bool is_negated = len > 0 && text.data[len - 1] == '!';
    struct filter *filter = &sieve->filters[sieve->filter_count++];

    *filter = (struct filter){ { text.data, len - is_negated },
                               is_negated,
                               .first_value = KEVY_ITEM_COUNT(&sieve->values, struct kevy_bytes) };
    if (filter->label.len == 0)
        return KEVY_SERIES_REFUSAL(error, "failed parsing labels in the filter " KEVY_QUOTED,
                                   KEVY_QUOTE(text));
    put_values(&sieve->values, kevy_bytes_after(text, len + 1));
    if (sieve->values.failed)
        return KEVY_NO_MEMORY;
    size_t count = KEVY_ITEM_COUNT(&sieve->values, struct kevy_bytes) - filter->first_value;

    filter->value_count = sort_distinct(values_of(sieve, filter), count);
    return KEVY_OK;
}

/* Counts the series that have one of its values, and lists them unless `names` is NULL. */
static enum kevy_status look_up(const struct sieve *sieve, const struct filter *filter,
                                struct kevy_buffer *names, uint64_t *total_out)
{
    *total_out = 0;
    for (size_t i = 0; i < filter->value_count; i++) {
        struct kevy_series_label label = { filter->label, values_of(sieve, filter)[i] };
        uint64_t count;

        KEVY_TRY(kevy_labels_look_up(sieve->db, label, names, &count));
        *total_out += count;
    }
    return KEVY_OK;
}

/* By the filter that leaves the fewest, of those that the index can serve. */
static enum kevy_status find_candidates(struct sieve *sieve, struct kevy_error *error)
{
    const struct filter *best = NULL;
    uint64_t best_count = UINT64_MAX;
    uint64_t count;

    for (size_t i = 0; i < sieve->filter_count; i++) {
        const struct filter *filter = &sieve->filters[i];

        if (filter->is_negated || values_of(sieve, filter)[0].len == 0)
            continue;
        KEVY_TRY(look_up(sieve, filter, NULL, &count));
        best = count < best_count ? filter : best;
        best_count = kevy_min(count, best_count);
    }
    if (best == NULL)
        return KEVY_SERIES_REFUSAL(error, "please provide at least one matcher, label=value");
    return look_up(sieve, best, &sieve->candidates, &count);
}

static bool passes(const struct sieve *sieve, struct kevy_bytes labels)
{
    for (size_t i = 0; i < sieve->filter_count; i++) {
        const struct filter *filter = &sieve->filters[i];
        struct kevy_bytes value = KEVY_BYTES("");

        kevy_label_find(labels, filter->label, &value);
        bool is_listed = bsearch(&value, values_of(sieve, filter), filter->value_count,
                                 sizeof value, kevy_bytes_order) != NULL;

        if (is_listed == filter->is_negated)
            return false;
    }
    return true;
}

static enum kevy_status settle(struct kevy_db *db, struct kevy_error *error)
{
    enum kevy_status status = kevy_labels_settle(db);

    if (status != KEVY_NOT_FOUND)
        return status;
    return kevy_error_set(error, KEVY_INVALID,
                          "INDEXBUILDING the index of labels is being built; try again");
}

static enum kevy_status sift(struct sieve *sieve, struct kevy_word_list filters,
                             struct kevy_buffer *names, struct kevy_error *error)
{
    for (size_t i = 0; i < filters.count; i++)
        KEVY_TRY(add_filter(sieve, filters.words[i], error));
    KEVY_TRY(settle(sieve->db, error));
    KEVY_TRY(find_candidates(sieve, error));
    struct kevy_reader candidates = kevy_reader_of(kevy_buffer_bytes(&sieve->candidates));

    while (kevy_reader_has_more(&candidates)) {
        struct kevy_bytes name = kevy_read_blob(&candidates);
        struct kevy_bytes labels;

        if (filters.count > 1)
            KEVY_TRY(kevy_labels_of(sieve->db, name, &labels));
        if (filters.count == 1 || passes(sieve, labels))
            kevy_put_blob(names, name);
    }
    return names->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_series_pick(struct kevy_db *db, struct kevy_word_list filters,
                                  struct kevy_buffer *names_out, struct kevy_error *error)
{
    struct sieve sieve = { .db = db };
    enum kevy_status status = sift(&sieve, filters, names_out, error);

    kevy_buffer_free(&sieve.values);
    kevy_buffer_free(&sieve.candidates);
    return status;
}
