/* Reads keys of any size with one DUMP each, and so as they were at one moment. */
#include "cli/migrate/reader_parts.h"

static enum kevy_status deliver(struct reader *reader, struct kevy_bytes key,
                                const struct cli_reply *payload)
{
    int64_t deadline_ms;

    KEVY_TRY(reader_check(reader, key, payload));
    KEVY_TRY(reader_take_deadline(reader, &deadline_ms));
    if (payload->type == CLI_NULL || deadline_ms == NO_SUCH_KEY)
        return KEVY_OK;
    reader->sink->key = key;
    enum kevy_status status = reader->sink->whole(reader->sink, payload->text, deadline_ms);

    reader->key_count += status == KEVY_OK;
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

enum kevy_status reader_read_whole(struct reader *reader, const struct cli_reply *names,
                                   size_t count, size_t *bytes_out)
{
    enum kevy_status status = KEVY_OK;

    for (size_t i = 0; i < count; i++) {
        link_queue(reader->link, WORDS(WORD("DUMP"), names[i].text));
        reader_queue_deadline(reader, names[i].text);
    }
    *bytes_out = 0;
    for (size_t i = 0; i < count && status == KEVY_OK; i++) {
        KEVY_TRY(link_read(reader->link));
        struct cli_reply payload = link_take(reader->link);

        *bytes_out += reply_size(&payload);
        status = deliver(reader, names[i].text, &payload);
        cli_reply_free(&payload);
    }
    return status;
}
