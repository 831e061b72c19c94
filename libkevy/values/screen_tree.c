/* Screens a tree: see tree_leaf.h and tree_nodes.h for what must hold. */
#include "values/screen.h"
#include "values/tree_search.h"

struct screening {
    struct kevy_tree_path path;
    struct kevy_screener *screener;
    struct kevy_piece *previous; /* leaf */
    struct kevy_bytes last;      /* record; at NULL before the first */
    bool *is_seen;               /* for each piece */
};

/* Returns the size of the blob at the offset, or zero if it is malformed or overlaps another. */
static size_t claim_blob(const struct kevy_piece *piece, size_t offset, struct kevy_claims *claims)
{
    if (offset < kevy_leaf_of(piece)->records_start || offset >= piece->size)
        return 0;
    struct kevy_reader rest = { piece->data + offset, .end = piece->data + piece->size };
    size_t size = kevy_blob_size(kevy_read_blob(&rest));

    if (rest.failed || rest.at != piece->data + offset + size)
        return 0;
    return piece->size > KEVY_PIECE_BYTES || kevy_claim_range(claims, offset, size) ? size : 0;
}

static bool has_sound_holes(const struct kevy_piece *piece, struct kevy_claims *claims)
{
    uint16_t hole = kevy_leaf_of(piece)->hole;

    while (hole != 0) {
        size_t size = claim_blob(piece, hole, claims);

        if (size < 1 + sizeof hole || kevy_varint_size(size - 1) > 1)
            return false;
        memcpy(&hole, piece->data + hole + 1, sizeof hole);
    }
    return true;
}

static bool has_sound_header(const struct kevy_piece *piece)
{
    const struct kevy_leaf *leaf = kevy_leaf_of(piece);

    if (piece->size < sizeof *leaf || leaf->count != piece->label)
        return false;
    if (piece->size > KEVY_PIECE_BYTES &&
        (leaf->count > 1 || leaf->hole != 0 || kevy_heap_round(leaf->needed_bytes) != piece->size))
        return false;
    return leaf->records_start <= piece->size &&
           sizeof *leaf + (leaf->first_slot + leaf->count) * sizeof *leaf->slots <=
               leaf->records_start;
}

static bool is_sound_leaf(const struct kevy_piece *piece)
{
    const struct kevy_leaf *leaf = kevy_leaf_of(piece);
    struct kevy_claims claims;
    size_t needed_bytes = sizeof *leaf;

    if (!has_sound_header(piece))
        return false;
    memset(&claims, 0, kevy_min(piece->size, sizeof claims));
    for (size_t i = 0; i < leaf->count; i++) {
        size_t size = claim_blob(piece, leaf->slots[leaf->first_slot + i], &claims);

        if (size == 0)
            return false;
        needed_bytes += sizeof *leaf->slots + size;
    }
    return needed_bytes == leaf->needed_bytes && has_sound_holes(piece, &claims);
}

static bool is_at_most(struct kevy_outline low, struct kevy_outline high)
{
    for (size_t i = 0; i < KEVY_OUTLINE_WORDS; i++) {
        if (low.words[i] != high.words[i])
            return low.words[i] < high.words[i];
    }
    return true;
}

/* For a leaf that is not the first. */
static bool has_sound_separator(const struct screening *screening, struct kevy_bytes first)
{
    const struct kevy_tree_step *step = screening->path.steps;

    while (step->index == 0)
        step++;
    struct kevy_outline separator = kevy_step_branch(*step)->outline;

    return is_at_most(kevy_outline_of(kevy_tree_record_of(screening->last)), separator) &&
           is_at_most(separator, kevy_outline_of(kevy_tree_record_of(first)));
}

static enum kevy_status screen_records(struct screening *screening, const struct kevy_leaf *leaf)
{
    for (size_t i = 0; i < leaf->count; i++) {
        struct kevy_bytes record = kevy_leaf_record(leaf, i);

        if (screening->path.tree->is_sorted && screening->last.data != NULL)
            KEVY_DEMAND(kevy_bytes_compare(screening->last, record) < 0 &&
                        (i > 0 || has_sound_separator(screening, record)));
        if (screening->screener != NULL)
            KEVY_TRY(screening->screener->check(screening->screener, record, KEVY_BYTES("")));
        screening->last = record;
    }
    return KEVY_OK;
}

static enum kevy_status screen_leaves(struct screening *screening, struct kevy_piece_pool *pool,
                                      struct kevy_tree *tree)
{
    for (uint64_t rank = 0; rank < tree->container.size; rank += screening->previous->label) {
        kevy_path_to_rank(pool, tree, rank, &screening->path);
        struct kevy_piece *piece = kevy_path_piece(&screening->path);

        KEVY_TRY(kevy_piece_need(pool, piece));
        KEVY_DEMAND(!screening->is_seen[screening->path.piece] && is_sound_leaf(piece));
        screening->is_seen[screening->path.piece] = true;
        KEVY_TRY(screen_records(screening, kevy_leaf_of(piece)));
        if (screening->previous != NULL)
            kevy_piece_let_go(pool, screening->previous);
        screening->previous = piece;
    }
    return KEVY_OK;
}

enum kevy_status kevy_tree_screen(struct kevy_piece_pool *pool, struct kevy_tree *tree,
                                  bool is_sorted, struct kevy_screener *screener)
{
    if (tree->container.size == 0)
        return tree->container.pieces.count == 0 && (is_sorted || !tree->is_sorted) ? KEVY_OK
                                                                                    : KEVY_INVALID;
    KEVY_DEMAND(tree->is_sorted == is_sorted);
    struct screening screening = { .screener = screener,
                                   .is_seen = calloc(tree->container.pieces.count, sizeof(bool)) };
    enum kevy_status status =
        screening.is_seen != NULL ? screen_leaves(&screening, pool, tree) : KEVY_NO_MEMORY;

    free(screening.is_seen);
    return status;
}
