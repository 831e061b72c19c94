/* Bytes as pairs of hex digits. */
#ifndef KEVY_BASE_HEX_H
#define KEVY_BASE_HEX_H
#include "base/buffer.h"

#define KEVY_HEX_DIGITS "0123456789abcdef"

/* Returns the end of what it wrote. */
static inline char *kevy_write_hex(char *to, struct kevy_bytes bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        *to++ = KEVY_HEX_DIGITS[(uint8_t)bytes.data[i] >> 4];
        *to++ = KEVY_HEX_DIGITS[bytes.data[i] & 15];
    }
    return to;
}

/* In either letter case. Negative for any other byte. */
static inline int kevy_hex_value(char digit)
{
    unsigned letter = (unsigned)(digit | 0x20) - 'a';

    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return letter < 6 ? 10 + (int)letter : -1;
}

/* The number that up to 7 digits stand for. Negative if another byte comes first, and then no more
 * are read. */
static inline int kevy_hex_number(const char *digits, size_t count)
{
    int number = 0;

    for (size_t i = 0; i < count; i++) {
        int value = kevy_hex_value(digits[i]);

        if (value < 0)
            return -1;
        number = number << 4 | value;
    }
    return number;
}

/* Appends the bytes that the digits stand for. False if they are not such pairs. */
static inline bool kevy_put_unhexed(struct kevy_buffer *out, struct kevy_bytes hex)
{
    for (size_t i = 0; i + 1 < hex.len; i += 2) {
        int byte = kevy_hex_number(hex.data + i, 2);

        if (byte < 0)
            return false;
        kevy_buffer_put(out, &(char){ (char)byte }, 1);
    }
    return hex.len % 2 == 0;
}
#endif
