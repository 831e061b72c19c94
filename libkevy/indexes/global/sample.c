/* Sampling. A shard indexes its rows as if locally, until it has all or enough: the walk goes by
 * a secret hash, so the first are as good as any. It cuts them into buckets of equal size.
 *
 * A summary has for each bucket a blob with its middle value, and a varint for the rows that it
 * stands for. The chooser sorts these in a tree, as the value and a struct weight. */
#include "indexes/build.h"
#include "indexes/global/parts.h"

/* With these, a partition is off its share by about 0.3 %. */
enum { ROWS_MAX = 100000, BUCKETS_MAX = 1024 };

/* A point is stored, and copied to every process. */
enum { STRING_BYTES_MAX = 256 };

struct weight {
    uint64_t serial; /* keeps equal values apart */
    uint64_t rows;
};

bool kevy_sample_is_enough(const struct kevy_global *global)
{
    const struct kevy_index *index = &global->ordered.index;

    return index->walk != KEVY_WALK_UNDER_WAY || index->entry_count >= ROWS_MAX;
}

static void put_shortened_value(struct kevy_index *index, struct kevy_bytes record,
                                struct kevy_buffer *out)
{
    struct kevy_buffer *value = &index->catalog->records[0];
    struct kevy_buffer *scratch = &index->catalog->records[1];

    kevy_buffer_reuse(value);
    for (size_t i = 0; i < index->spec.key_count; i++) {
        const struct kevy_column *column = &index->spec.columns[i];
        struct kevy_scalar scalar =
            kevy_scalar_take(&record, column->type, column->is_descending, scratch);

        scalar.text.len = kevy_min(scalar.text.len, STRING_BYTES_MAX);
        kevy_scalar_put(value, scalar, column->is_descending);
    }
    kevy_put_blob(out, kevy_buffer_bytes(value));
    out->failed |= value->failed || scratch->failed;
}

enum kevy_status kevy_sample_summarise(struct kevy_global *global, struct kevy_buffer *out)
{
    struct kevy_index *index = kevy_global_index(global);
    uint64_t count = index->entry_count;
    uint64_t bucket_count = kevy_min(count, BUCKETS_MAX);
    double share = index->walk == KEVY_WALK_UNDER_WAY ? kevy_build_share(index) : 1;
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;

    for (uint64_t bucket = 0; bucket < bucket_count; bucket++) {
        uint64_t first = bucket * count / bucket_count;
        uint64_t end = (bucket + 1) * count / bucket_count;

        KEVY_TRY(
            kevy_tree_go_to(index->pool, kevy_ordered_tree(index), (first + end) / 2, &cursor));
        KEVY_TRY(kevy_tree_next(&cursor, &record));
        put_shortened_value(index, record, out);
        kevy_put_varint(out, (uint64_t)((double)(end - first) / (share > 0 ? share : 1)));
    }
    return out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_sample_add(struct kevy_global *global, struct kevy_bytes summary)
{
    struct kevy_reader reader = kevy_reader_of(summary);

    while (kevy_reader_has_more(&reader)) {
        struct kevy_bytes value = kevy_read_blob(&reader);
        struct weight weight = { global->samples.container.size, kevy_read_varint(&reader) };
        struct kevy_tree_record record = { value, KEVY_BYTES_OF_STRUCT(weight) };

        KEVY_TRY(kevy_tree_insert(kevy_global_index(global)->pool, &global->samples, record));
        global->sampled_rows += weight.rows;
    }
    return KEVY_OK;
}

static enum kevy_status next_bucket(struct kevy_tree_cursor *cursor, struct kevy_bytes *value_out,
                                    uint64_t *rows)
{
    struct weight weight;

    KEVY_TRY(kevy_tree_next(cursor, value_out));
    value_out->len -= sizeof weight;
    memcpy(&weight, value_out->data + value_out->len, sizeof weight);
    *rows += weight.rows;
    return KEVY_OK;
}

/* A value cannot be divided, so each partition takes a fair share of what the last has left. */
static enum kevy_status cut(struct kevy_global *global, struct kevy_buffer *out)
{
    const struct kevy_index *index = kevy_global_index(global);
    struct kevy_tree_cursor cursor;
    struct kevy_bytes previous;
    struct kevy_bytes value;
    uint64_t left = global->sampled_rows;
    uint64_t passed = 0;

    KEVY_TRY(kevy_tree_go_to(index->pool, &global->samples, 0, &cursor));
    KEVY_TRY(next_bucket(&cursor, &previous, &passed));
    for (unsigned partitions = index->catalog->shard_count; partitions > 1; previous = value) {
        uint64_t before = passed;

        KEVY_TRY(next_bucket(&cursor, &value, &passed));
        if (before * partitions < left || kevy_bytes_equal(value, previous))
            continue;
        kevy_put_blob(out, value);
        partitions--;
        left -= before;
        passed -= before;
    }
    return KEVY_OK;
}

enum kevy_status kevy_sample_put_points(struct kevy_global *global, struct kevy_buffer *out)
{
    enum kevy_status status = cut(global, out);

    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

void kevy_sample_forget(struct kevy_global *global)
{
    kevy_index_discard(kevy_global_index(global), &kevy_tree_kind, &global->samples.container);
    global->samples = (struct kevy_tree){ 0 };
    global->sampled_shards = 0;
    global->sampled_rows = 0;
}
