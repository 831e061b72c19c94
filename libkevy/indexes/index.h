/* An index is derived from the rows under its prefix, and is only in memory. This is what all kinds
 * have in common; the catalog feeds each of them every change of the fields that it reads. */
#ifndef KEVY_INDEXES_INDEX_H
#define KEVY_INDEXES_INDEX_H
#include <sys/queue.h>

#include "base/arena.h"
#include "indexes/spec.h"
#include "values/container.h"

struct kevy_index;

/* A row's values for the columns of one index. An absent one is at NULL, and so are all of a row
 * that does not exist. */
struct kevy_change {
    struct kevy_bytes key;
    const struct kevy_bytes *before;
    const struct kevy_bytes *after;

    /* Only for a kind with `purge`: see kevy_key_put_deadlines(). */
    struct kevy_bytes deadlines_before;
    struct kevy_bytes deadlines_after;
};

enum { KEVY_INDEX_TREES_MAX = 4 };

struct kevy_index_kind {
    size_t bytes;         /* of its struct, which starts with struct kevy_index and is zeroed */
    size_t rows_per_step; /* of a build, for about 50 microseconds */

    /* Some column differs. What it takes from the pool's heap, or gives back, is counted for it. */
    enum kevy_status (*update)(struct kevy_index *index, const struct kevy_change *change);

    /* Empties it, quickly however large it is: see kevy_index_discard(). */
    void (*clear)(struct kevy_index *index);

    /* Optional. One small step of work of its own, for as long as `has_chores` is set. */
    enum kevy_status (*do_chore)(struct kevy_index *index);

    /* Optional. As a listed index enters the catalog, and as any leaves it, empty. */
    enum kevy_status (*open)(struct kevy_index *index);
    void (*close)(struct kevy_index *index);

    /* Optional, for a kind that has more to a build than the walk: see build.h. */
    void (*begin)(struct kevy_index *index);
    void (*end_walk)(struct kevy_index *index);

    /* Optional, for a kind that holds entries of other shards' rows: as kevy_domain_purge(). */
    enum kevy_status (*purge)(struct kevy_index *index, size_t limit);

    const struct kevy_inspector *inspector; /* optional: see inspector.h */

    /* The offsets in its struct of the trees that a compaction may move, and then zeros. */
    size_t trees[KEVY_INDEX_TREES_MAX];
};

/* Over all shards, the last of theirs counts. */
enum kevy_index_state {
    KEVY_INDEX_READY,
    KEVY_INDEX_BUILDING,
    KEVY_INDEX_OVER_BUDGET,
    KEVY_INDEX_UNAVAILABLE /* this build lacks its kind */
};

/* Which rows it follows: none, those that the walk has reached, or all. */
enum kevy_walk { KEVY_WALK_DONE, KEVY_WALK_UNDER_WAY, KEVY_WALK_NONE };

struct kevy_index {
    struct kevy_index_spec spec; /* its bytes are the index's own */
    const struct kevy_index_kind *kind;
    struct kevy_catalog *catalog;
    struct kevy_piece_pool *pool; /* for its containers; has no journal and no snapshot */
    enum kevy_index_state state;

    uint64_t entry_count; /* the kind's: the rows that it holds */
    uint64_t row_count;   /* under its prefix, as far as it is built */
    uint64_t bytes;
    uint64_t version; /* rises with every change of its content */
    uint64_t epoch;   /* rises whenever it starts afresh, even across a restart */
    uint64_t birth_epoch;
    uint64_t hits;
    int64_t last_hit_s;
    bool is_vetted; /* of a constraint, on the first shard: see commands/indexing/index_vetting.h */

    /* What IDX.LIST last counted over all shards, and the sums of those two at that time. */
    struct kevy_known_duplicates {
        uint64_t epochs;
        uint64_t versions;
        uint64_t count;
    } known_duplicates;

    /* The catalog's own. */
    struct kevy_arena strings;
    struct kevy_domain *domain;
    unsigned budget_shares; /* the shards that its MAXMEM is divided among */
    enum kevy_walk walk;
    uint64_t build_start; /* see build.c */
    bool has_chores;
    TAILQ_ENTRY(kevy_index) link;
    TAILQ_ENTRY(kevy_index) domain_link;
    TAILQ_ENTRY(kevy_index) chore_link;
};

/* Has `do_chore` called, between requests and outside holds, until it is told otherwise. */
void kevy_index_set_chores(struct kevy_index *index, bool has_chores);

/* For `clear`: frees a container, most of it later in slices, and leaves it for the caller to zero.
 */
void kevy_index_discard(struct kevy_index *index, const struct kevy_container_kind *kind,
                        struct kevy_container *container);

/* For `clear`: memory that is in no container, and takes too long to free at once. */
struct kevy_remains {
    bool (*free_some)(struct kevy_remains *remains); /* true once it has freed all, and itself */
    struct kevy_remains *next;
};

void kevy_index_leave(struct kevy_index *index, struct kevy_remains *remains);

/* The key without the prefix. */
static inline struct kevy_bytes kevy_index_suffix(const struct kevy_index *index,
                                                  struct kevy_bytes key)
{
    return kevy_bytes_after(key, index->spec.prefix.len);
}

/* A stored value is a varint, zero if it is absent and else one more than its length, and its
 * bytes.
 */
static inline void kevy_put_stored(struct kevy_buffer *out, struct kevy_bytes value)
{
    kevy_put_varint(out, value.data != NULL ? value.len + 1 : 0);
    if (value.data != NULL)
        kevy_buffer_append(out, value);
}

static inline struct kevy_bytes kevy_read_stored(struct kevy_reader *reader)
{
    uint64_t lead = kevy_read_varint(reader);

    return lead > 0 ? kevy_read_bytes(reader, lead - 1) : (struct kevy_bytes){ 0 };
}

/* Appends those of a row's values that the index stores, which is how a selection reads them. */
void kevy_index_put_stored(const struct kevy_index *index, const struct kevy_bytes *values,
                           struct kevy_buffer *out);

static inline struct kevy_bytes kevy_stored_value(struct kevy_bytes stored, size_t column)
{
    struct kevy_reader reader = kevy_reader_of(stored);

    for (size_t i = 0; i < column; i++)
        kevy_read_stored(&reader);
    return kevy_read_stored(&reader);
}

/* Words the refusal of an index that is in this state, which is not ready, on some shard. */
enum kevy_status kevy_index_refuse(const struct kevy_index *index, enum kevy_index_state state,
                                   struct kevy_error *error);

/* For the catalog: runs `update`, keeps the counts, and empties an index that passes its budget. */
enum kevy_status kevy_index_update(struct kevy_index *index, const struct kevy_change *change);

enum kevy_status kevy_index_do_chore(struct kevy_index *index);
void kevy_index_clear(struct kevy_index *index);

/* Stays the same when a leaf of a window goes cold or comes back. */
static inline size_t kevy_index_pool_bytes(const struct kevy_index *index)
{
    return kevy_heap_used_bytes(index->pool->heap) + index->pool->cold_bytes;
}

/* For a kind that also changes outside `update` and `do_chore`. */
void kevy_index_count_bytes(struct kevy_index *index, size_t heap_bytes_before);
void kevy_index_give_up(struct kevy_index *index); /* as over its budget */

/* As kevy_domain_purge(), for all that the index holds. */
enum kevy_status kevy_index_purge(struct kevy_index *index, size_t limit);
#endif
