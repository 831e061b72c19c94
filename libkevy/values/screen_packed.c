/* Screens the small forms of values. */
#include <math.h>

#include "values/packed_list.h"
#include "values/packed_set.h"
#include "values/packed_zset.h"
#include "values/screen.h"

enum { FILTER_WORDS = 64 };

/* The filter spares most names the comparison with those before them. */
static bool are_distinct(const struct kevy_bytes *names, size_t count)
{
    uint64_t filter[FILTER_WORDS] = { 0 };

    for (size_t i = 0; i < count; i++) {
        uint64_t hash = kevy_xxh3(names[i], 0);
        uint64_t *word = &filter[hash / 64 % FILTER_WORDS];

        for (size_t before = 0; (*word >> hash % 64 & 1) != 0 && before < i; before++) {
            if (kevy_bytes_equal(names[before], names[i]))
                return false;
        }
        *word |= (uint64_t)1 << hash % 64;
    }
    return true;
}

bool kevy_saved_row_is_sound(struct kevy_bytes saved)
{
    struct kevy_row row;

    if (!kevy_row_load(saved, &row) || row.count == 0)
        return false;
    for (size_t i = 0; i < row.count; i++) {
        if (kevy_row_deadline_ms(&row, i) < 0)
            return false;
    }
    return are_distinct(row.names, row.count);
}

bool kevy_packed_list_is_sound(struct kevy_bytes packed)
{
    struct kevy_reader rest = kevy_reader_of(packed);
    size_t count = kevy_read_byte(&rest);
    uint16_t end = 0;

    for (size_t i = 0; i < count; i++) {
        uint16_t start = end;

        kevy_bytes_copy((char *)&end, kevy_read_bytes(&rest, sizeof end));
        if (end < start)
            return false;
    }
    return !rest.failed && end == kevy_reader_rest(&rest).len && count > 0 &&
           count <= KEVY_PACKED_LIST_COUNT_MAX && packed.len <= KEVY_PACKED_LIST_BYTES_MAX;
}

/* A length may be written in more bytes than it needs, but is then removed as if it were not. */
static struct kevy_bytes read_tight_blob(struct kevy_reader *reader)
{
    const char *start = reader->at;
    struct kevy_bytes blob = kevy_read_blob(reader);

    reader->failed |= (size_t)(reader->at - start) != kevy_blob_size(blob);
    return blob;
}

static bool are_sound_texts(struct kevy_reader rest)
{
    struct kevy_bytes members[KEVY_PACKED_TEXTS_MAX];
    size_t count = kevy_read_byte(&rest);

    if (count == 0 || count > KEVY_COUNT_OF(members))
        return false;
    for (size_t i = 0; i < count; i++)
        members[i] = read_tight_blob(&rest);
    return !rest.failed && !kevy_reader_has_more(&rest) && are_distinct(members, count);
}

/* Moved to the top of a word, numbers of any width compare as they should. */
static bool are_sound_integers(struct kevy_bytes all, size_t width)
{
    int64_t previous = 0;

    if (width > sizeof previous || all.len == 0 || all.len % width != 0)
        return false;
    for (size_t at = 0; at < all.len; at += width) {
        int64_t number = 0;

        memcpy((char *)&number + sizeof number - width, all.data + at, width);
        if (at > 0 && number <= previous)
            return false;
        previous = number;
    }
    return all.len / width <= KEVY_PACKED_INTEGERS_MAX;
}

bool kevy_packed_set_is_sound(struct kevy_bytes packed)
{
    struct kevy_reader rest = kevy_reader_of(packed);
    size_t width = kevy_read_byte(&rest);

    if (packed.len > KEVY_PACKED_SET_BYTES_MAX)
        return false;
    return width == 0 ? are_sound_texts(rest) : are_sound_integers(kevy_reader_rest(&rest), width);
}

bool kevy_is_number_of_score(uint64_t number)
{
    double score = kevy_score_of_number(number);

    return !isnan(score) && kevy_number_of_score(score) == number;
}

/* Its scores may have grown since it last had room. */
bool kevy_packed_zset_is_sound(struct kevy_bytes packed)
{
    struct kevy_bytes members[KEVY_PACKED_ZSET_MEMBERS_MAX];
    struct kevy_reader rest = kevy_reader_of(packed);
    struct kevy_scored previous = { 0 };
    size_t count = kevy_read_byte(&rest);

    if (count == 0 || count > KEVY_COUNT_OF(members) ||
        packed.len > KEVY_PACKED_ZSET_BYTES_MAX + KEVY_COUNT_OF(members) * KEVY_VARINT_MAX)
        return false;
    for (size_t i = 0; i < count; i++) {
        members[i] = read_tight_blob(&rest);
        uint64_t number = kevy_ranking_number_of(read_tight_blob(&rest));
        struct kevy_scored scored = { members[i], kevy_score_of_number(number) };

        if (!kevy_is_number_of_score(number) ||
            (i > 0 && kevy_scored_compare(previous, scored) >= 0))
            return false;
        previous = scored;
    }
    return !rest.failed && !kevy_reader_has_more(&rest) && are_distinct(members, count);
}
