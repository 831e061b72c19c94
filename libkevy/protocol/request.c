#include "protocol/request.h"

#include "base/limits.h"
#include "base/number.h"

#define BAD_LINE_END "invalid CRLF in request"

struct scan {
    const char *at;
    const char *end;
    bool stranger;
    struct kevy_parsed *parsed;
};

static enum kevy_parse refuse(struct scan *scan, const char *reason)
{
    kevy_error_set(&scan->parsed->error, KEVY_INVALID, "%s", reason);
    return KEVY_PARSE_ERROR;
}

/* Reads the number line that follows a type byte. What is no number comes back as INT64_MAX,
 * which every limit refuses. */
static enum kevy_parse read_number(struct scan *scan, int64_t *number_out)
{
    const char *digits = scan->at + 1;
    size_t available = (size_t)(scan->end - digits);
    const char *line_end = memchr(digits, '\r', kevy_min(available, KEVY_INTEGER_TEXT_MAX + 1));

    *number_out = INT64_MAX;
    if (line_end == NULL)
        return available > KEVY_INTEGER_TEXT_MAX ? KEVY_PARSE_DONE : KEVY_PARSE_MORE;
    if (line_end + 1 == scan->end)
        return KEVY_PARSE_MORE;
    if (line_end[1] != '\n')
        return refuse(scan, BAD_LINE_END);
    kevy_parse_integer((struct kevy_bytes){ digits, (size_t)(line_end - digits) }, number_out);
    scan->at = line_end + 2;
    return KEVY_PARSE_DONE;
}

/* Nearly every length has one or two digits. False, with nothing read, for any other line. */
static inline bool read_short_number(struct scan *scan, char type, size_t *number_out)
{
    const char *at = scan->at;

    if (scan->end - at < 5 || at[0] != type)
        return false;
    unsigned first = (unsigned)(at[1] - '0');
    unsigned second = (unsigned)(at[2] - '0');

    if (first <= 9 && memcmp(at + 2, "\r\n", 2) == 0) {
        *number_out = first;
        scan->at += 4;
        return true;
    }
    if (first - 1 > 8 || second > 9 || memcmp(at + 3, "\r\n", 2) != 0)
        return false;
    *number_out = first * 10 + second;
    scan->at += 5;
    return true;
}

static enum kevy_parse read_bulk_header(struct scan *scan, size_t *len_out)
{
    int64_t len;

    if (scan->at == scan->end)
        return KEVY_PARSE_MORE;
    if (*scan->at != '$') {
        kevy_error_set(&scan->parsed->error, KEVY_INVALID, "expected '$', got '%c'",
                       *scan->at != '\0' ? *scan->at : ' ');
        return KEVY_PARSE_ERROR;
    }
    enum kevy_parse result = read_number(scan, &len);

    if (result != KEVY_PARSE_DONE)
        return result;
    if ((uint64_t)len > KEVY_MAX_STRING_BYTES)
        return refuse(scan, "invalid bulk length");
    if (scan->stranger && (size_t)len > KEVY_MAX_STRANGER_STRING_BYTES)
        return refuse(scan, "unauthenticated bulk length");
    *len_out = (size_t)len;
    return KEVY_PARSE_DONE;
}

static inline enum kevy_parse read_bulk(struct scan *scan, struct kevy_bytes *bulk_out)
{
    size_t len = 0;
    enum kevy_parse result =
        read_short_number(scan, '$', &len) ? KEVY_PARSE_DONE : read_bulk_header(scan, &len);

    if (result != KEVY_PARSE_DONE)
        return result;
    if ((size_t)(scan->end - scan->at) < len + 2)
        return KEVY_PARSE_MORE;
    if (memcmp(scan->at + len, "\r\n", 2) != 0)
        return refuse(scan, BAD_LINE_END);
    *bulk_out = (struct kevy_bytes){ scan->at, len };
    scan->at += len + 2;
    return KEVY_PARSE_DONE;
}

static enum kevy_parse read_array_header(struct scan *scan, size_t *count_out)
{
    int64_t count;
    enum kevy_parse result = read_number(scan, &count);

    if (result != KEVY_PARSE_DONE)
        return result;
    if (count > (int64_t)KEVY_MAX_ARGUMENTS)
        return refuse(scan, "invalid multibulk length");
    if (scan->stranger && count > KEVY_MAX_STRANGER_ARGUMENTS)
        return refuse(scan, "unauthenticated multibulk length");
    *count_out = count > 0 ? (size_t)count : 0;
    return KEVY_PARSE_DONE;
}

