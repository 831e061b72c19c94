/* UTF-8, whatever the locale. */
#ifndef KEVY_BASE_UTF8_H
#define KEVY_BASE_UTF8_H
#include "base/buffer.h"

/* Some editors start a file with it. */
#define KEVY_BYTE_ORDER_MARK "\xef\xbb\xbf"

bool kevy_is_character(uint32_t code);

/* The length of the character that starts `text`, or 0 if no valid one does. */
size_t kevy_utf8_read(struct kevy_bytes text, uint32_t *code_out);

bool kevy_is_utf8(struct kevy_bytes text);

/* Returns the end of what it wrote, 4 bytes at most. */
char *kevy_utf8_write(char *to, uint32_t code);

static inline void kevy_utf8_put(struct kevy_buffer *out, uint32_t code)
{
    char *room = kevy_buffer_reserve(out, 4);

    if (room != NULL)
        kevy_buffer_end_at(out, kevy_utf8_write(room, code));
}
#endif
