/* A fusion is, for each row, the ordinal of its score as a varint and its key as a blob. */
#include "indexes/vectors/fusion.h"

#include <stdlib.h>

#include "base/ordering.h"
#include "base/sharding.h"
#include "indexes/catalog.h"
#include "indexes/handle.h"

enum { DECIMALS = 6 };

struct scored {
    struct kevy_bytes key;
    double score;
};

static int best_first(const void *left, const void *right)
{
    const struct scored *one = left;
    const struct scored *other = right;

    if (one->score != other->score)
        return one->score > other->score ? -1 : 1;
    return kevy_bytes_order(left, right);
}

static void add_ranking(struct kevy_buffer *rows, struct kevy_bytes ranking, double k)
{
    struct kevy_reader reader = kevy_reader_of(ranking);

    for (unsigned rank = 1; kevy_reader_has_more(&reader); rank++) {
        struct scored row = { kevy_read_blob(&reader), 1 / (k + rank) };

        kevy_buffer_put(rows, &row, sizeof row);
    }
}

/* There is a row. Returns how many are left. */
static size_t add_up(struct scored *rows, size_t count)
{
    size_t last = 0;

    qsort(rows, count, sizeof *rows, kevy_bytes_order);
    for (size_t i = 1; i < count; i++) {
        if (kevy_bytes_equal(rows[i].key, rows[last].key))
            rows[last].score += rows[i].score;
        else
            rows[++last] = rows[i];
    }
    return last + 1;
}

static void put_best(struct scored *rows, size_t count, size_t limit, struct kevy_buffer *out)
{
    qsort(rows, count, sizeof *rows, best_first);
    for (size_t i = 0; i < kevy_min(count, limit); i++) {
        kevy_put_varint(out, kevy_scalar_of_float(rows[i].score).ordinal);
        kevy_put_blob(out, rows[i].key);
    }
}

enum kevy_status kevy_fuse(const struct kevy_bytes *rankings, size_t count, double k, size_t limit,
                           struct kevy_buffer *fusion_out)
{
    struct kevy_buffer list = { 0 };

    for (size_t i = 0; i < count; i++)
        add_ranking(&list, rankings[i], k);
    struct scored *rows = KEVY_ITEMS(&list, struct scored);

    if (list.len > 0)
        put_best(rows, add_up(rows, KEVY_ITEM_COUNT(&list, struct scored)), limit, fusion_out);
    fusion_out->failed |= list.failed;
    kevy_buffer_free(&list);
    return fusion_out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status offer(struct kevy_selection *selection, struct kevy_scalar score,
                              struct kevy_bytes key, struct kevy_buffer *entry)
{
    struct kevy_candidate candidate = { .stored = KEVY_BYTES("") };

    entry->len = 0;
    kevy_scalar_put(entry, score, true);
    candidate.value_len = entry->len;
    kevy_handle_put(entry, key);
    candidate.entry = kevy_buffer_bytes(entry);
    return entry->failed ? KEVY_NO_MEMORY : kevy_selection_offer(selection, &candidate);
}

/* The rankings may be of different prefixes, so the handles stand for whole keys. */
enum kevy_status kevy_fusion_select(struct kevy_bytes fusion, struct kevy_selection *selection)
{
    const struct kevy_catalog *catalog = selection->catalog;
    struct kevy_reader reader = kevy_reader_of(fusion);
    struct kevy_buffer entry = { 0 };
    enum kevy_status status = KEVY_OK;

    kevy_selection_show_scores(selection, true, DECIMALS);
    selection->prefix = KEVY_BYTES("");
    while (status == KEVY_OK && kevy_reader_has_more(&reader)) {
        struct kevy_scalar score = { KEVY_F64, .ordinal = kevy_read_varint(&reader) };
        struct kevy_bytes key = kevy_read_blob(&reader);

        if (kevy_shard_of_key(key, catalog->shard_count) == catalog->shard)
            status = offer(selection, score, key, &entry);
    }
    kevy_buffer_free(&entry);
    return status;
}
