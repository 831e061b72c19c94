/* The chunks of a series. */
#include "keyspace/series_layout.h"
#include "values/tuple.h"

static struct kevy_tree *tree_of(const struct kevy_key *key)
{
    return &kevy_series_of(key)->chunks;
}

static uint64_t rank_of_tail(const struct kevy_key *key)
{
    return tree_of(key)->container.size;
}

uint64_t kevy_series_chunk_count(const struct kevy_key *key)
{
    return rank_of_tail(key) + 1;
}

struct kevy_chunk kevy_chunk_of_record(struct kevy_bytes record)
{
    struct kevy_reader reader = kevy_reader_of(record);
    struct kevy_chunk chunk;

    chunk.first.ms = (int64_t)kevy_read_ordered(&reader);
    chunk.first.index = kevy_read_ordered(&reader);
    chunk.count = kevy_read_ordered(&reader);
    chunk.body = kevy_reader_rest(&reader);
    return chunk;
}

enum kevy_status kevy_series_chunk(const struct kevy_key *key, uint64_t rank,
                                   struct kevy_chunk *chunk_out)
{
    struct kevy_bytes record;

    if (rank == rank_of_tail(key)) {
        *chunk_out = kevy_chunk_written(&kevy_series_numbers_of(key)->tail);
        return KEVY_OK;
    }
    KEVY_TRY(kevy_series_record(key, tree_of(key), rank, &record));
    *chunk_out = kevy_chunk_of_record(record);
    return KEVY_OK;
}

enum kevy_status kevy_chunks_unpack(const struct kevy_key *key, uint64_t rank,
                                    struct kevy_unpacked *chunk_out)
{
    struct kevy_chunk chunk;

    KEVY_TRY(kevy_series_chunk(key, rank, &chunk));
    chunk_out->rank = rank;
    chunk_out->first = chunk.first;
    chunk_out->count = kevy_chunk_unpack(&chunk, chunk_out->points);
    return KEVY_OK;
}

enum kevy_status kevy_chunks_find(const struct kevy_key *key, struct kevy_instant instant,
                                  uint64_t *rank_out)
{
    struct kevy_instant tail = kevy_series_numbers_of(key)->tail.first;
    struct kevy_tree_cursor cursor;

    *rank_out = rank_of_tail(key);
    if (tail.ms < instant.ms || (tail.ms == instant.ms && tail.index <= instant.index))
        return KEVY_OK;
    struct kevy_bytes bound = KEVY_TUPLE((uint64_t)instant.ms, instant.index, UINT64_MAX);

    KEVY_TRY(kevy_tree_seek(kevy_key_pool(key), tree_of(key), kevy_tree_record_of(bound), &cursor));
    *rank_out = kevy_max(cursor.rank, 1) - 1;
    return KEVY_OK;
}

enum kevy_status kevy_chunks_count_points(const struct kevy_key *key, uint64_t rank, uint64_t count,
                                          uint64_t *points_out)
{
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;

    *points_out = 0;
    KEVY_TRY(kevy_tree_go_to(kevy_key_pool(key), tree_of(key), rank, &cursor));
    while (cursor.rank < rank + count) {
        KEVY_TRY(kevy_tree_next(&cursor, &record));
        *points_out += kevy_chunk_of_record(record).count;
    }
    return KEVY_OK;
}

KEVY_RARE static enum kevy_status seal(const struct kevy_key *key, struct kevy_chunk_writer *writer)
{
    struct kevy_tree_record record = {
        KEVY_TUPLE((uint64_t)writer->first.ms, writer->first.index, writer->count),
        kevy_chunk_written(writer).body,
    };

    KEVY_TRY(kevy_tree_insert(kevy_key_pool(key), tree_of(key), record));
    kevy_chunk_start_next(writer);
    return KEVY_OK;
}

enum kevy_status kevy_chunks_append(const struct kevy_key *key, struct kevy_point point)
{
    struct kevy_series_numbers *numbers = kevy_series_numbers_of(key);

    if (kevy_chunk_is_full(&numbers->tail))
        KEVY_TRY(seal(key, &numbers->tail));
    kevy_chunk_add(&numbers->tail, point);
    numbers->point_count++;
    return KEVY_OK;
}

static enum kevy_status repack_tail(const struct kevy_key *key, const struct kevy_unpacked *chunk)
{
    kevy_chunk_start(&kevy_series_numbers_of(key)->tail, chunk->first);
    for (size_t i = 0; i < chunk->count; i++)
        KEVY_TRY(kevy_chunks_append(key, chunk->points[i]));
    return KEVY_OK;
}

