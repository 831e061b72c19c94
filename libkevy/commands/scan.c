#include "commands/scan.h"

#include "base/glob.h"
#include "commands/arguments.h"
#include "commands/type_name.h"

enum { DEFAULT_COUNT = 10, CURSOR_TEXT_MAX = 63 };

static bool parse_cursor(struct kevy_bytes text, uint64_t *cursor_out)
{
    int64_t as_signed;

    if (text.len > CURSOR_TEXT_MAX || (kevy_parse_integer(text, &as_signed) && as_signed < 0))
        return false;
    return kevy_parse_unsigned_loosely(text, cursor_out);
}

enum kevy_status kevy_scan_parse_cursor(struct kevy_call *call, struct kevy_bytes text,
                                        uint64_t *cursor_out)
{
    return parse_cursor(text, cursor_out) ? KEVY_OK : KEVY_REFUSE(call, "ERR invalid cursor");
}

static enum kevy_status parse_count(struct kevy_bytes text, size_t *count_out)
{
    int64_t count;

    KEVY_TRY(kevy_integer_of(text, &count));
    *count_out = (size_t)count;
    return count > 0 ? KEVY_OK : KEVY_SYNTAX;
}

static enum kevy_status parse_type(struct kevy_call *call, struct kevy_bytes text,
                                   const char **name_out)
{
    for (enum kevy_type type = KEVY_TYPE_NONE + 1; type < KEVY_TYPES; type++) {
        if (kevy_bytes_is(text, kevy_type_name(type))) {
            *name_out = kevy_type_name(type);
            return KEVY_OK;
        }
    }
    return KEVY_REFUSE(call, "ERR unknown type name '%.*s'", (int)text.len, text.data);
}

/* Reads the option at `*index`, and leaves that at the option's last word. */
static enum kevy_status parse_option(struct kevy_call *call, size_t *index, enum kevy_type scanned,
                                     struct kevy_scan_options *options)
{
    struct kevy_bytes word = call->argv[*index];

    if (kevy_bytes_is(word, "NOSCORES") && scanned != KEVY_TYPE_ZSET)
        return KEVY_REFUSE(call, "ERR NOSCORES option can only be used in ZSCAN");
    if (kevy_bytes_is(word, "NOVALUES") && scanned != KEVY_TYPE_HASH)
        return KEVY_REFUSE(call, "ERR NOVALUES option can only be used in HSCAN");
    if (kevy_bytes_is(word, "NOSCORES") || kevy_bytes_is(word, "NOVALUES")) {
        options->names_only = true;
        return KEVY_OK;
    }
    if (++*index == call->argc)
        return KEVY_SYNTAX;
    if (kevy_bytes_is(word, "COUNT"))
        return parse_count(call->argv[*index], &options->count);
    if (kevy_bytes_is(word, "TYPE") && scanned == KEVY_TYPE_NONE)
        return parse_type(call, call->argv[*index], &options->type_name);
    options->pattern = call->argv[*index];
    return kevy_bytes_is(word, "MATCH") ? KEVY_OK : KEVY_SYNTAX;
}

enum kevy_status kevy_scan_parse_options(struct kevy_call *call, size_t first,
                                         enum kevy_type scanned,
                                         struct kevy_scan_options *options_out)
{
    *options_out = (struct kevy_scan_options){
        .count = DEFAULT_COUNT,
        .pattern = KEVY_BYTES("*"),
        .names_only = scanned == KEVY_TYPE_SET,
    };
    for (size_t i = first; i < call->argc; i++)
        KEVY_TRY(parse_option(call, &i, scanned, options_out));
    return KEVY_OK;
}

void kevy_scan_page_add(struct kevy_scan_page *page, struct kevy_bytes element)
{
    kevy_reply_bulk(&(struct kevy_reply){ .out = &page->elements }, element);
    page->count++;
}

void kevy_scan_page_reply(struct kevy_scan_page *page, uint64_t next_cursor,
                          struct kevy_reply *reply)
{
    char digits[KEVY_INTEGER_TEXT_MAX + 1];

    *kevy_write_unsigned(digits, next_cursor) = '\0';
    kevy_reply_array(reply, 2);
    kevy_reply_text(reply, digits);
    kevy_reply_array(reply, page->count);
    kevy_buffer_absorb(reply->out, &page->elements);
}

struct member_scan {
    const struct kevy_collection *collection;
    struct kevy_scan_options options;
    struct kevy_scan_page page;
};

static void add_member(void *context, struct kevy_bytes name, struct kevy_bytes value)
{
    struct member_scan *scan = context;

    if (!kevy_glob_match(scan->options.pattern, name, false))
        return;
    kevy_scan_page_add(&scan->page, name);
    if (scan->options.names_only)
        return;
    scan->collection->reply_value(&(struct kevy_reply){ .out = &scan->page.elements }, value);
    scan->page.count++;
}

enum kevy_status kevy_scan_collection(struct kevy_call *call,
                                      const struct kevy_collection *collection)
{
    struct member_scan scan = { .collection = collection };
    enum kevy_status status = KEVY_OK;
    struct kevy_key key;
    uint64_t cursor;

    KEVY_TRY(kevy_scan_parse_cursor(call, call->argv[2], &cursor));
    KEVY_TRY(kevy_open_first_as(call, collection->type, &key));
    if (kevy_key_exists(&key)) {
        KEVY_TRY(kevy_scan_parse_options(call, 3, collection->type, &scan.options));
        status = collection->scan(&key, &cursor, scan.options.count, add_member, &scan);
    } else {
        cursor = 0;
    }
    kevy_scan_page_reply(&scan.page, cursor, call->reply);
    return status;
}
