#include "base/glob.h"

#include "base/codec.h"

/* A *run* is the elements between two stars. Trying it at each start in turn is quickest, until the
 * tries have read this much of it in vain. */
enum { PATIENCE_BYTES = 16384, BLOCK_ELEMENTS = 64, STARTS_AT_ONCE = 4096 };

struct range {
    unsigned first;
    unsigned last;
};

/* Some elements of a run, with a bit for each. */
struct block {
    uint64_t listing[UINT8_MAX + 1]; /* by byte: those that name it */
    uint64_t inverted;               /* those that take what they do not name */
    size_t count;
};

static uint8_t fold(uint8_t byte, bool ignore_case)
{
    return ignore_case ? kevy_ascii_lower(byte) : byte;
}

static bool skip(struct kevy_reader *pattern, char expected)
{
    if (!kevy_reader_has_more(pattern) || *pattern->at != expected)
        return false;
    pattern->at++;
    return true;
}

/* A backslash that ends the pattern stands for itself. */
static uint8_t read_literal(struct kevy_reader *pattern)
{
    uint8_t byte = kevy_read_byte(pattern);

    return byte == '\\' && kevy_reader_has_more(pattern) ? kevy_read_byte(pattern) : byte;
}

/* One byte or range of a set. A range may run either way, and its last byte may even be `]`. */
static struct range read_member(struct kevy_reader *pattern, bool ignore_case)
{
    struct kevy_bytes rest = kevy_reader_rest(pattern);
    bool is_range = rest.len >= 3 && rest.data[0] != '\\' && rest.data[1] == '-';
    uint8_t first = fold(read_literal(pattern), ignore_case);
    uint8_t last = is_range ? fold((uint8_t)rest.data[2], ignore_case) : first;

    pattern->at += is_range ? 2 : 0;
    return (struct range){ kevy_min(first, last), kevy_max(first, last) };
}

/* A set that is never closed ends with the pattern. */
static bool has_member(struct kevy_reader *pattern)
{
    return kevy_reader_has_more(pattern) && !skip(pattern, ']');
}

static bool set_takes(struct kevy_reader *pattern, uint8_t byte, bool ignore_case)
{
    bool inverted = skip(pattern, '^');
    bool found = false;

    while (has_member(pattern)) {
        struct range range = read_member(pattern, ignore_case);

        found |= byte >= range.first && byte <= range.last;
    }
    return found != inverted;
}

/* Reads one element other than a star. */
static bool element_takes(struct kevy_reader *pattern, uint8_t byte, bool ignore_case)
{
    if (!kevy_reader_has_more(pattern))
        return false;
    if (skip(pattern, '?'))
        return true;
    if (skip(pattern, '['))
        return set_takes(pattern, byte, ignore_case);
    return byte == fold(read_literal(pattern), ignore_case);
}

static bool is_in_run(const struct kevy_reader *pattern)
{
    return kevy_reader_has_more(pattern) && *pattern->at != '*';
}

static void add_element(struct block *block, struct kevy_reader *run, bool ignore_case)
{
    uint64_t bit = (uint64_t)1 << block->count++;

    if (skip(run, '?')) {
        block->inverted |= bit;
    } else if (!skip(run, '[')) {
        block->listing[fold(read_literal(run), ignore_case)] |= bit;
    } else {
        block->inverted |= skip(run, '^') ? bit : 0;
        while (has_member(run)) {
            for (struct range rest = read_member(run, ignore_case); rest.first <= rest.last;)
                block->listing[rest.first++] |= bit;
        }
    }
}

/* Strikes out the starts at which the block does not match. Bit n of `matching` says whether its
 * first n + 1 elements take the latest bytes. */
static void strike_out(const struct block *block, const char *text, bool ignore_case, bool *is_open,
                       size_t start_count)
{
    size_t last = block->count - 1;
    uint64_t matching = 0;

    for (size_t at = 0; at < start_count + last; at++) {
        uint64_t taking = block->listing[fold((uint8_t)text[at], ignore_case)] ^ block->inverted;

        matching = (matching << 1 | 1) & taking;
        if (at >= last)
            is_open[at - last] &= matching >> last;
    }
}

/* The first of these starts at which the run matches, or their count. */
static size_t first_start_among(struct kevy_reader run, const char *text, bool ignore_case,
                                size_t start_count)
{
    bool is_open[STARTS_AT_ONCE];
    const bool *first = memset(is_open, true, start_count);

    while (first != NULL && is_in_run(&run)) {
        struct block block = { 0 };

        while (block.count < BLOCK_ELEMENTS && is_in_run(&run))
            add_element(&block, &run, ignore_case);
        strike_out(&block, text, ignore_case, is_open, start_count);
        text += block.count;
        first = memchr(is_open, true, start_count);
    }
    return first != NULL ? (size_t)(first - is_open) : start_count;
}

/* Moves `*start` on to where the run matches; the pattern's last must also end with the text. */
KEVY_RARE static bool find_run(struct kevy_reader run, struct kevy_bytes text, bool ignore_case,
                               size_t *start)
{
    struct kevy_reader rest = run;
    size_t len = 0;

    for (; is_in_run(&rest); len++)
        element_takes(&rest, 0, false);
    if (!kevy_reader_has_more(&rest) && *start + len < text.len)
        *start = text.len - len;
    while (*start + len <= text.len) {
        size_t count = kevy_min(text.len - len - *start + 1, STARTS_AT_ONCE);
        size_t first = first_start_among(run, text.data + *start, ignore_case, count);

        *start += first;
        if (first < count)
            return true;
    }
    return false;
}

/* Only the latest star is ever retried: it can take whatever more an earlier one could have. */
bool kevy_glob_match(struct kevy_bytes pattern, struct kevy_bytes text, bool ignore_case)
{
    struct kevy_reader rest = kevy_reader_of(pattern);
    const char *after_star = NULL;
    size_t star_end = 0;
    size_t matched = 0;
    size_t wasted_bytes = 0;

    if (text.len == 0 && pattern.len > 1)
        return false; /* as in Redis, where not even "**" takes the empty key */
    for (;;) {
        if (skip(&rest, '*')) {
            if (!kevy_reader_has_more(&rest))
                return true;
            after_star = rest.at;
            star_end = matched;
            wasted_bytes = 0;
        } else if (matched == text.len) {
            return !kevy_reader_has_more(&rest);
        } else if (element_takes(&rest, fold((uint8_t)text.data[matched], ignore_case),
                                 ignore_case)) {
            matched++;
        } else if (after_star != NULL) {
            wasted_bytes += (size_t)(rest.at - after_star);
            rest.at = after_star;
            star_end++;
            if (!KEVY_SMALL && wasted_bytes > PATIENCE_BYTES &&
                !find_run(rest, text, ignore_case, &star_end))
                return false;
            matched = star_end;
        } else {
            return false;
        }
    }
}

/* The last star may be escaped, or in a set that is never closed. */
static bool ends_with_star(struct kevy_bytes pattern)
{
    struct kevy_reader rest = kevy_reader_of(pattern);
    bool is_star = false;

    while (kevy_reader_has_more(&rest)) {
        is_star = skip(&rest, '*');
        if (!is_star)
            element_takes(&rest, 0, false);
    }
    return is_star;
}

bool kevy_glob_covers(struct kevy_bytes pattern, struct kevy_bytes prefix)
{
    return ends_with_star(pattern) && kevy_glob_match(pattern, prefix, false);
}
