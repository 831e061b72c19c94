/* How a series lies in its value, for the series files of this folder.
 *
 * The newest chunk, the *tail*, is among the numbers, so most additions touch no piece. It is empty
 * only if the series is. A full one is *sealed*: it becomes a record of the sorted tree of chunks,
 * which is the tuple (first ms, first index, count) and the body. The tail ranks behind those.
 *
 * The definition is a sequence, and empty until it is needed: the labels; a byte and the source's
 * name, or nothing; and for each rule a struct kevy_rule_state and then its target's name. */
#ifndef KEVY_KEYSPACE_SERIES_LAYOUT_H
#define KEVY_KEYSPACE_SERIES_LAYOUT_H
#include "keyspace/series_effects.h"
#include "keyspace/write.h"
#include "values/large.h"

enum { KEVY_LABELS_RANK, KEVY_SOURCE_RANK, KEVY_FIRST_RULE_RANK, KEVY_RECORDS_PER_RULE = 2 };

struct kevy_series_numbers {
    struct kevy_series_settings settings;
    uint64_t name_hash;   /* of the key whose links it has */
    uint64_t point_count; /* with any that are gone, but still in a chunk */
    struct kevy_chunk_writer tail;
};

_Static_assert(sizeof(struct kevy_series_numbers) == offsetof(struct kevy_large_series, chunks),
               "the numbers fill their place");

/* The tally lacks the series' last point, so that replacing that one costs no recount. */
struct kevy_rule_state {
    struct kevy_rule_terms terms;
    uint64_t counts_last;     /* zero if that point is older than the rule */
    struct kevy_point before; /* the last before the open bucket */
    struct kevy_point_tally tally;
};

static inline struct kevy_large_series *kevy_series_of(const struct kevy_key *key)
{
    return kevy_value_large(kevy_value_of(key->entry));
}

static inline struct kevy_series_numbers *kevy_series_numbers_of(const struct kevy_key *key)
{
    return (void *)kevy_series_of(key)->numbers;
}

/* The rank is within the tree. */
static inline enum kevy_status kevy_series_record(const struct kevy_key *key,
                                                  struct kevy_tree *tree, uint64_t rank,
                                                  struct kevy_bytes *record_out)
{
    struct kevy_tree_cursor cursor;

    KEVY_TRY(kevy_tree_go_to(kevy_key_pool(key), tree, rank, &cursor));
    return kevy_tree_next(&cursor, record_out);
}

enum kevy_status kevy_series_commit(struct kevy_write *write, enum kevy_effect_kind kind,
                                    const struct kevy_series_effect *effect);

struct kevy_chunk kevy_chunk_of_record(struct kevy_bytes record);

/* One chunk's points, with room for one more. */
struct kevy_unpacked {
    uint64_t rank;
    struct kevy_instant first;
    size_t count;
    struct kevy_point points[KEVY_CHUNK_POINTS + 1];
};

/* The last chunk that starts no later than the instant, or else the first. */
enum kevy_status kevy_chunks_find(const struct kevy_key *key, struct kevy_instant instant,
                                  uint64_t *rank_out);
enum kevy_status kevy_chunks_unpack(const struct kevy_key *key, uint64_t rank,
                                    struct kevy_unpacked *chunk_out);

/* Counts the points of sealed chunks. */
enum kevy_status kevy_chunks_count_points(const struct kevy_key *key, uint64_t rank, uint64_t count,
                                          uint64_t *points_out);

/* The next four are parts of a write. This one takes a point that is not before the last. */
enum kevy_status kevy_chunks_append(const struct kevy_key *key, struct kevy_point point);

/* Puts back a chunk that had `old_count` points. It may become several, and so move later ones. */
enum kevy_status kevy_chunks_repack(const struct kevy_key *key, const struct kevy_unpacked *chunk,
                                    size_t old_count);
enum kevy_status kevy_chunks_erase(const struct kevy_key *key, struct kevy_period period);

/* Removes what is before the horizon: all of it, or only whole chunks. */
enum kevy_status kevy_chunks_trim(const struct kevy_key *key, bool is_exact);

enum kevy_status kevy_rule_state_read(const struct kevy_key *key, size_t number,
                                      struct kevy_rule_state *state_out);
enum kevy_status kevy_rule_state_write(const struct kevy_key *key, size_t number,
                                       const struct kevy_rule_state *state);

/* Counts the open bucket afresh. */
enum kevy_status kevy_rule_state_fill(const struct kevy_key *key, struct kevy_rule_state *state);

/* Any change to the points but an appended one. */
struct kevy_revision {
    enum { KEVY_INSERTED, KEVY_REPLACED, KEVY_REPLACED_LAST, KEVY_ERASED } kind;
    struct kevy_period period; /* from the first point concerned to the last */
    double value;              /* of one that was inserted */
};

/* Have the rules follow: before a point is appended, and after a revision. */
enum kevy_status kevy_rules_foresee(const struct kevy_key *key, struct kevy_point point,
                                    struct kevy_buffer *deliveries);
enum kevy_status kevy_rules_revise(const struct kevy_key *key, const struct kevy_revision *revision,
                                   struct kevy_buffer *deliveries);
#endif
