#include "json/parse.h"

#include "base/utf8.h"
#include "json/members.h"
#include "json/quoting.h"

struct parser {
    struct kevy_reader text;
    const char *start;
    size_t depth;
    uint64_t seed;
    struct kevy_buffer *out;
    struct kevy_buffer scratch;
    struct kevy_error *error;
};

static enum kevy_status parse_value(struct parser *parser);

__attribute__((cold)) static enum kevy_status refuse(const struct parser *parser, const char *fault)
{
    return kevy_error_set(parser->error, KEVY_INVALID, "ERR invalid JSON at byte %td: %s",
                          parser->text.at - parser->start, fault);
}

/* Zero at the end. */
static inline char peek(const struct parser *parser)
{
    return kevy_reader_peek(&parser->text);
}

static inline bool accept(struct parser *parser, char wanted)
{
    return kevy_reader_accept(&parser->text, wanted);
}

static inline void skip_blanks(struct parser *parser)
{
    for (char next; (next = peek(parser)) <= ' '; parser->text.at++) {
        if (next != ' ' && next != '\n' && next != '\r' && next != '\t')
            return;
    }
}

static inline bool accept_after_blanks(struct parser *parser, char wanted)
{
    skip_blanks(parser);
    return accept(parser, wanted);
}

static inline bool accept_digits(struct parser *parser)
{
    const char *start = parser->text.at;

    while (peek(parser) >= '0' && peek(parser) <= '9')
        parser->text.at++;
    return parser->text.at > start;
}

static struct kevy_bytes text_since(const struct parser *parser, const char *start)
{
    return (struct kevy_bytes){ start, (size_t)(parser->text.at - start) };
}

static enum kevy_status parse_number(struct parser *parser)
{
    const char *start = parser->text.at;

    accept(parser, '-');
    if (!accept(parser, '0') && !accept_digits(parser))
        return refuse(parser, "expected a value");
    if (accept(parser, '.') && !accept_digits(parser))
        return refuse(parser, "expected a digit");
    if (accept(parser, 'e') || accept(parser, 'E')) {
        if (!accept(parser, '+'))
            accept(parser, '-');
        if (!accept_digits(parser))
            return refuse(parser, "expected a digit");
    }
    kevy_json_put(parser->out, KEVY_JSON_NUMBER, text_since(parser, start));
    return KEVY_OK;
}

static enum kevy_status parse_word(struct parser *parser, struct kevy_bytes word,
                                   enum kevy_json_kind kind)
{
    if (!kevy_bytes_start_with(kevy_reader_rest(&parser->text), word))
        return refuse(parser, "expected a value");
    parser->text.at += word.len;
    kevy_json_put(parser->out, kind, KEVY_BYTES(""));
    return KEVY_OK;
}

/* Passes one that is not plain. After a backslash, only these two could be taken for more. */
static enum kevy_status pass_character(struct parser *parser, bool *has_escapes)
{
    uint32_t code = 0;

    if (accept(parser, '\\')) {
        *has_escapes = true;
        parser->text.at += peek(parser) == '"' || peek(parser) == '\\';
        return KEVY_OK;
    }
    if (!kevy_reader_has_more(&parser->text))
        return refuse(parser, "a string is not closed");
    size_t len = kevy_utf8_read(kevy_reader_rest(&parser->text), &code);

    if (len == 0 || code < ' ')
        return refuse(parser, len == 0 ? "a string is not UTF-8" : "a control character is bare");
    parser->text.at += len;
    return KEVY_OK;
}

static enum kevy_status put_unescaped(struct parser *parser, struct kevy_bytes written)
{
    parser->scratch.len = 0;
    if (!kevy_json_unescape(written, '"', &parser->scratch))
        return refuse(parser, "the string before has a bad escape, or half of a character");
    kevy_json_put_string(parser->out, kevy_buffer_bytes(&parser->scratch));
    return KEVY_OK;
}

/* From behind its opening quote. */
static enum kevy_status parse_string(struct parser *parser)
{
    const char *start = parser->text.at;
    bool has_escapes = false;

    for (;;) {
        parser->text.at += kevy_json_plain_len(kevy_reader_rest(&parser->text));
        if (peek(parser) == '"')
            break;
        KEVY_TRY(pass_character(parser, &has_escapes));
    }
    struct kevy_bytes written = text_since(parser, start);

    parser->text.at++;
    if (has_escapes)
        return put_unescaped(parser, written);
    kevy_json_put(parser->out, KEVY_JSON_STRING, written);
    return KEVY_OK;
}

static enum kevy_status parse_name(struct parser *parser)
{
    if (!accept_after_blanks(parser, '"'))
        return refuse(parser, "expected the name of a member");
    KEVY_TRY(parse_string(parser));
    return accept_after_blanks(parser, ':') ? KEVY_OK : refuse(parser, "expected ':'");
}

