#include "storage/run_reader.h"

#include "base/hash.h"

void kevy_run_reader_open(struct kevy_run_reader *reader, struct kevy_store_reader *store,
                          uint64_t seed, const struct kevy_run *runs, size_t count)
{
    *reader = (struct kevy_run_reader){ .store = store, .seed = seed, .count = count };
    for (size_t i = 0; i < count; i++)
        reader->cursors[i].run_id = runs[i].id;
}

void kevy_run_reader_close(struct kevy_run_reader *reader)
{
    for (size_t i = 0; i < reader->count; i++)
        kevy_buffer_free(&reader->cursors[i].segment);
    reader->count = 0;
}

static enum kevy_status fetch_segment(struct kevy_run_reader *reader,
                                      struct kevy_run_cursor *cursor, uint64_t hash,
                                      struct kevy_error *error)
{
    struct kevy_address address = { KEVY_SHELF_SEGMENTS, cursor->run_id, hash };
    enum kevy_status status = kevy_store_read(reader->store, &address, &cursor->segment, error);

    cursor->is_at_end = status != KEVY_OK;
    cursor->segment_last_hash = address.hash;
    cursor->rest = kevy_reader_of(kevy_buffer_bytes(&cursor->segment));
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status advance(struct kevy_run_reader *reader, struct kevy_run_cursor *cursor,
                                struct kevy_error *error)
{
    if (!cursor->is_at_end && !kevy_reader_has_more(&cursor->rest)) {
        cursor->is_at_end = cursor->segment_last_hash == UINT64_MAX;
        if (!cursor->is_at_end)
            KEVY_TRY(fetch_segment(reader, cursor, cursor->segment_last_hash + 1, error));
    }
    if (cursor->is_at_end)
        return KEVY_OK;
    if (!kevy_item_read(&cursor->rest, &cursor->current))
        return kevy_store_fail(reader->store->store, "a segment is malformed", error);
    cursor->current.hash = kevy_xxh3(cursor->current.item.key, reader->seed);
    return KEVY_OK;
}

static enum kevy_status place(struct kevy_run_reader *reader, struct kevy_run_cursor *cursor,
                              uint64_t hash, struct kevy_error *error)
{
    bool is_ahead = reader->is_placed && hash > reader->last_hash;

    if (!is_ahead || (!cursor->is_at_end && hash > cursor->segment_last_hash)) {
        KEVY_TRY(fetch_segment(reader, cursor, hash, error));
        KEVY_TRY(advance(reader, cursor, error));
    }
    while (!cursor->is_at_end && cursor->current.hash < hash)
        KEVY_TRY(advance(reader, cursor, error));
    return KEVY_OK;
}

/* Of cursors at the same key, the newest run's. */
static struct kevy_run_cursor *foremost(struct kevy_run_reader *reader)
{
    struct kevy_run_cursor *best = NULL;

    for (size_t i = 0; i < reader->count; i++) {
        struct kevy_run_cursor *cursor = &reader->cursors[i];

        if (!cursor->is_at_end &&
            (best == NULL || kevy_item_compare(&cursor->current, &best->current) <= 0))
            best = cursor;
    }
    return best;
}

static enum kevy_status pass_key(struct kevy_run_reader *reader, struct kevy_run_cursor *newest,
                                 struct kevy_error *error)
{
    for (struct kevy_run_cursor *older = reader->cursors; older < newest; older++) {
        if (!older->is_at_end && kevy_item_compare(&older->current, &newest->current) == 0)
            KEVY_TRY(advance(reader, older, error));
    }
    return advance(reader, newest, error);
}

enum kevy_status kevy_run_reader_visit(struct kevy_run_reader *reader, uint64_t first,
                                       uint64_t last, kevy_item_visitor *visit, void *context,
                                       struct kevy_error *error)
{
    for (size_t i = 0; i < reader->count; i++)
        KEVY_TRY(place(reader, &reader->cursors[i], first, error));
    reader->is_placed = true;
    reader->last_hash = last;
    for (;;) {
        struct kevy_run_cursor *cursor = foremost(reader);

        if (cursor == NULL || cursor->current.hash > last)
            return KEVY_OK;
        KEVY_TRY(visit(context, &cursor->current));
        KEVY_TRY(pass_key(reader, cursor, error));
    }
}

struct roll_call {
    kevy_item_visitor *visit;
    void *context;
    uint64_t key_count;
};

static enum kevy_status visit_if_present(void *context, const struct kevy_sorted_item *sorted)
{
    struct roll_call *call = context;

    if (sorted->item.encoding == KEVY_ITEM_DELETED)
        return KEVY_OK;
    call->key_count++;
    return call->visit(call->context, sorted);
}

enum kevy_status kevy_stored_space_visit(struct kevy_store_reader *store, uint64_t seed,
                                         const struct kevy_stored_space *space,
                                         kevy_item_visitor *visit, void *context,
                                         struct kevy_error *error)
{
    struct roll_call call = { visit, context, .key_count = 0 };
    struct kevy_run_reader runs;

    kevy_run_reader_open(&runs, store, seed, space->runs, space->run_count);
    enum kevy_status status =
        kevy_run_reader_visit(&runs, 0, UINT64_MAX, visit_if_present, &call, error);

    kevy_run_reader_close(&runs);
    if (status == KEVY_OK && call.key_count != space->key_count)
        return kevy_store_fail(store->store, "keys are missing", error);
    return status;
}
