/* The code that reads a value trusts every count and offset in it. So one that was made elsewhere,
 * by a primary or for a backup, is first *screened*: checked for all that such code takes for
 * granted. A checksum cannot do that, since whoever wrote the value could write that too.
 *
 * A container has been through its kind's `restore`. KEVY_INVALID says that it is unsound. */
#ifndef KEVY_VALUES_SCREEN_H
#define KEVY_VALUES_SCREEN_H
#include <stdlib.h>

#include "base/hash.h"
#include "values/large.h"
#include "values/row.h"

/* For a check within a function that screens. */
#define KEVY_DEMAND(condition) KEVY_TRY((condition) ? KEVY_OK : KEVY_INVALID)

/* The small forms, as they are saved. */
bool kevy_saved_row_is_sound(struct kevy_bytes saved);
bool kevy_packed_list_is_sound(struct kevy_bytes packed);
bool kevy_packed_set_is_sound(struct kevy_bytes packed);
bool kevy_packed_zset_is_sound(struct kevy_bytes packed);

/* Whether it is the one that kevy_number_of_score() gives for some score. */
bool kevy_is_number_of_score(uint64_t number);

/* Is shown a tree's records in order, or a map's fields. Only a field has a `value`. */
struct kevy_screener {
    enum kevy_status (*check)(struct kevy_screener *screener, struct kevy_bytes bytes,
                              struct kevy_bytes value);
};

/* A piece that is in the snapshot is in memory only while it is needed. `screener` may be NULL. */
enum kevy_status kevy_tree_screen(struct kevy_piece_pool *pool, struct kevy_tree *tree,
                                  bool is_sorted, struct kevy_screener *screener);
enum kevy_status kevy_map_screen(struct kevy_piece_pool *pool, struct kevy_map *map,
                                 struct kevy_screener *screener);

static inline void kevy_piece_let_go(struct kevy_piece_pool *pool, struct kevy_piece *piece)
{
    if (kevy_piece_is_saved(pool, piece) && piece->data != NULL)
        kevy_piece_drop(pool, piece);
}

/* The bytes of a piece that its parts have claimed so far. Zeroed at first. */
struct kevy_claims {
    bool is_taken[KEVY_PIECE_BYTES];
};

/* False if any of the range is taken already. */
static inline bool kevy_claim_range(struct kevy_claims *claims, size_t start, size_t len)
{
    if (memchr(claims->is_taken + start, true, len) != NULL)
        return false;
    memset(claims->is_taken + start, true, len);
    return true;
}

/* Tells whether two listings hold the same things, in whatever order: one adds the fingerprint of
 * each, and the other takes it away. Whoever wrote them does not know the salt. */
struct kevy_balance {
    uint64_t salt;
    uint64_t sum;
};

static inline struct kevy_balance kevy_balance_new(void)
{
    struct kevy_balance balance = { 0 };

    arc4random_buf(&balance.salt, sizeof balance.salt);
    return balance;
}

static inline void kevy_balance_enter(struct kevy_balance *balance, bool is_added,
                                      struct kevy_bytes head, struct kevy_bytes tail)
{
    uint64_t fingerprint = kevy_xxh3(tail, kevy_xxh3(head, balance->salt));

    balance->sum += is_added ? fingerprint : 0 - fingerprint;
}
#endif
