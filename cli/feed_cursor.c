/* The cursor's file has a line "shard:generation:offset" for each shard, in order. */
#include <inttypes.h>

#include "base/blanks.h"
#include "base/buffer.h"
#include "base/number.h"
#include "base/utf8.h"
#include "cli/feed.h"

static bool take_number(struct kevy_bytes *text, int64_t *number_out)
{
    struct kevy_bytes digits = kevy_leading_digits(*text);

    *text = kevy_bytes_after(*text, digits.len);
    return kevy_parse_integer(digits, number_out);
}

static bool take_place(struct kevy_bytes *text, size_t shard, struct feed_place *place_out)
{
    int64_t named;

    return take_number(text, &named) && (size_t)named == shard &&
           kevy_bytes_skip(text, KEVY_BYTES(":")) && take_number(text, &place_out->generation) &&
           kevy_bytes_skip(text, KEVY_BYTES(":")) && take_number(text, &place_out->offset);
}

static enum kevy_status parse(struct feed_cursor *cursor, const char *path, struct kevy_bytes text,
                              struct kevy_error *error)
{
    size_t count = 0;

    kevy_bytes_skip(&text, KEVY_BYTES(KEVY_BYTE_ORDER_MARK));
    for (; (text = kevy_trimmed(text)).len > 0; count++) {
        if (count == KEVY_MAX_SHARDS || !take_place(&text, count, &cursor->places[count]))
            return kevy_error_set(error, KEVY_INVALID,
                                  "%s is no cursor: expected a line %zu:GENERATION:OFFSET in UTF-8",
                                  path, count);
    }
    if (count == 0)
        return kevy_error_set(error, KEVY_INVALID, "%s is empty; remove it to start anew", path);
    if (count != cursor->shard_count)
        return kevy_error_set(error, KEVY_INVALID,
                              "%s is a cursor for %zu shard(s), but the server has %zu", path,
                              count, cursor->shard_count);
    return KEVY_OK;
}

enum kevy_status feed_cursor_load(struct feed_cursor *cursor, const char *path,
                                  struct kevy_error *error)
{
    struct kevy_bytes text;

    KEVY_TRY(kevy_file_map(path, &text, error));
    enum kevy_status status = parse(cursor, path, text, error);

    kevy_file_unmap(text);
    return status;
}

enum kevy_status feed_cursor_save(const struct feed_cursor *cursor, const char *path,
                                  struct kevy_error *error)
{
    struct kevy_buffer text = { 0 };

    for (size_t shard = 0; shard < cursor->shard_count; shard++)
        kevy_buffer_printf(&text, "%zu:%" PRId64 ":%" PRId64 "\n", shard,
                           cursor->places[shard].generation, cursor->places[shard].offset);
    enum kevy_status status = text.failed
                                  ? kevy_error_no_memory(error)
                                  : kevy_file_replace_via(kevy_path_format("%s.new", path).text,
                                                          path, kevy_buffer_bytes(&text), error);

    kevy_buffer_free(&text);
    return status;
}
