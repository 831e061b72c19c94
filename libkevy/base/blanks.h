/* Text that is words between blanks. */
#ifndef KEVY_BASE_BLANKS_H
#define KEVY_BASE_BLANKS_H
#include "base/bytes.h"

/* As isspace(), whatever the locale. */
static inline bool kevy_is_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static inline struct kevy_bytes kevy_trimmed(struct kevy_bytes text)
{
    while (text.len > 0 && kevy_is_blank(text.data[0]))
        text = kevy_bytes_after(text, 1);
    while (text.len > 0 && kevy_is_blank(text.data[text.len - 1]))
        text.len--;
    return text;
}

/* Whether it could stand as one word in a line: it has no blank and no zero byte. */
bool kevy_is_one_word(struct kevy_bytes text);

/* Cuts the next word off a line. False if there are only blanks. */
bool kevy_next_word(struct kevy_bytes *line, struct kevy_bytes *word_out);
#endif
