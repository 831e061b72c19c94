/* Screens a stream: see stream_layout.h for what must hold. */
#include "keyspace/screen.h"
#include "keyspace/stream_layout.h"

/* See kevy_span_open(). */
#define SERIAL_END ((uint64_t)1 << 55)

struct screening {
    struct kevy_screener screener;
    struct kevy_stream_numbers numbers;
    struct kevy_balance balance; /* of the records that say one thing twice */
    struct kevy_buffer list_sizes;
    struct kevy_buffer groups;    /* their serials, ascending */
    struct kevy_buffer consumers; /* likewise, of the group at hand */
    struct kevy_buffer name;

    /* Of the record before. */
    uint64_t owner;
    struct kevy_buffer key;
};

/* A record is found by its bytes, so each number must be written in the one usual way. */
static uint64_t read_number(struct kevy_reader *record)
{
    const char *start = record->at;
    uint64_t number = kevy_read_ordered(record);

    record->failed |= (size_t)(record->at - start) != KEVY_TUPLE(number).len;
    return number;
}

static struct kevy_stream_id read_id(struct kevy_reader *record)
{
    uint64_t ms = read_number(record);

    return (struct kevy_stream_id){ ms, read_number(record) };
}

static enum kevy_status skip_blobs(struct kevy_reader *record, uint64_t count)
{
    for (; count > 0 && !record->failed; count--)
        kevy_read_blob(record);
    return record->failed ? KEVY_INVALID : KEVY_OK;
}

