#include "values/tree_search.h"

#include <endian.h>

/* The first two words of an outline, which nearly always decide. */
typedef __uint128_t front;

struct target {
    struct kevy_tree_record record;
    struct kevy_outline outline;
    front front;
};

static front front_of(const struct kevy_outline *outline)
{
    return (front)outline->words[0] << 64 | outline->words[1];
}

static struct kevy_bytes at_most(struct kevy_bytes bytes, size_t len)
{
    return (struct kevy_bytes){ bytes.data, kevy_min(bytes.len, len) };
}

struct kevy_outline kevy_outline_of(struct kevy_tree_record record)
{
    struct kevy_outline outline = { 0 };
    struct kevy_bytes head = at_most(record.head, sizeof outline);

    kevy_bytes_copy(kevy_bytes_copy((char *)outline.words, head),
                    at_most(record.tail, sizeof outline - head.len));
    for (size_t i = 0; i < KEVY_OUTLINE_WORDS; i++)
        outline.words[i] = be64toh(outline.words[i]);
    return outline;
}

/* Zero if `bytes` start with `part`. */
static int compare_part(struct kevy_bytes bytes, struct kevy_bytes part)
{
    size_t len = kevy_min(bytes.len, part.len);
    int order = len > 0 ? memcmp(bytes.data, part.data, len) : 0;

    return order != 0 ? order : -(len < part.len);
}

/* Zero if the record starts with the prefix. */
static int compare_start(struct kevy_bytes record, const struct kevy_tree_record *prefix)
{
    int order = compare_part(record, prefix->head);

    if (order != 0)
        return order;
    return compare_part(kevy_bytes_after(record, prefix->head.len), prefix->tail);
}

bool kevy_record_starts_with(struct kevy_bytes record, struct kevy_tree_record prefix)
{
    return compare_start(record, &prefix) == 0;
}

bool kevy_record_is_below(struct kevy_bytes record, struct kevy_tree_record bound)
{
    return compare_start(record, &bound) < 0;
}

KEVY_RARE static bool is_below_in_full(const char *blob, const struct target *target)
{
    return kevy_record_is_below(kevy_leaf_unwrap(blob), target->record);
}

/* Up to eight bytes, padded with zeros. It reads back from their end, since a leaf has enough in
 * front of any record, and perhaps nothing behind it. */
static inline uint64_t word_at(const char *bytes, size_t len)
{
    uint64_t word;

    memcpy(&word, bytes + len - sizeof word, sizeof word);
    return be64toh(word) << (32 - 4 * len) << (32 - 4 * len);
}

static inline bool is_below(const char *blob, const struct target *target)
{
    size_t len = (uint8_t)*blob;
    size_t first_len = kevy_min(len, sizeof(uint64_t));
    uint64_t first = word_at(blob + 1, first_len);

    if (__builtin_expect(len < 0x80 && first != target->outline.words[0], true))
        return first < target->outline.words[0];
    uint64_t second = word_at(blob + 1 + first_len, kevy_min(len - first_len, sizeof(uint64_t)));

    if (len < 0x80 && second != target->outline.words[1])
        return second < target->outline.words[1];
    return is_below_in_full(blob, target);
}

/* Of `count` slots that lie `stride` apart, the last whose record is below the target, or else the
 * first. */
static const uint16_t *search_slots(const char *leaf, const uint16_t *low, size_t count,
                                    size_t stride, const struct target *target)
{
    for (; count > 1; count -= count / 2) {
        const uint16_t *middle = low + count / 2 * stride;

        low = is_below(leaf + *middle, target) ? middle : low;
    }
    return low;
}

static const uint16_t *fetch_and_search(const char *leaf, const uint16_t *low, size_t count,
                                        size_t stride, const struct target *target)
{
    for (size_t i = 1; i < count; i++)
        __builtin_prefetch(leaf + low[i * stride]);
    return search_slots(leaf, low, count, stride, target);
}

/* It waits for memory three times: for the slots, for a sample of the records, and for those next
 * to the best of the sample. */
