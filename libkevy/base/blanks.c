#include "base/blanks.h"

bool kevy_is_one_word(struct kevy_bytes text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '\0' || kevy_is_blank(text.data[i]))
            return false;
    }
    return true;
}

bool kevy_next_word(struct kevy_bytes *line, struct kevy_bytes *word_out)
{
    while (line->len > 0 && kevy_is_blank(line->data[0]))
        *line = kevy_bytes_after(*line, 1);
    *word_out = (struct kevy_bytes){ line->data, 0 };
    while (word_out->len < line->len && !kevy_is_blank(line->data[word_out->len]))
        word_out->len++;
    *line = kevy_bytes_after(*line, word_out->len);
    return word_out->len > 0;
}
