#include "indexes/text/tokens.h"

#include <utf8proc.h>

#define NORMAL_FORM (UTF8PROC_STABLE | UTF8PROC_COMPAT | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD)

enum {
    /* A cluster is a character and those that may combine with it. Putting marks in order is
     * quadratic, so a longer one is cut, as in Unicode's stream-safe format. */
    CLUSTER_MAX = 32,
    EXPANSION_MAX = 18, /* of one character */
    CHARACTER_BYTES_MAX = 4,
};

enum script { NO_SCRIPT, SPACED, PAIRED };

struct tokenizer {
    struct kevy_bytes text;
    kevy_token_visitor *visit;
    void *context;

    /* The run so far. Of one that goes in pairs, `bytes` keeps only the last character. */
    enum script script;
    size_t character_count;
    struct kevy_buffer bytes;
    size_t start;
    size_t end;
};

static bool goes_in_pairs(int32_t character)
{
    static const int32_t ranges[][2] = {
        { 0x1100, 0x11ff },   { 0x3005, 0x3007 }, { 0x3021, 0x3029 }, { 0x3031, 0x303c },
        { 0x3040, 0x30ff },   { 0x3130, 0x318f }, { 0x31f0, 0x31ff }, { 0x3400, 0x9fff },
        { 0xa960, 0xa97f },   { 0xac00, 0xd7ff }, { 0xf900, 0xfaff }, { 0x1aff0, 0x1b16f },
        { 0x20000, 0x3ffff },
    };

    for (size_t i = 0; i < KEVY_COUNT_OF(ranges) && character >= ranges[i][0]; i++) {
        if (character <= ranges[i][1])
            return true;
    }
    return false;
}

