#include "json/quoting.h"

#include <ctype.h>

#include "base/hex.h"
#include "base/utf8.h"
#include "json/node.h"

#define EACH_BYTE ((uint64_t)0x0101010101010101)

enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_BITS = 10, FIRST_PAIRED = 0x10000 };

/* Each letter after a backslash, and the character that it stands for. */
static const char letters[] = "\"\\bfnrt/";
static const char meanings[] = "\"\\\b\f\n\r\t/";

static bool needs_escape(uint8_t byte)
{
    return byte < ' ' || byte == '"' || byte == '\\';
}

/* Has the top bit of the first byte that is not plain, and of none before it. */
static uint64_t stops_in(uint64_t word)
{
    uint64_t controls = word - ' ' * EACH_BYTE;
    uint64_t quotes = (word ^ '"' * EACH_BYTE) - EACH_BYTE;
    uint64_t backslashes = (word ^ '\\' * EACH_BYTE) - EACH_BYTE;

    return (word | controls | quotes | backslashes) & 0x80 * EACH_BYTE;
}

size_t kevy_json_plain_len(struct kevy_bytes text)
{
    size_t len = 0;

    for (uint64_t word; len + sizeof word <= text.len; len += sizeof word) {
        memcpy(&word, text.data + len, sizeof word);
        if (stops_in(word) != 0)
            return len + (size_t)__builtin_ctzll(stops_in(word)) / 8;
    }
    while (len < text.len && isascii(text.data[len]) && !needs_escape((uint8_t)text.data[len]))
        len++;
    return len;
}

static bool take_hex(struct kevy_reader *written, uint32_t *code_out)
{
    struct kevy_bytes digits = kevy_read_bytes(written, 4);
    int code = digits.len > 0 ? kevy_hex_number(digits.data, digits.len) : -1;

    *code_out = (uint32_t)code;
    return code >= 0;
}

/* From behind "\u". A character past 16 bits is written as two halves. */
static bool take_character(struct kevy_reader *written, uint32_t *code_out)
{
    uint32_t low;

    if (!take_hex(written, code_out))
        return false;
    if (*code_out >> HALF_BITS != HIGH_HALF >> HALF_BITS)
        return kevy_is_character(*code_out);
    if (!kevy_bytes_equal(kevy_read_bytes(written, 2), KEVY_BYTES("\\u")) ||
        !take_hex(written, &low) || low >> HALF_BITS != LOW_HALF >> HALF_BITS)
        return false;
    *code_out = FIRST_PAIRED + ((*code_out - HIGH_HALF) << HALF_BITS) + (low - LOW_HALF);
    return true;
}

static bool take_escape(struct kevy_reader *written, char quote, uint32_t *code_out)
{
    char letter = (char)kevy_read_byte(written);
    const char *known = memchr(letters, letter, sizeof letters - 1);

    if (letter == 'u')
        return take_character(written, code_out);
    *code_out = (uint8_t)(known != NULL ? meanings[known - letters] : letter);
    return known != NULL || letter == quote;
}

bool kevy_json_unescape(struct kevy_bytes written, char quote, struct kevy_buffer *out)
{
    struct kevy_reader reader = kevy_reader_of(written);
    const char *backslash;
    uint32_t code;

    while ((backslash = memchr(reader.at, '\\', kevy_reader_rest(&reader).len)) != NULL) {
        kevy_buffer_put(out, reader.at, (size_t)(backslash - reader.at));
        reader.at = backslash + 1;
        if (!take_escape(&reader, quote, &code))
            return false;
        kevy_utf8_put(out, code);
    }
    kevy_buffer_append(out, kevy_reader_rest(&reader));
    return true;
}

static size_t unescaped_len(struct kevy_bytes text)
{
    size_t len = kevy_json_plain_len(text);

    while (len < text.len && !needs_escape((uint8_t)text.data[len]))
        len += 1 + kevy_json_plain_len(kevy_bytes_after(text, len + 1));
    return len;
}

void kevy_json_escape(struct kevy_bytes text, struct kevy_buffer *out)
{
    for (size_t len; (len = unescaped_len(text)) < text.len;) {
        const char *known = memchr(meanings, text.data[len], sizeof meanings - 1);

        kevy_buffer_put(out, text.data, len);
        if (known != NULL)
            kevy_buffer_put(out, (char[]){ '\\', letters[known - meanings] }, 2);
        else
            kevy_buffer_printf(out, "\\u%04x", text.data[len]);
        text = kevy_bytes_after(text, len + 1);
    }
    kevy_buffer_append(out, text);
}

void kevy_json_put_string(struct kevy_buffer *out, struct kevy_bytes text)
{
    kevy_json_put(out, unescaped_len(text) < text.len ? KEVY_JSON_ESCAPED_STRING : KEVY_JSON_STRING,
                  text);
}