/* Returns how many it took. */
static size_t fill(struct kevy_chunk_writer *writer, const struct kevy_point *points, size_t count)
{
    size_t taken = 0;

    while (taken < count && !kevy_chunk_is_full(writer))
        kevy_chunk_add(writer, points[taken++]);
    return taken;
}

/* What no longer fits is halved, so that late points leave no trail of tiny chunks. */
static enum kevy_status repack_sealed(const struct kevy_key *key, const struct kevy_unpacked *chunk)
{
    struct kevy_chunk_writer writer;
    size_t share = chunk->count;

    kevy_chunk_start(&writer, chunk->first);
    if (fill(&writer, chunk->points, chunk->count) < chunk->count)
        share = (chunk->count + 1) / 2;
    kevy_chunk_start(&writer, chunk->first);
    for (size_t done = 0; done < chunk->count;) {
        done += fill(&writer, chunk->points + done, kevy_min(share, chunk->count - done));
        KEVY_TRY(seal(key, &writer));
    }
    kevy_series_numbers_of(key)->point_count += chunk->count;
    return KEVY_OK;
}

enum kevy_status kevy_chunks_repack(const struct kevy_key *key, const struct kevy_unpacked *chunk,
                                    size_t old_count)
{
    kevy_series_numbers_of(key)->point_count -= old_count;
    if (chunk->rank == rank_of_tail(key))
        return repack_tail(key, chunk);
    KEVY_TRY(kevy_tree_remove_range(kevy_key_pool(key), tree_of(key), chunk->rank, 1));
    return repack_sealed(key, chunk);
}

static enum kevy_status remove_sealed(const struct kevy_key *key, uint64_t rank, uint64_t count)
{
    uint64_t point_count;

    KEVY_TRY(kevy_chunks_count_points(key, rank, count, &point_count));
    kevy_series_numbers_of(key)->point_count -= point_count;
    return kevy_tree_remove_range(kevy_key_pool(key), tree_of(key), rank, count);
}

static enum kevy_status erase_in(const struct kevy_key *key, uint64_t rank,
                                 struct kevy_period period)
{
    struct kevy_unpacked chunk;

    KEVY_TRY(kevy_chunks_unpack(key, rank, &chunk));
    size_t old_count = chunk.count;

    chunk.count = 0;
    for (size_t i = 0; i < old_count; i++) {
        if (!kevy_period_has(period, chunk.points[i].ms))
            chunk.points[chunk.count++] = chunk.points[i];
    }
    return chunk.count < old_count ? kevy_chunks_repack(key, &chunk, old_count) : KEVY_OK;
}

static enum kevy_status unseal_last(const struct kevy_key *key)
{
    struct kevy_unpacked chunk;

    if (rank_of_tail(key) == 0) {
        kevy_chunk_start(&kevy_series_numbers_of(key)->tail, kevy_start_of_ms(0));
        return KEVY_OK;
    }
    KEVY_TRY(kevy_chunks_unpack(key, rank_of_tail(key) - 1, &chunk));
    KEVY_TRY(remove_sealed(key, chunk.rank, 1));
    return repack_tail(key, &chunk);
}

/* From the back, so that the ranks in front stay. */
enum kevy_status kevy_chunks_erase(const struct kevy_key *key, struct kevy_period period)
{
    uint64_t first;
    uint64_t last;

    KEVY_TRY(kevy_chunks_find(key, kevy_start_of_ms(period.from_ms), &first));
    KEVY_TRY(kevy_chunks_find(key, kevy_end_of_ms(period.to_ms), &last));
    KEVY_TRY(erase_in(key, last, period));
    if (first < last) {
        KEVY_TRY(remove_sealed(key, first + 1, last - first - 1));
        KEVY_TRY(erase_in(key, first, period));
    }
    return kevy_series_numbers_of(key)->tail.count == 0 ? unseal_last(key) : KEVY_OK;
}

enum kevy_status kevy_chunks_trim(const struct kevy_key *key, bool is_exact)
{
    int64_t horizon_ms = kevy_series_horizon_ms(key);
    uint64_t first_needed;

    if (horizon_ms == 0)
        return KEVY_OK;
    if (is_exact)
        return kevy_chunks_erase(key, (struct kevy_period){ 0, horizon_ms - 1 });
    KEVY_TRY(kevy_chunks_find(key, kevy_start_of_ms(horizon_ms), &first_needed));
    return remove_sealed(key, 0, first_needed);
}
