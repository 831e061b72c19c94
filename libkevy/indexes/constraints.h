/* A unique index with ENFORCE is a *constraint*. This is one shard's part in keeping them; the
 * whole is in commands/enforcement.h. */
#ifndef KEVY_INDEXES_CONSTRAINTS_H
#define KEVY_INDEXES_CONSTRAINTS_H
#include "indexes/index.h"
#include "keyspace/undo.h"

/* A field's name may be as long as a prefix. */
#define KEVY_RULES_BYTES_MAX \
    ((size_t)KEVY_MAX_CONSTRAINTS * 2 * (KEVY_MAX_NAME_BYTES + KEVY_VARINT_MAX))

/* Zeroed at first. */
struct kevy_constraints {
    size_t count;
    struct kevy_buffer rules; /* for each, a blob for its prefix and one for its field */

    /* *Probation* is the time in which a request's writes are noted, and can be taken back. */
    bool is_noting;
    struct kevy_buffer written; /* for each, an index's address and a blob for the key */
    struct kevy_savepoint savepoint;
};

/* For the catalog. The first refuses, with words, one that has no room. */
enum kevy_status kevy_constraints_admit(const struct kevy_catalog *catalog,
                                        const struct kevy_index_spec *spec,
                                        struct kevy_error *error);
enum kevy_status kevy_constraints_list_anew(struct kevy_catalog *catalog);
void kevy_constraints_free(struct kevy_constraints *constraints);

/* For the feed, on probation: a write may give this row another value for the index. */
void kevy_probation_note(struct kevy_index *index, struct kevy_bytes key);

void kevy_probation_begin(struct kevy_catalog *catalog);

/* Stops noting, and appends a *claim* for each value that such a row has by now. */
enum kevy_status kevy_probation_put_claims(struct kevy_catalog *catalog, struct kevy_buffer *out);

/* Refuses, with words, if another row here has the value of one of these claims of any shard, or if
 * the index is not ready to tell. */
enum kevy_status kevy_probation_judge(struct kevy_catalog *catalog, struct kevy_bytes claims,
                                      struct kevy_error *error);

enum kevy_status kevy_probation_end(struct kevy_catalog *catalog, bool is_kept);

/* Words a refusal: the lead, the index's name, and the value of which these are the bytes in it. */
enum kevy_status kevy_refuse_duplicate(const struct kevy_index *index, const char *lead,
                                       struct kevy_bytes value, struct kevy_error *error);
#endif
