#include "commands/syntax.h"

#include <ctype.h>

enum shape { SHAPE_VALUE, SHAPE_TOKEN, SHAPE_BLOCK, SHAPE_CHOICE };

struct argument {
    enum shape shape;
    struct kevy_bytes token; /* the keyword in front, if any */
    struct kevy_bytes text;  /* the value's name, or the syntax of the arguments inside */
    bool optional;
    bool multiple;
    bool token_repeats;
};

static bool starts_with_any(struct kevy_bytes text, const char *characters)
{
    return text.len > 0 && strchr(characters, text.data[0]) != NULL;
}

static bool take_prefix(struct kevy_bytes *text, struct kevy_bytes prefix)
{
    if (text->len < prefix.len || memcmp(text->data, prefix.data, prefix.len) != 0)
        return false;
    *text = kevy_bytes_after(*text, prefix.len);
    return true;
}

static struct kevy_bytes trim(struct kevy_bytes text)
{
    while (starts_with_any(text, " "))
        text = kevy_bytes_after(text, 1);
    while (text.len > 0 && text.data[text.len - 1] == ' ')
        text.len--;
    return text;
}

/* Cuts off what comes before the first `separator` outside brackets. */
static struct kevy_bytes take_until(struct kevy_bytes *rest, char separator)
{
    struct kevy_bytes taken = { rest->data, 0 };

    for (int depth = 0; taken.len < rest->len; taken.len++) {
        char next = taken.data[taken.len];

        if (depth == 0 && next == separator)
            break;
        depth += (next == '[' || next == '<') - (next == ']' || next == '>');
    }
    *rest = trim(kevy_bytes_after(*rest, kevy_min(taken.len + 1, rest->len)));
    return trim(taken);
}

static bool is_choice(struct kevy_bytes text)
{
    take_until(&text, '|');
    return text.len > 0;
}

static bool is_keyword(struct kevy_bytes term)
{
    return term.len > 0 && isupper((unsigned char)term.data[0]);
}

static struct argument take_argument(struct kevy_bytes *rest);

/* Any stretch of syntax as one argument. */
static struct argument argument_of(struct kevy_bytes text)
{
    struct kevy_bytes rest = text;

    if (is_choice(text))
        return (struct argument){ .shape = SHAPE_CHOICE, .text = text };

    struct argument first = take_argument(&rest);

    return rest.len == 0 ? first : (struct argument){ .shape = SHAPE_BLOCK, .text = text };
}

/* A name, or anything in brackets, where "..." at the end lets it repeat. */
static struct argument argument_of_term(struct kevy_bytes term)
{
    if (!starts_with_any(term, "[<") || term.len < 2)
        return (struct argument){ .shape = SHAPE_VALUE, .text = term };

    struct kevy_bytes inner = { term.data + 1, term.len - 2 };
    bool multiple = inner.len > 3 && memcmp(inner.data + inner.len - 3, "...", 3) == 0;

    inner.len -= multiple ? 3 : 0;

    struct argument argument = argument_of(trim(inner));

    argument.optional |= term.data[0] == '[';
    argument.multiple |= multiple;
    return argument;
}

/* Cuts off "x [x ...]" for any x, and gives that x, or else nothing. */
static struct kevy_bytes take_repeated(struct kevy_bytes *rest)
{
    struct kevy_bytes after = *rest;
    struct kevy_bytes repeated = take_until(&after, '[');

    if (repeated.len == 0 || !take_prefix(&after, repeated) ||
        !take_prefix(&after, KEVY_BYTES(" ...]")))
        return KEVY_BYTES("");
    *rest = trim(after);
    return repeated;
}

static struct argument repeating_argument_of(struct kevy_bytes repeated)
{
    struct argument argument = argument_of(repeated);

    argument.multiple = true;
    argument.token_repeats = argument.token.len > 0;
    return argument;
}

static struct argument take_argument(struct kevy_bytes *rest)
{
    struct kevy_bytes repeated = take_repeated(rest);

