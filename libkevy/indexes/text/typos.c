/* Walks the dictionary beside the table of edit distances from a word. Only a narrow band of each
 * row can be within the distance, so a character costs the same however long the word is. Where a
 * token's start is already too far, the walk leaps to the next start that is not. */
#include "indexes/text/tokens.h"
#include "indexes/text/widen.h"

enum {
    BAND = 2 * KEVY_MAX_TYPOS + 1,
    TOO_FAR = KEVY_MAX_TYPOS + 1,
    STEPS_BEFORE_SEEKING = 4,
};

struct word {
    const struct kevy_bytes *characters;
    size_t count;
    unsigned typos;
};

/* The distances from a token's first `depth` characters to those starts of the word that are at
 * most KEVY_MAX_TYPOS shorter or longer. */
struct row {
    size_t depth;
    uint8_t distances[BAND];
    uint8_t least;
};

static struct kevy_bytes first_character(struct kevy_bytes text)
{
    return (struct kevy_bytes){ text.data, kevy_character_len(text) };
}

/* The length of the word's start that a cell is for. It wraps, and so is too great, below zero. */
static size_t length_at(const struct row *row, size_t cell)
{
    return row->depth + cell - KEVY_MAX_TYPOS;
}

static struct row first_row(const struct word *word)
{
    struct row row = { 0 };

    for (size_t cell = 0; cell < BAND; cell++)
        row.distances[cell] =
            length_at(&row, cell) <= word->count ? (uint8_t)length_at(&row, cell) : TOO_FAR;
    return row;
}

static struct row next_row(const struct word *word, const struct row *above,
                           struct kevy_bytes character)
{
    struct row row = { above->depth + 1, .least = TOO_FAR };
    uint64_t distance = TOO_FAR;

    for (size_t cell = 0; cell < BAND; cell++) {
        size_t length = length_at(&row, cell);
        bool is_same =
            length - 1 < word->count && kevy_bytes_equal(word->characters[length - 1], character);

        distance = kevy_min(distance + 1, above->distances[cell] + (unsigned)!is_same);
        if (cell + 1 < BAND)
            distance = kevy_min(distance, above->distances[cell + 1] + 1U);
        row.distances[cell] =
            length <= word->count ? (uint8_t)kevy_min(distance, TOO_FAR) : TOO_FAR;
        row.least = (uint8_t)kevy_min(row.least, row.distances[cell]);
    }
    return row;
}

static bool is_near(const struct word *word, const struct row *row)
{
    size_t cell = word->count + KEVY_MAX_TYPOS - row->depth;

    return cell < BAND && row->distances[cell] <= word->typos;
}

/* For a row that has no typo to spare: the least character above this one that the word has next,
 * or else a byte above all characters. */
static struct kevy_bytes next_hope(const struct word *word, const struct row *row,
                                   struct kevy_bytes character)
{
    struct kevy_bytes least = KEVY_BYTES("\xff");

    for (size_t cell = 0; cell < BAND; cell++) {
        size_t length = length_at(row, cell);

        if (row->distances[cell] <= word->typos && length < word->count &&
            kevy_bytes_compare(word->characters[length], character) > 0 &&
            kevy_bytes_compare(word->characters[length], least) < 0)
            least = word->characters[length];
    }
    return least;
}

/* To the first record that is not below the start followed by the character. */
static enum kevy_status leap(struct kevy_index *index, struct kevy_tree_cursor *cursor,
                             struct kevy_bytes start, struct kevy_bytes character,
                             struct kevy_bytes *record_out)
{
    for (size_t step = 0; step < STEPS_BEFORE_SEEKING; step++) {
        KEVY_TRY(kevy_tree_next(cursor, record_out));
        if (record_out->len < start.len || memcmp(record_out->data, start.data, start.len) != 0 ||
            kevy_bytes_compare(kevy_bytes_after(*record_out, start.len), character) >= 0)
            return KEVY_OK;
    }
    KEVY_TRY(kevy_dictionary_seek(index, start, character, cursor));
    return kevy_tree_next(cursor, record_out);
}

/* Visits the record if it is near, and replaces it with the next one that may be. */
static enum kevy_status consider(const struct kevy_widening *widening, const struct word *word,
                                 struct kevy_tree_cursor *cursor, struct kevy_bytes *record)
{
    struct row row = first_row(word);

    for (size_t len = 0; record->data[len] != 0;) {
        struct kevy_bytes character = first_character(kevy_bytes_after(*record, len));
        struct row next = next_row(word, &row, character);

        if (next.least > word->typos)
            return leap(widening->index, cursor, (struct kevy_bytes){ record->data, len },
                        next_hope(word, &row, character), record);
        row = next;
        len += character.len;
    }
    if (is_near(word, &row))
        KEVY_TRY(kevy_widening_visit(widening, *record));
    return kevy_tree_next(cursor, record);
}

static enum kevy_status walk(const struct kevy_widening *widening, const struct word *word)
{
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;

    KEVY_TRY(kevy_dictionary_seek(widening->index, KEVY_BYTES(""), KEVY_BYTES(""), &cursor));
    KEVY_TRY(kevy_tree_next(&cursor, &record));
    while (record.data[0] != KEVY_MIRROR_MARK)
        KEVY_TRY(consider(widening, word, &cursor, &record));
    return KEVY_OK;
}

enum kevy_status kevy_widen_typos(const struct kevy_widening *widening, struct kevy_bytes word,
                                  unsigned typos)
{
    struct kevy_buffer characters = { 0 };

    for (; word.len > 0; word = kevy_bytes_after(word, kevy_character_len(word))) {
        struct kevy_bytes character = first_character(word);

        kevy_buffer_put(&characters, &character, sizeof character);
    }
    struct word split = { KEVY_ITEMS(&characters, struct kevy_bytes),
                          KEVY_ITEM_COUNT(&characters, struct kevy_bytes), typos };
    enum kevy_status status =
        characters.failed || split.characters == NULL ? KEVY_NO_MEMORY : walk(widening, &split);

    kevy_buffer_free(&characters);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}
