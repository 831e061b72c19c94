/* A tree is saved as a byte that says whether it is sorted, and then its leaves in order: the
 * number of each one's piece and, if it is sorted, the outline of each but the first. */
#include "values/tree_layout.h"

/* `outline` is NULL for the node that has the first leaf. */
static void save_node(const struct kevy_tree *tree, const struct kevy_tree_node *node, size_t level,
                      const struct kevy_outline *outline, struct kevy_buffer *out)
{
    for (size_t i = 0; i < node->count; i++) {
        const struct kevy_branch *branch = &node->branches[i];

        if (i > 0)
            outline = &branch->outline;
        if (level > 0) {
            save_node(tree, branch->node, level - 1, outline, out);
            continue;
        }
        kevy_put_varint(out, branch->piece);
        if (tree->is_sorted && outline != NULL)
            kevy_buffer_put(out, outline, sizeof *outline);
    }
}

static void save(const struct kevy_container *container, struct kevy_buffer *out)
{
    const struct kevy_tree *tree = (const struct kevy_tree *)container;

    kevy_put_varint(out, tree->is_sorted);
    if (tree->root != NULL)
        save_node(tree, tree->root, tree->height - 1U, NULL, out);
    else if (container->size > 0)
        kevy_put_varint(out, 0);
}

static enum kevy_status read_leaf(const struct kevy_tree *tree, struct kevy_reader *saved,
                                  struct kevy_branch *leaf_out)
{
    uint64_t number = kevy_read_varint(saved);

    if (number >= tree->container.pieces.count)
        return KEVY_CORRUPT;
    const struct kevy_piece *piece = kevy_tree_piece(tree, (uint32_t)number);

    *leaf_out = (struct kevy_branch){ .size = piece->label, .piece = (uint32_t)number };
    if (tree->is_sorted && tree->container.size > 0)
        kevy_read_struct(saved, &leaf_out->outline, sizeof leaf_out->outline);
    return saved->failed || piece->label == 0 || piece->label >= piece->size ? KEVY_CORRUPT
                                                                             : KEVY_OK;
}

/* Leaves the path at the new leaf. */
static enum kevy_status append_leaf(struct kevy_tree_path *path, struct kevy_branch leaf)
{
    bool is_first = path->tree->container.size == 0;

    if (!is_first)
        KEVY_TRY(kevy_path_make_room(path));
    kevy_path_recount(path, (int64_t)leaf.size);
    if (!is_first) {
        kevy_path_link(path, leaf);
        path->steps[0].index++;
    }
    path->piece = leaf.piece;
    return KEVY_OK;
}

static enum kevy_status restore(struct kevy_piece_pool *pool, struct kevy_container *container,
                                struct kevy_reader *saved)
{
    struct kevy_tree *tree = (struct kevy_tree *)container;
    struct kevy_tree_path path = { .pool = pool, .tree = tree };
    uint64_t size = container->size;
    struct kevy_branch leaf;

    tree->is_sorted = kevy_read_varint(saved) != 0;
    container->size = 0;
    for (uint32_t number = 0; number < container->pieces.count; number++) {
        if (kevy_tree_piece(tree, number)->size == 0) {
            kevy_tree_drop_piece(pool, tree, number);
        } else {
            KEVY_TRY(read_leaf(tree, saved, &leaf));
            KEVY_TRY(append_leaf(&path, leaf));
        }
    }
    return container->size == size && (tree->root != NULL || path.piece == 0) ? KEVY_OK
                                                                              : KEVY_CORRUPT;
}

static void finish(struct kevy_piece_pool *pool, struct kevy_container *container)
{
    kevy_tree_free_nodes(pool, (struct kevy_tree *)container);
}

/* A node has many leaves, so as many evenly spread ranks as there are pieces reach nearly all. */
static void compact(struct kevy_piece_pool *pool, struct kevy_container *container, size_t number)
{
    uint64_t rank = (uint64_t)((__uint128_t)container->size * number / container->pieces.count);

    if (container->size > 0)
        kevy_tree_compact_nodes(pool, (struct kevy_tree *)container, rank);
}

const struct kevy_container_kind kevy_tree_kind = { save, restore, finish, compact };
