#include "tests/bench/pattern.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"

enum hole_kind { HOLE_RANDOM, HOLE_COUNTER, HOLE_LETTERS };

struct hole {
    enum hole_kind kind;
    size_t offset;
    size_t width;
    uint64_t bound;
    uint64_t counter;
};

static const char *const openings[] = {
    [HOLE_RANDOM] = "{",
    [HOLE_COUNTER] = "{seq:",
    [HOLE_LETTERS] = "{x:",
};

static struct hole *first_hole(const struct pattern *pattern)
{
    return KEVY_ITEMS(&pattern->holes, struct hole);
}

static size_t hole_count(const struct pattern *pattern)
{
    return KEVY_ITEM_COUNT(&pattern->holes, struct hole);
}

/* Xorshift, scaled by a multiplication because a division would show in the figures. */
static uint64_t random_below(struct pattern *pattern, uint64_t bound)
{
    uint64_t state = pattern->random_state;

    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    pattern->random_state = state;
    return (uint64_t)(((unsigned __int128)state * bound) >> 64);
}

/* Returns what follows the hole that `text` starts with, or NULL if it starts with none. */
static const char *parse_hole(const char *text, enum hole_kind kind, struct hole *hole_out)
{
    size_t opening_len = strlen(openings[kind]);
    int64_t bound;

    if (strncmp(text, openings[kind], opening_len) != 0)
        return NULL;
    struct kevy_bytes digits = { text + opening_len, strspn(text + opening_len, "0123456789") };

    if (digits.len == 0 || digits.data[digits.len] != '}')
        return NULL;
    if (!kevy_parse_integer(digits, &bound) || bound < 1 || bound > INT32_MAX)
        errx(EXIT_FAILURE, "the number in %s must be from 1 to %d", text, INT32_MAX);
    *hole_out = (struct hole){
        .kind = kind,
        .width = kind == HOLE_LETTERS ? (size_t)bound : digits.len,
        .bound = (uint64_t)bound,
    };
    return digits.data + digits.len + 1;
}

/* Moves one hole, blanked, or else one character from `text` to `word`, and returns the rest. */
static const char *take_next(struct pattern *pattern, const char *text, struct kevy_buffer *word)
{
    for (size_t kind = 0; kind < KEVY_COUNT_OF(openings); kind++) {
        struct hole hole;
        const char *rest = parse_hole(text, (enum hole_kind)kind, &hole);

        if (rest == NULL)
            continue;
        hole.offset = word->len;
        kevy_buffer_put(&pattern->holes, &hole, sizeof hole);
        kevy_buffer_printf(word, "%*s", (int)hole.width, "");
        return rest;
    }
    kevy_buffer_put(word, text, 1);
    return text + 1;
}

/* Moves the bytes of the file that `text` names, if it names one, and returns the rest of it. */
static const char *take_file(const char *text, struct kevy_buffer *word)
{
    char path[PATH_MAX];
    char block[BUFSIZ];

    if (strlen(text) >= sizeof path || sscanf(text, "{file:%[^}]", path) != 1)
        return text;
    FILE *file = fopen(path, "rb");

    if (file == NULL)
        err(EXIT_FAILURE, "%s", path);
    while (!feof(file) && !ferror(file))
        kevy_buffer_put(word, block, fread(block, 1, sizeof block, file));
    if (ferror(file) || fclose(file) != 0)
        err(EXIT_FAILURE, "%s", path);
    return "";
}

static void add_word(struct pattern *pattern, const char *text)
{
    struct kevy_buffer word = { 0 };
    size_t earlier_holes = hole_count(pattern);

    text = take_file(text, &word);
    while (*text != '\0')
        text = take_next(pattern, text, &word);
    kevy_buffer_printf(&pattern->request, "$%zu\r\n", word.len);
    for (size_t i = earlier_holes; i < hole_count(pattern); i++)
        first_hole(pattern)[i].offset += pattern->request.len;
    kevy_buffer_append(&pattern->request, kevy_buffer_bytes(&word));
    kevy_buffer_append(&pattern->request, KEVY_BYTES("\r\n"));
    if (word.failed || pattern->holes.failed || pattern->request.failed)
        errx(EXIT_FAILURE, "out of memory");
    kevy_buffer_free(&word);
}

static void add_command(struct pattern *pattern, char **words, int word_count)
{
    if (word_count == 0)
        errx(EXIT_FAILURE, "';' must stand between two commands");
    kevy_buffer_printf(&pattern->request, "*%d\r\n", word_count);
    for (int i = 0; i < word_count; i++)
        add_word(pattern, words[i]);
    pattern->command_count++;
}

void pattern_init(struct pattern *pattern, char **words, int word_count, uint64_t seed)
{
    int first = 0;

    /* The product of two odd numbers is never zero, from which xorshift would not move. */
    *pattern = (struct pattern){ .random_state = 0x9e3779b97f4a7c15 * (2 * seed + 1) };
    for (int i = 0; i <= word_count; i++) {
        if (i < word_count && strcmp(words[i], ";") != 0)
            continue;
        add_command(pattern, words + first, i - first);
        first = i + 1;
    }
}

void pattern_free(struct pattern *pattern)
{
    kevy_buffer_free(&pattern->request);
    kevy_buffer_free(&pattern->holes);
}

void pattern_copy(struct pattern *pattern, struct kevy_buffer *to)
{
    char *copy = kevy_buffer_extend(to, pattern->request.len);

    if (copy == NULL)
        errx(EXIT_FAILURE, "out of memory");
    kevy_bytes_copy(copy, kevy_buffer_bytes(&pattern->request));
    for (size_t i = 0; i < hole_count(pattern); i++) {
        const struct hole *hole = &first_hole(pattern)[i];

        for (size_t at = 0; hole->kind == HOLE_LETTERS && at < hole->width; at++)
            copy[hole->offset + at] = (char)('a' + random_below(pattern, 26));
    }
}

static void write_padded(char *digits, size_t width, uint64_t number)
{
    for (; width > 0; number /= 10)
        digits[--width] = (char)('0' + number % 10);
}

void pattern_vary(struct pattern *pattern, char *copy)
{
    for (size_t i = 0; i < hole_count(pattern); i++) {
        struct hole *hole = &first_hole(pattern)[i];

        if (hole->kind == HOLE_RANDOM)
            write_padded(copy + hole->offset, hole->width, random_below(pattern, hole->bound));
        else if (hole->kind == HOLE_COUNTER)
            write_padded(copy + hole->offset, hole->width, hole->counter++ % hole->bound);
    }
}
