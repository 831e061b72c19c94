#include "replication/reply_count.h"

#include "protocol/answer.h"

static void end_element(struct kevy_reply_count *count)
{
    count->replies += --count->elements_left == 0;
}

static void take_line(struct kevy_reply_count *count, struct kevy_bytes line)
{
    char kind = line.data[0];
    int64_t size = kind == '$' || kind == '*' ? kevy_answer_number(&line) : -1;

    count->elements_left = kevy_max(count->elements_left, 1);
    if (kind == '$' && size >= 0) {
        count->bytes_left = (uint64_t)size + 2;
        return;
    }
    count->elements_left += size > 0 ? (uint64_t)size : 0;
    end_element(count);
}

static size_t take_bulk(struct kevy_reply_count *count, size_t available)
{
    size_t len = kevy_min(count->bytes_left, available);

    count->bytes_left -= len;
    if (count->bytes_left == 0)
        end_element(count);
    return len;
}

enum kevy_status kevy_reply_count_take(struct kevy_reply_count *count, struct kevy_buffer *input,
                                       struct kevy_error *error)
{
    struct kevy_bytes rest = kevy_buffer_bytes(input);
    enum kevy_status status = KEVY_OK;

    while (rest.len > 0 && status == KEVY_OK) {
        if (count->bytes_left > 0) {
            rest = kevy_bytes_after(rest, take_bulk(count, rest.len));
            continue;
        }
        const char *end = memchr(rest.data, '\n', rest.len);

        if (end == NULL)
            break;
        struct kevy_bytes line = { rest.data, (size_t)(end + 1 - rest.data) };

        if (kevy_answer_is_error(line))
            status = kevy_error_set(error, KEVY_INVALID, "%.*s", (int)line.len - 3, line.data + 1);
        else
            take_line(count, line);
        rest = kevy_bytes_after(rest, line.len);
    }
    kevy_buffer_drop(input, input->len - rest.len);
    return status;
}
