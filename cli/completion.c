#include "cli/completion.h"

#include <stdlib.h>

/* The typed words as the start of a listed name: "CONFIG  g" gives "CONFIG|g". Returns where the
 * last word starts. */
static size_t write_prefix(struct kevy_bytes typed, struct kevy_buffer *prefix)
{
    size_t word_start = 0;

    for (size_t i = 0; i < typed.len; i++) {
        if (typed.data[i] != ' ') {
            kevy_buffer_put(prefix, &typed.data[i], 1);
        } else if (prefix->len > word_start) {
            kevy_buffer_put(prefix, "|", 1);
            word_start = prefix->len;
        }
    }
    return word_start;
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Fills `words` with the candidates for the last word, in order, and returns how much of that word
 * has been typed. */
static size_t find_candidates(const struct cli_reply *names, struct kevy_bytes typed,
                              struct kevy_buffer *words)
{
    struct kevy_buffer prefix = { 0 };
    size_t word_start = write_prefix(typed, &prefix);
    size_t typed_len = prefix.len - word_start;

    for (size_t i = 0; i < names->count; i++) {
        struct kevy_bytes name = names->elements[i].text;

        if (name.len == 0 ||
            strncasecmp(name.data, kevy_buffer_bytes(&prefix).data, prefix.len) != 0)
            continue;
        const char *word = name.data + word_start;

        if (strchr(word, '|') == NULL)
            kevy_buffer_put(words, (const void *)&word, sizeof word);
    }
    kevy_buffer_free(&prefix);
    if (words->len > 0)
        qsort(words->data, KEVY_ITEM_COUNT(words, const char *), sizeof(char *), compare_words);
    return typed_len;
}

/* Capitals, unless the line starts with a small letter. */
static char in_typed_case(char letter, struct kevy_bytes typed)
{
    while (typed.len > 0 && typed.data[0] == ' ')
        typed = kevy_bytes_after(typed, 1);
    if (typed.len > 0 && typed.data[0] >= 'a')
        return letter;
    return (char)kevy_ascii_upper((uint8_t)letter);
}

static void list(const char *const *words, size_t count, FILE *out)
{
    enum { WIDTH = 80 };
    size_t column = WIDTH;

    for (size_t i = 0; i < count; i++) {
        if (column + strlen(words[i]) + 2 > WIDTH) {
            putc('\n', out);
            column = 0;
        }
        column += (size_t)fprintf(out, "%s  ", words[i]);
    }
    putc('\n', out);
}

bool cli_complete(const struct cli_reply *names, struct kevy_bytes typed,
                  struct kevy_buffer *addition, FILE *out)
{
    struct kevy_buffer found = { 0 };
    size_t at = find_candidates(names, typed, &found);
    const char *const *words = KEVY_ITEMS(&found, const char *);
    size_t count = KEVY_ITEM_COUNT(&found, const char *);

    /* What the first and the last share, all share. */
    for (; count > 0 && words[0][at] != '\0' && words[0][at] == words[count - 1][at]; at++)
        kevy_buffer_printf(addition, "%c", in_typed_case(words[0][at], typed));
    if (count == 1)
        kevy_buffer_printf(addition, " ");

    bool listed = count > 1 && addition->len == 0;

    if (listed)
        list(words, count, out);
    kevy_buffer_free(&found);
    return listed;
}