/* The categories of letters, marks and numbers adjoin. */
static bool is_in_tokens(int32_t character)
{
    utf8proc_category_t category = utf8proc_category(character);

    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

/* Returns its length. An invalid byte reads as a blank. */
static size_t read_character(struct kevy_bytes text, int32_t *character_out)
{
    utf8proc_ssize_t len =
        utf8proc_iterate((const uint8_t *)text.data, (utf8proc_ssize_t)text.len, character_out);

    if (len > 0)
        return (size_t)len;
    *character_out = ' ';
    return 1;
}

bool kevy_token_is_pair(struct kevy_bytes token)
{
    int32_t first;

    return read_character(token, &first) < token.len && goes_in_pairs(first);
}

static enum kevy_status emit(struct tokenizer *tokenizer, enum kevy_token_class class)
{
    struct kevy_text_token token = { kevy_buffer_bytes(&tokenizer->bytes), class, tokenizer->start,
                                     tokenizer->end };

    return tokenizer->visit(tokenizer->context, &token);
}

static enum kevy_status end_run(struct tokenizer *tokenizer)
{
    bool is_single = tokenizer->character_count == 1;

    if (tokenizer->script == SPACED)
        KEVY_TRY(emit(tokenizer, is_single ? KEVY_TOKEN_LETTER : KEVY_TOKEN_WORD));
    else if (tokenizer->script == PAIRED && is_single)
        KEVY_TRY(emit(tokenizer, KEVY_TOKEN_LONE));
    tokenizer->script = NO_SCRIPT;
    tokenizer->character_count = 0;
    tokenizer->bytes.len = 0;
    return KEVY_OK;
}

static enum script script_of(int32_t character)
{
    if (!is_in_tokens(character))
        return NO_SCRIPT;
    return goes_in_pairs(character) ? PAIRED : SPACED;
}

/* Takes a character of the normal form, which comes from this stretch of the text. */
static enum kevy_status add_character(struct tokenizer *tokenizer, int32_t character, size_t start,
                                      size_t end)
{
    enum script script = script_of(character);

    if (script != tokenizer->script)
        KEVY_TRY(end_run(tokenizer));
    if (script == NO_SCRIPT)
        return KEVY_OK;
    size_t earlier_len = tokenizer->bytes.len;
    char *room = kevy_buffer_reserve(&tokenizer->bytes, CHARACTER_BYTES_MAX);

    if (room == NULL)
        return KEVY_NO_MEMORY;
    tokenizer->bytes.len += (size_t)utf8proc_encode_char(character, (uint8_t *)room);
    tokenizer->script = script;
    tokenizer->end = end;
    if (tokenizer->character_count++ == 0) {
        tokenizer->start = start;
    } else if (script == PAIRED) {
        KEVY_TRY(emit(tokenizer, KEVY_TOKEN_PAIR));
        kevy_buffer_drop(&tokenizer->bytes, earlier_len);
        tokenizer->start = start;
    }
    return KEVY_OK;
}

/* Marks do, the vowels and last consonants of hangul, and the wide or narrow forms of those. */
static bool combines(int32_t character)
{
    int32_t parts[EXPANSION_MAX];

    if (character < 0x300 || !is_in_tokens(character) ||
        utf8proc_decompose_char(character, parts, EXPANSION_MAX, NORMAL_FORM, NULL) <= 0)
        return false;
    utf8proc_category_t category = utf8proc_category(parts[0]);

    return (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) ||
           (parts[0] >= 0x1160 && parts[0] <= 0x11ff) ||
           utf8proc_category(character) == UTF8PROC_CATEGORY_MN;
}

static size_t find_cluster_end(struct kevy_bytes text, size_t end)
{
    int32_t character;

    for (size_t count = 1; count < CLUSTER_MAX && end < text.len; count++) {
        size_t len = read_character(kevy_bytes_after(text, end), &character);

        if (!combines(character))
            break;
        end += len;
    }
    return end;
}

static enum kevy_status add_cluster(struct tokenizer *tokenizer, size_t start, size_t end)
{
    int32_t characters[CLUSTER_MAX * EXPANSION_MAX];
    utf8proc_ssize_t count = utf8proc_decompose((const uint8_t *)tokenizer->text.data + start,
                                                (utf8proc_ssize_t)(end - start), characters,
                                                KEVY_COUNT_OF(characters), NORMAL_FORM);

    if (count > 1)
        count = utf8proc_normalize_utf32(characters, count, NORMAL_FORM);
    for (utf8proc_ssize_t i = 0; i < count; i++)
        KEVY_TRY(add_character(tokenizer, characters[i], start, end));
    return KEVY_OK;
}

/* Goes up to and over the next character that is in no token. */
KEVY_RARE static enum kevy_status take_unicode(struct tokenizer *tokenizer, size_t *at)
{
    struct kevy_bytes text = tokenizer->text;
    int32_t character;

    while (*at < text.len) {
        size_t start = *at;

        *at += read_character(kevy_bytes_after(text, start), &character);
        if (!is_in_tokens(character))
            break;
        *at = find_cluster_end(text, *at);
        KEVY_TRY(add_cluster(tokenizer, start, *at));
    }
    return end_run(tokenizer);
}

static bool is_lower_or_digit(char byte)
{
    return (uint8_t)(byte - 'a') < 26 || (uint8_t)(byte - '0') < 10;
}

static bool is_upper(char byte)
{
    return (uint8_t)(byte - 'A') < 26;
}

/* Digits have the bit of the lower case already. */
static struct kevy_bytes lowered(struct kevy_bytes word, struct kevy_buffer *room)
{
    char *to = kevy_buffer_reserve(room, word.len);

    for (size_t i = 0; to != NULL && i < word.len; i++)
        to[i] = (char)(word.data[i] | 0x20);
    return (struct kevy_bytes){ to, word.len };
}

/* Most words are ASCII, and most of those are their own token. */
static enum kevy_status take_word(struct tokenizer *tokenizer, size_t *at)
{
    struct kevy_bytes text = tokenizer->text;
    size_t start = *at;
    size_t end = start;
    bool has_upper = false;

    for (; end < text.len; end++) {
        if (is_lower_or_digit(text.data[end]))
            continue;
        if (!is_upper(text.data[end]))
            break;
        has_upper = true;
    }
    if (end < text.len && (uint8_t)text.data[end] >= 0x80)
        return take_unicode(tokenizer, at);
    *at = end + 1;
    if (end == start)
        return KEVY_OK;
    struct kevy_text_token token = { { text.data + start, end - start },
                                     end - start > 1 ? KEVY_TOKEN_WORD : KEVY_TOKEN_LETTER,
                                     start,
                                     end };

    if (has_upper)
        token.bytes = lowered(token.bytes, &tokenizer->bytes);
    return token.bytes.data != NULL ? tokenizer->visit(tokenizer->context, &token) : KEVY_NO_MEMORY;
}

enum kevy_status kevy_tokenize(struct kevy_bytes text, kevy_token_visitor *visit, void *context)
{
    char memory[256];
    struct tokenizer tokenizer = { text, visit, context,
                                   .bytes = kevy_buffer_over(memory, sizeof memory) };
    enum kevy_status status = KEVY_OK;

    for (size_t at = 0; at < text.len && status == KEVY_OK;)
        status = take_word(&tokenizer, &at);
    kevy_buffer_free(&tokenizer.bytes);
    return status;
}