KEVY_RARE static void put_each_once(struct kevy_json_members *members, struct kevy_buffer *out)
{
    struct kevy_bytes value;

    for (struct kevy_reader rest = kevy_reader_of(members->body); kevy_reader_has_more(&rest);) {
        struct kevy_bytes name = kevy_json_take(&rest);

        kevy_json_read(&rest);
        if (kevy_json_members_take(members, kevy_json_node_of(name).body, &value)) {
            kevy_buffer_append(out, name);
            kevy_buffer_append(out, value);
        }
    }
}

/* Apart, so that its table is not on the stack once for each level. */
KEVY_RARE static void drop_repeats(struct parser *parser, size_t body_start, size_t count)
{
    struct kevy_bytes body = kevy_bytes_after(kevy_buffer_bytes(parser->out), body_start);
    struct kevy_json_members members;

    parser->out->failed |= !kevy_json_members_open(&members, body, count, parser->seed);
    if (members.has_repeats) {
        parser->scratch.len = 0;
        put_each_once(&members, &parser->scratch);
        parser->out->len = body_start;
        kevy_buffer_append(parser->out, kevy_buffer_bytes(&parser->scratch));
    }
    kevy_json_members_close(&members);
}

static enum kevy_status parse_children(struct parser *parser, bool have_names, size_t *count_out)
{
    char closer = have_names ? '}' : ']';

    if (accept_after_blanks(parser, closer))
        return KEVY_OK;
    do {
        if (have_names)
            KEVY_TRY(parse_name(parser));
        KEVY_TRY(parse_value(parser));
        ++*count_out;
    } while (accept_after_blanks(parser, ','));
    if (accept(parser, closer))
        return KEVY_OK;
    return refuse(parser, have_names ? "expected ',' or '}'" : "expected ',' or ']'");
}

static enum kevy_status parse_container(struct parser *parser, enum kevy_json_kind kind)
{
    size_t start = kevy_json_begin(parser->out, kind);
    size_t body_start = parser->out->len;
    size_t count = 0;

    parser->depth++;
    KEVY_TRY(parse_children(parser, kind == KEVY_JSON_OBJECT, &count));
    parser->depth--;
    if (kind == KEVY_JSON_OBJECT && count > 1)
        drop_repeats(parser, body_start, count);
    kevy_json_end(parser->out, start, count);
    return KEVY_OK;
}

static enum kevy_status parse_any_kind(struct parser *parser)
{
    if (accept(parser, '"'))
        return parse_string(parser);
    if (accept(parser, '{'))
        return parse_container(parser, KEVY_JSON_OBJECT);
    if (accept(parser, '['))
        return parse_container(parser, KEVY_JSON_ARRAY);
    if (peek(parser) == 't')
        return parse_word(parser, KEVY_BYTES("true"), KEVY_JSON_TRUE);
    if (peek(parser) == 'f')
        return parse_word(parser, KEVY_BYTES("false"), KEVY_JSON_FALSE);
    if (peek(parser) == 'n')
        return parse_word(parser, KEVY_BYTES("null"), KEVY_JSON_NULL);
    return parse_number(parser);
}

static enum kevy_status parse_value(struct parser *parser)
{
    skip_blanks(parser);
    if (parser->depth + (peek(parser) == '{' || peek(parser) == '[') > KEVY_MAX_DOCUMENT_DEPTH)
        return kevy_error_set(parser->error, KEVY_INVALID,
                              "ERR the document would nest deeper than %d levels",
                              KEVY_MAX_DOCUMENT_DEPTH);
    KEVY_TRY(parse_any_kind(parser));
    if (parser->out->failed || parser->scratch.failed)
        return KEVY_NO_MEMORY;
    return parser->out->len <= KEVY_MAX_DOCUMENT_BYTES ? KEVY_OK : KEVY_TOO_BIG;
}

enum kevy_status kevy_json_parse(struct kevy_bytes text, size_t outer_depth, uint64_t seed,
                                 struct kevy_buffer *out, struct kevy_error *error)
{
    char memory[512];
    struct parser parser = { .text = kevy_reader_of(text),
                             .start = text.data,
                             .depth = outer_depth,
                             .seed = seed,
                             .out = out,
                             .scratch = kevy_buffer_over(memory, sizeof memory),
                             .error = error };
    enum kevy_status status = parse_value(&parser);

    kevy_buffer_free(&parser.scratch);
    skip_blanks(&parser);
    if (status == KEVY_OK && kevy_reader_has_more(&parser.text))
        return refuse(&parser, "more follows the value");
    return status;
}