/* What has been read of the record must tell it from the one before. */
static enum kevy_status end_key(struct screening *screening, const char *start,
                                const struct kevy_reader *record)
{
    struct kevy_bytes key = { start, (size_t)(record->at - start) };

    KEVY_DEMAND(!kevy_bytes_equal(key, kevy_buffer_bytes(&screening->key)));
    screening->key.len = 0;
    kevy_buffer_append(&screening->key, key);
    return screening->key.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status add_number(struct kevy_buffer *numbers, uint64_t number)
{
    kevy_buffer_put(numbers, &number, sizeof number);
    return numbers->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static int compare_serials(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static bool has_serial(const struct kevy_buffer *serials, uint64_t serial)
{
    return serials->len > 0 && bsearch(&serial, serials->data, KEVY_ITEM_COUNT(serials, uint64_t),
                                       sizeof serial, compare_serials) != NULL;
}

static enum kevy_status screen_list(struct screening *screening, struct kevy_reader *record)
{
    uint64_t number = read_number(record);
    uint64_t size = read_number(record);

    KEVY_DEMAND(screening->owner == 0 && size > 0);
    KEVY_DEMAND(number == KEVY_ITEM_COUNT(&screening->list_sizes, uint64_t) + 1);
    KEVY_TRY(skip_blobs(record, size));
    return add_number(&screening->list_sizes, size);
}

static enum kevy_status screen_name(struct screening *screening, const char *start,
                                    struct kevy_reader *record)
{
    screening->name.len = 0;
    for (;;) {
        uint8_t byte = kevy_read_byte(record);
        uint8_t mark = byte == 0 ? kevy_read_byte(record) : 1;

        if (mark == 0)
            break;
        KEVY_DEMAND(mark == 1);
        kevy_buffer_put(&screening->name, &byte, 1);
    }
    KEVY_TRY(end_key(screening, start, record));
    uint64_t serial = read_number(record);

    kevy_balance_enter(&screening->balance, true, KEVY_TUPLE(screening->owner, serial),
                       kevy_buffer_bytes(&screening->name));
    return screening->name.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status screen_party(struct screening *screening, const char *start,
                                     struct kevy_reader *record)
{
    uint64_t serial = read_number(record);

    KEVY_DEMAND(serial > 0 && serial <= screening->numbers.last_serial);
    KEVY_TRY(end_key(screening, start, record));
    kevy_skip_ordered(record, 3);
    kevy_balance_enter(&screening->balance, false, KEVY_TUPLE(screening->owner, serial),
                       kevy_read_bytes(record, kevy_reader_rest(record).len));
    return add_number(screening->owner == 0 ? &screening->groups : &screening->consumers, serial);
}

static enum kevy_status screen_pending(struct screening *screening, const char *start,
                                       struct kevy_reader *record, bool is_held)
{
    uint64_t consumer = is_held ? read_number(record) : 0;
    struct kevy_stream_id id = read_id(record);

    KEVY_TRY(end_key(screening, start, record));
    if (!is_held) {
        consumer = read_number(record);
        kevy_skip_ordered(record, 2);
    }
    kevy_balance_enter(&screening->balance, is_held,
                       KEVY_TUPLE(screening->owner, consumer, id.ms, id.sequence), KEVY_BYTES(""));
    return has_serial(&screening->consumers, consumer) ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status screen_section(struct screening *screening, const char *start,
                                       struct kevy_reader *record)
{
    uint64_t section = read_number(record);

    switch (section) {
    case KEVY_SECTION_LISTS:
        return screen_list(screening, record);
    case KEVY_SECTION_NAMES:
        return screen_name(screening, start, record);
    case KEVY_SECTION_PARTIES:
        return screen_party(screening, start, record);
    case KEVY_SECTION_PENDING:
    case KEVY_SECTION_HELD:
        return screen_pending(screening, start, record, section == KEVY_SECTION_HELD);
    default:
        return KEVY_INVALID;
    }
}

static enum kevy_status check_owned(struct kevy_screener *screener, struct kevy_bytes bytes,
                                    struct kevy_bytes unused)
{
    struct screening *screening = (struct screening *)screener;
    struct kevy_reader record = kevy_reader_of(bytes);
    uint64_t owner = read_number(&record);

    (void)unused;
    KEVY_DEMAND(owner == 0 || has_serial(&screening->groups, owner));
    if (owner != screening->owner)
        screening->consumers.len = 0;
    screening->owner = owner;
    KEVY_TRY(screen_section(screening, bytes.data, &record));
    return record.failed || kevy_reader_has_more(&record) ? KEVY_INVALID : KEVY_OK;
}

static enum kevy_status check_entry(struct kevy_screener *screener, struct kevy_bytes bytes,
                                    struct kevy_bytes unused)
{
    struct screening *screening = (struct screening *)screener;
    struct kevy_reader record = kevy_reader_of(bytes);

    (void)unused;
    KEVY_DEMAND(!kevy_id_is_below(screening->numbers.history.last_id, read_id(&record)));
    KEVY_TRY(end_key(screening, bytes.data, &record));
    uint64_t list = read_number(&record);

    KEVY_DEMAND(list <= screening->numbers.list_count);
    if (list > 0)
        return skip_blobs(&record, KEVY_ITEMS(&screening->list_sizes, uint64_t)[list - 1] - 1);
    uint64_t size = read_number(&record);

    KEVY_DEMAND(size > 0 && size <= bytes.len);
    return skip_blobs(&record, 2 * size - 1);
}

static enum kevy_status screen_trees(struct screening *screening, struct kevy_piece_pool *pool,
                                     struct kevy_large_stream *stream)
{
    const struct kevy_stream_numbers *numbers = &screening->numbers;

    KEVY_DEMAND(numbers->last_serial < SERIAL_END);
    KEVY_DEMAND(numbers->batch_size > 0 || stream->entries.container.size == 0);
    KEVY_TRY(kevy_tree_screen(pool, &stream->groups, true, &screening->screener));
    KEVY_DEMAND(screening->balance.sum == 0);
    KEVY_DEMAND(numbers->list_count == KEVY_ITEM_COUNT(&screening->list_sizes, uint64_t));
    screening->screener.check = check_entry;
    screening->key.len = 0;
    return kevy_tree_screen(pool, &stream->entries, true, &screening->screener);
}

enum kevy_status kevy_stream_screen(struct kevy_piece_pool *pool, struct kevy_large_stream *stream)
{
    struct screening screening = { .screener = { check_owned }, .balance = kevy_balance_new() };

    memcpy(&screening.numbers, stream->numbers, sizeof screening.numbers);
    enum kevy_status status = screen_trees(&screening, pool, stream);

    kevy_buffer_free(&screening.list_sizes);
    kevy_buffer_free(&screening.groups);
    kevy_buffer_free(&screening.consumers);
    kevy_buffer_free(&screening.name);
    kevy_buffer_free(&screening.key);
    return status;
}
