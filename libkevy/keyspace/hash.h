/* Hashes. The key must be a hash or missing, which reads as an empty one. A small hash keeps its
 * fields in the order in which they were added. A field that is past its deadline is missing. */
#ifndef KEVY_KEYSPACE_HASH_H
#define KEVY_KEYSPACE_HASH_H
#include "keyspace/replay.h"

size_t kevy_hash_count(const struct kevy_key *key);

/* KEVY_NOT_FOUND for a missing field. The value is lent until the next write. */
enum kevy_status kevy_hash_get(const struct kevy_key *key, struct kevy_bytes name,
                               struct kevy_bytes *value_out);

/* The same, but it also finds a field that is past its deadline and has yet to be removed. */
enum kevy_status kevy_hash_get_unswept(const struct kevy_key *key, struct kevy_bytes name,
                                       struct kevy_bytes *value_out);

/* KEVY_NO_DEADLINE for a field that has none, or is missing. The key must exist. */
enum kevy_status kevy_hash_deadline_unswept(const struct kevy_key *key, struct kevy_bytes name,
                                            int64_t *deadline_ms_out);

/* Visits about `limit` fields from `*cursor` and moves it on. Zero is both the start and the end,
 * and a cursor is below 2^53. A small hash is visited whole, and so is any with SIZE_MAX. */
enum kevy_status kevy_hash_scan(const struct kevy_key *key, uint64_t *cursor, size_t limit,
                                kevy_field_visitor *visit, void *context);

typedef void kevy_timed_field_visitor(void *context, struct kevy_bytes name,
                                      const struct kevy_field *field);

/* Visits all fields, with their deadlines. The key must exist. */
enum kevy_status kevy_hash_visit(const struct kevy_key *key, kevy_timed_field_visitor *visit,
                                 void *context);

/* One field, each as likely as any other, lent until the next write. The key must exist. */
enum kevy_status kevy_hash_pick(const struct kevy_key *key, uint64_t *random_state,
                                struct kevy_bytes *name_out, struct kevy_bytes *value_out);

/* Comes before `count` picks, which might else search long among expired fields. */
enum kevy_status kevy_hash_prepare_picks(struct kevy_key *key, size_t count);

/* In place of a deadline: each field keeps the one that it has. */
#define KEVY_SAME_DEADLINE ((int64_t)-1)

/* `pairs` holds name, value, name, value... for `count` fields, at least one. None of them may be
 * lent by the keyspace. Creates a missing key. */
enum kevy_status kevy_hash_set(struct kevy_key *key, const struct kevy_bytes *pairs, size_t count,
                               int64_t deadline_ms, size_t *added_out);

/* The same with a deadline for each field. No effect can say that, so it is only for a workbench.
 */
enum kevy_status kevy_hash_build(struct kevy_key *key, const struct kevy_bytes *pairs, size_t count,
                                 const int64_t *deadlines_ms, size_t *added_out);

enum kevy_field_fate {
    KEVY_FIELD_RETIMED,
    KEVY_FIELD_DELETED,
    KEVY_FIELD_EXPIRED, /* deleted, and counted as expired */
};

/* Says whether a field, which is NULL if it is missing, is to meet the fate. */
typedef bool kevy_field_chooser(void *context, const struct kevy_field *field);

/* The names are taken in turn, so one that is repeated finds what its first turn left. */
struct kevy_field_change {
    const struct kevy_bytes *names;
    size_t count;
    bool has_values; /* one follows each name, and is skipped */
    enum kevy_field_fate fate;
    int64_t deadline_ms;        /* for those that are retimed; may be KEVY_NO_DEADLINE */
    kevy_field_chooser *choose; /* NULL chooses all. It must change no key. */
    void *context;
};

/* It is no write if it chooses none. The key goes with its last field. */
enum kevy_status kevy_hash_change(struct kevy_key *key, const struct kevy_field_change *change,
                                  size_t *changed_out);

kevy_replayer kevy_hash_replay_set;
kevy_replayer kevy_hash_replay_change;
#endif