static const uint16_t *search_large_leaf(const struct kevy_piece *piece,
                                         const struct target *target)
{
    enum { STRIDE = 16 };
    const struct kevy_leaf *leaf = kevy_leaf_of(piece);

    kevy_prefetch_all(leaf, sizeof *leaf + piece->label * sizeof *leaf->slots);
    const uint16_t *first = leaf->slots + leaf->first_slot;
    const uint16_t *low =
        fetch_and_search(piece->data, first, (piece->label + STRIDE - 1) / STRIDE, STRIDE, target);
    size_t rest = piece->label - (size_t)(low - first);

    return fetch_and_search(piece->data, low, kevy_min(rest, STRIDE), 1, target);
}

/* It is fetched whole, so that its misses overlap. */
static const uint16_t *search_small_leaf(const struct kevy_piece *piece,
                                         const struct target *target)
{
    const struct kevy_leaf *leaf = kevy_leaf_of(piece);

    kevy_prefetch_all(leaf, piece->size);
    return search_slots(piece->data, leaf->slots + leaf->first_slot, piece->label, 1, target);
}

static size_t search_leaf(const struct kevy_piece *piece, const struct target *target)
{
    const struct kevy_leaf *leaf = kevy_leaf_of(piece);
    const uint16_t *low = piece->size <= KEVY_SMALL_LEAF_BYTES ? search_small_leaf(piece, target)
                                                               : search_large_leaf(piece, target);

    return (size_t)(low - leaf->slots) - leaf->first_slot + is_below(piece->data + *low, target);
}

/* Whether the target belongs under this branch or a later one. */
static enum kevy_status reaches(const struct kevy_tree_path *path, const struct kevy_branch *branch,
                                size_t level, const struct target *target, bool *is_reached_out)
{
    for (size_t i = 0; i < KEVY_OUTLINE_WORDS; i++) {
        *is_reached_out = branch->outline.words[i] < target->outline.words[i];
        if (branch->outline.words[i] != target->outline.words[i])
            return KEVY_OK;
    }
    for (; level > 0; level--)
        branch = branch->node->branches;
    struct kevy_piece *piece = kevy_tree_piece(path->tree, branch->piece);

    KEVY_TRY(kevy_piece_need(path->pool, piece));
    *is_reached_out = is_below_in_full(kevy_leaf_blob(kevy_leaf_of(piece), 0), target);
    return KEVY_OK;
}

/* Takes the step on this level back as far as the target needs. */
KEVY_RARE static enum kevy_status break_tie(struct kevy_tree_path *path, size_t level,
                                            const struct target *target)
{
    struct kevy_tree_step *step = &path->steps[level];
    size_t low = 0;

    for (size_t count = step->index + 1; count > 1; count -= count / 2) {
        bool is_reached;

        KEVY_TRY(reaches(path, &step->node->branches[low + count / 2], level, target, &is_reached));
        low += is_reached ? count / 2 : 0;
    }
    step->index = low;
    return KEVY_OK;
}

static enum kevy_status search_node(struct kevy_tree_path *path, struct kevy_tree_node *node,
                                    size_t level, const struct target *target)
{
    const struct kevy_branch *low = node->branches;

    if (level == 0 && path->tree->height > 2)
        kevy_prefetch_all(node, sizeof *node + KEVY_BRANCHES_MAX * sizeof *low);
    for (size_t count = node->count; count > 1; count -= count / 2)
        low = front_of(&low[count / 2].outline) <= target->front ? low + count / 2 : low;
    path->steps[level] = (struct kevy_tree_step){ node, (size_t)(low - node->branches) };
    return front_of(&low->outline) == target->front ? break_tie(path, level, target) : KEVY_OK;
}

KEVY_HOT_LOOP enum kevy_status kevy_path_to_bound(struct kevy_piece_pool *pool,
                                                  struct kevy_tree *tree,
                                                  struct kevy_tree_record bound,
                                                  struct kevy_tree_path *path_out)
{
    struct target target = { bound, .outline = kevy_outline_of(bound) };
    struct kevy_tree_node *node = tree->root;

    target.front = front_of(&target.outline);
    path_out->pool = pool;
    path_out->tree = tree;
    path_out->piece = 0;
    for (size_t level = tree->height; level-- > 0;) {
        KEVY_TRY(search_node(path_out, node, level, &target));
        if (level > 0)
            node = kevy_step_branch(path_out->steps[level])->node;
        else
            path_out->piece = kevy_step_branch(path_out->steps[0])->piece;
    }
    KEVY_TRY(kevy_piece_need(pool, kevy_path_piece(path_out)));
    path_out->index = search_leaf(kevy_path_piece(path_out), &target);
    return KEVY_OK;
}