/* Goes on through an unfinished request, only to learn whether all of it is there. */
static enum kevy_parse check_rest(struct scan scan, struct kevy_parse_progress *progress)
{
    const char *start = scan.at;

    for (scan.at += progress->checked_bytes; progress->arguments_left > 0;) {
        struct kevy_bytes argument;
        enum kevy_parse result = read_bulk(&scan, &argument);

        if (result != KEVY_PARSE_DONE)
            return result;
        progress->checked_bytes = (size_t)(scan.at - start);
        progress->arguments_left--;
    }
    return KEVY_PARSE_DONE;
}

static enum kevy_parse read_array(struct scan scan, struct kevy_parse_progress *progress)
{
    const char *start = scan.at;
    struct kevy_parsed *parsed = scan.parsed;
    size_t count = 0;
    enum kevy_parse result = read_array_header(&scan, &count);

    if (result != KEVY_PARSE_DONE)
        return result;

    /* The count is only a claim; the bytes at hand bound the memory spent on it. */
    size_t most = kevy_min(count, (size_t)(scan.end - scan.at) / KEVY_BYTES("$0\r\n\r\n").len + 1);

    parsed->arguments.len = 0;
    parsed->argv = (void *)kevy_buffer_reserve(&parsed->arguments, most * sizeof *parsed->argv);
    if (parsed->argv == NULL)
        return refuse(&scan, "out of memory");
    for (size_t i = 0; i < count; i++) {
        size_t checked_bytes = (size_t)(scan.at - start);

        result = read_bulk(&scan, &parsed->argv[i]);
        if (result != KEVY_PARSE_DONE) {
            *progress = (struct kevy_parse_progress){ checked_bytes, count - i };
            return result;
        }
    }
    parsed->argc = count;
    parsed->request_bytes = (size_t)(scan.at - start);
    return KEVY_PARSE_DONE;
}

static enum kevy_parse read_inline(struct scan scan)
{
    size_t available = (size_t)(scan.end - scan.at);
    const char *line_end = memchr(scan.at, '\n', kevy_min(available, KEVY_MAX_INLINE_BYTES + 1));

    if (line_end == NULL && available > KEVY_MAX_INLINE_BYTES)
        return refuse(&scan, "too big inline request");
    if (line_end == NULL)
        return KEVY_PARSE_MORE;
    struct kevy_bytes line = { scan.at, (size_t)(line_end - scan.at) };

    scan.parsed->request_bytes = line.len + 1;
    return kevy_parse_words(line, scan.parsed);
}

size_t kevy_parse_small(struct kevy_bytes input, struct kevy_bytes argv[KEVY_SMALL_ARGUMENTS],
                        size_t *argc_out, struct kevy_parsed *scratch)
{
    struct scan scan = { input.data, input.data + input.len, false, scratch };
    size_t count;

    if (!read_short_number(&scan, '*', &count) || count - 1 >= KEVY_SMALL_ARGUMENTS)
        return 0;
    for (size_t i = 0; i < count; i++) {
        if (read_bulk(&scan, &argv[i]) != KEVY_PARSE_DONE)
            return 0;
    }
    *argc_out = count;
    return (size_t)(scan.at - input.data);
}

enum kevy_parse kevy_parse_request(struct kevy_parse_progress *progress, struct kevy_bytes input,
                                   bool stranger, struct kevy_parsed *parsed)
{
    size_t window = kevy_min(input.len, KEVY_MAX_REQUEST_BYTES);
    struct scan scan = { input.data, input.data + window, stranger, parsed };
    enum kevy_parse result = KEVY_PARSE_DONE;

    if (input.len == 0)
        return KEVY_PARSE_MORE;
    if (input.data[0] != '*')
        return read_inline(scan);
    if (progress->arguments_left > 0)
        result = check_rest(scan, progress);
    if (result == KEVY_PARSE_DONE)
        result = read_array(scan, progress);
    if (result == KEVY_PARSE_MORE && window == KEVY_MAX_REQUEST_BYTES)
        return refuse(&scan, "too big request");
    return result;
}

void kevy_parsed_free(struct kevy_parsed *parsed)
{
    kevy_buffer_free(&parsed->arguments);
    kevy_buffer_free(&parsed->words);
}
