#include "json/path.h"

#include <ctype.h>

#include "base/codec.h"
#include "base/utf8.h"
#include "json/quoting.h"

#define ONLY_ONE ", since a path must lead to one value"
#define WILDCARDS "wildcards are not supported" ONLY_ONE

enum { QUOTED_BYTES = 128 };

/* Any greater index is as far outside every array as this one. */
#define HUGE_INDEX ((int64_t)1 << 40)

struct parser {
    struct kevy_reader text;
    struct kevy_buffer names;
};

static char peek(const struct parser *parser)
{
    return kevy_reader_peek(&parser->text);
}

static bool accept(struct parser *parser, char wanted)
{
    return kevy_reader_accept(&parser->text, wanted);
}

static void skip_blanks(struct parser *parser)
{
    while (accept(parser, ' '))
        continue;
}

static bool may_be_in_bare_name(uint8_t byte)
{
    return isalnum(byte) || (byte > ' ' && strchr(".[]*?(),'\"", byte) == NULL);
}

/* These functions return the fault, or NULL. */
static const char *parse_bare_name(struct parser *parser, struct kevy_json_step *step_out)
{
    const char *start = parser->text.at;

    while (may_be_in_bare_name((uint8_t)peek(parser)))
        parser->text.at++;
    *step_out = (struct kevy_json_step){ .name = { start, (size_t)(parser->text.at - start) } };
    if (peek(parser) == '*')
        return WILDCARDS;
    if (step_out->name.len > 0)
        return NULL;
    return peek(parser) == '.' ? "recursive descent is not supported" ONLY_ONE : "expected a name";
}

static const char *parse_quoted_name(struct parser *parser, struct kevy_json_step *step_out)
{
    char quote = (char)kevy_read_byte(&parser->text);
    const char *start = parser->text.at;
    size_t names_len = parser->names.len;

    while (kevy_reader_has_more(&parser->text) && peek(parser) != quote)
        kevy_read_bytes(&parser->text, peek(parser) == '\\' ? 2 : 1);
    struct kevy_bytes written = { start, (size_t)(parser->text.at - start) };

    if (!accept(parser, quote))
        return "a quote is not closed";
    if (!kevy_json_unescape(written, quote, &parser->names))
        return "a name has a bad escape";
    *step_out = (struct kevy_json_step){
        .name = kevy_bytes_after(kevy_buffer_bytes(&parser->names), names_len),
    };
    return NULL;
}

static const char *fault_in_brackets(const struct parser *parser, const char *usual)
{
    switch (peek(parser)) {
    case '*':
        return WILDCARDS;
    case '?':
        return "filters are not supported" ONLY_ONE;
    case ':':
        return "slices are not supported" ONLY_ONE;
    case ',':
        return "unions are not supported" ONLY_ONE;
    default:
        return usual;
    }
}

static const char *parse_index(struct parser *parser, struct kevy_json_step *step_out)
{
    bool is_negative = accept(parser, '-');
    int64_t index = 0;

    if (!isdigit((uint8_t)peek(parser)))
        return fault_in_brackets(parser, "expected an index, or a name in quotes");
    while (isdigit((uint8_t)peek(parser)))
        index = (int64_t)kevy_min(index * 10 + kevy_read_byte(&parser->text) - '0', HUGE_INDEX);
    *step_out = (struct kevy_json_step){ .index = is_negative ? -index : index };
    return NULL;
}

static const char *parse_brackets(struct parser *parser, struct kevy_json_step *step_out)
{
    skip_blanks(parser);
    const char *fault = peek(parser) == '"' || peek(parser) == '\''
                            ? parse_quoted_name(parser, step_out)
                            : parse_index(parser, step_out);

    skip_blanks(parser);
    return fault != NULL || accept(parser, ']') ? fault : fault_in_brackets(parser, "expected ']'");
}

static const char *parse_step(struct parser *parser, struct kevy_json_path *path)
{
    bool needs_no_dot = path->is_legacy && path->step_count == 0;
    bool has_dot = accept(parser, '.');

    if (path->step_count == KEVY_MAX_DOCUMENT_DEPTH)
        return "it goes deeper than any document";
    if (accept(parser, '['))
        return parse_brackets(parser, &path->steps[path->step_count++]);
    if (has_dot || needs_no_dot)
        return parse_bare_name(parser, &path->steps[path->step_count++]);
    return "expected '.' or '['; write any other name as ['name']";
}

static const char *parse(struct kevy_bytes text, struct kevy_json_path *path_out)
{
    struct parser parser = {
        kevy_reader_of(kevy_bytes_after(text, kevy_json_starts_at_root(text))),
        kevy_buffer_over(path_out->unescaped_names, sizeof path_out->unescaped_names),
    };
    const char *fault = NULL;

    path_out->text = text;
    path_out->is_legacy = !kevy_json_starts_at_root(text);
    path_out->step_count = 0;
    if (text.len == 0 || text.len > KEVY_MAX_PATH_BYTES)
        return text.len == 0 ? "it is empty"
                             : "it is longer than " KEVY_DIGITS_OF(KEVY_MAX_PATH_BYTES) " bytes";
    if (kevy_bytes_equal(text, KEVY_BYTES(".")))
        return NULL;
    if (!kevy_is_utf8(text))
        return "it is not UTF-8";
    while (fault == NULL && kevy_reader_has_more(&parser.text))
        fault = parse_step(&parser, path_out);
    return fault;
}

enum kevy_status kevy_json_path_parse(struct kevy_bytes text, struct kevy_json_path *path_out,
                                      struct kevy_error *error)
{
    const char *fault = parse(text, path_out);

    if (fault == NULL)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_INVALID, "ERR invalid path '%.*s': %s",
                          (int)kevy_min(text.len, QUOTED_BYTES), text.data, fault);
}

enum kevy_status kevy_json_path_of_field(struct kevy_bytes name, struct kevy_json_path *path_out,
                                         struct kevy_error *error)
{
    if (kevy_json_starts_at_root(name))
        return kevy_json_path_parse(name, path_out, error);
    if (parse(name, path_out) == NULL)
        return KEVY_OK;
    path_out->step_count = 1;
    path_out->steps[0] = (struct kevy_json_step){ .name = name };
    return KEVY_OK;
}

/* Any two elements may be one, since a deletion moves those behind it. */
bool kevy_json_paths_may_meet(const struct kevy_json_path *one, const struct kevy_json_path *other)
{
    for (size_t i = 0; i < kevy_min(one->step_count, other->step_count); i++) {
        if (!kevy_bytes_equal(one->steps[i].name, other->steps[i].name))
            return false;
    }
    return true;
}
