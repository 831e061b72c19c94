#include "base/utf8.h"

bool kevy_is_character(uint32_t code)
{
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

static size_t shortest_tail_len(uint32_t code)
{
    return (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

size_t kevy_utf8_read(struct kevy_bytes text, uint32_t *code_out)
{
    const uint8_t *bytes = (const uint8_t *)text.data;

    if (text.len == 0 || (bytes[0] & 0xc0) == 0x80)
        return 0;

    size_t tail_len = (size_t)(bytes[0] >= 0xc0) + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    uint32_t code = bytes[0] & (0x7fU >> tail_len);

    for (size_t i = 1; i <= tail_len; i++) {
        if (i == text.len || (bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    *code_out = code;
    return shortest_tail_len(code) == tail_len && kevy_is_character(code) ? 1 + tail_len : 0;
}

bool kevy_is_utf8(struct kevy_bytes text)
{
    uint32_t code;

    while (text.len > 0) {
        size_t len = (uint8_t)text.data[0] < 0x80 ? 1 : kevy_utf8_read(text, &code);

        if (len == 0)
            return false;
        text = kevy_bytes_after(text, len);
    }
    return true;
}

char *kevy_utf8_write(char *to, uint32_t code)
{
    static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
    size_t tail_len = shortest_tail_len(code);

    *to++ = (char)(leads[tail_len] | code >> 6 * tail_len);
    while (tail_len-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * tail_len & 0x3f));
    return to;
}