    if (repeated.len > 0)
        return repeating_argument_of(repeated);

    struct kevy_bytes term = take_until(rest, ' ');

    if (!is_keyword(term))
        return argument_of_term(term);
    if (rest->len == 0 || is_keyword(*rest) || starts_with_any(*rest, "["))
        return (struct argument){ .shape = SHAPE_TOKEN, .token = term, .text = term };

    struct argument argument = take_argument(rest);

    argument.token = term;
    return argument;
}

/* An argument is named after its first word. */
static void reply_name(struct kevy_reply *reply, struct kevy_bytes text)
{
    while (starts_with_any(text, "[<"))
        text = kevy_bytes_after(text, 1);

    size_t len = kevy_min(text.len, strcspn(text.data, " |]>"));
    char *room = kevy_reply_bulk_room(reply, len);

    for (size_t i = 0; room != NULL && i < len; i++)
        room[i] = (char)kevy_ascii_lower((uint8_t)text.data[i]);
}

static bool is_key(const struct argument *argument)
{
    return argument->shape == SHAPE_VALUE && kevy_bytes_equal(argument->text, KEVY_BYTES("key"));
}

static const char *type_of(const struct argument *argument)
{
    static const char *const types[] = {
        [SHAPE_VALUE] = "string",
        [SHAPE_TOKEN] = "pure-token",
        [SHAPE_BLOCK] = "block",
        [SHAPE_CHOICE] = "oneof",
    };

    return is_key(argument) ? "key" : types[argument->shape];
}

static void reply_flags(struct kevy_reply *reply, const struct argument *argument)
{
    kevy_reply_text(reply, "flags");
    kevy_reply_set(reply, argument->optional + argument->multiple + argument->token_repeats);
    if (argument->optional)
        kevy_reply_simple(reply, "optional");
    if (argument->multiple)
        kevy_reply_simple(reply, "multiple");
    if (argument->token_repeats)
        kevy_reply_simple(reply, "multiple_token");
}

static void reply_argument(struct kevy_reply *reply, struct argument argument);

static void reply_inner(struct kevy_reply *reply, struct kevy_bytes rest, bool choice)
{
    size_t mark = kevy_reply_mark(reply);
    size_t count = 0;

    for (; rest.len > 0; count++)
        reply_argument(reply, choice ? argument_of(take_until(&rest, '|')) : take_argument(&rest));
    kevy_reply_array_at(reply, mark, count);
}

static void reply_argument(struct kevy_reply *reply, struct argument argument)
{
    bool has_token = argument.token.len > 0;
    bool has_flags = argument.optional || argument.multiple;

    kevy_reply_map(reply, 3 + is_key(&argument) + has_token + has_flags);
    kevy_reply_text(reply, "name");
    reply_name(reply, argument.text);
    kevy_reply_text(reply, "type");
    kevy_reply_text(reply, type_of(&argument));
    if (argument.shape == SHAPE_BLOCK || argument.shape == SHAPE_CHOICE) {
        kevy_reply_text(reply, "arguments");
        reply_inner(reply, argument.text, argument.shape == SHAPE_CHOICE);
    } else {
        kevy_reply_text(reply, "display_text");
        reply_name(reply, argument.text);
    }
    if (is_key(&argument)) {
        kevy_reply_text(reply, "key_spec_index");
        kevy_reply_int(reply, 0);
    }
    if (has_token) {
        kevy_reply_text(reply, "token");
        kevy_reply_bulk(reply, argument.token);
    }
    if (has_flags)
        reply_flags(reply, &argument);
}

void kevy_reply_syntax(struct kevy_reply *reply, const char *syntax)
{
    struct kevy_bytes text = trim(kevy_bytes_of(syntax));

    if (!is_choice(text)) {
        reply_inner(reply, text, false);
        return;
    }
    kevy_reply_array(reply, 1);
    reply_argument(reply, argument_of(text));
}
