/* A server's role and past, which the file "replication" keeps from the first use of either on.
 *
 * Each start of kevyd begins an *epoch* with a random id, since it may give positions that were
 * lost in a crash to other writes. Each change from primary to replica begins a *tenure*, since a
 * bookmark from before it knows nothing of the writes in between. */
#ifndef KEVY_REPLICATION_LINEAGE_H
#define KEVY_REPLICATION_LINEAGE_H
#include "config/settings.h"
#include "storage/directory.h"

enum { KEVY_MAX_EPOCHS = 32 };

struct kevy_epoch {
    uint64_t id;
    uint64_t start; /* the last position before it */
};

/* Stored as it stands. */
struct kevy_lineage {
    uint64_t history;                /* the directory's */
    struct kevy_endpoint configured; /* what the settings said at the last start */
    struct kevy_endpoint primary;    /* none for a primary */
    uint64_t tenure;
    uint32_t epoch_count;
    uint32_t was_empty; /* when the last full sync began to load, so that one can be undone */
    struct kevy_epoch epochs[KEVY_MAX_EPOCHS]; /* oldest first */
};

/* KEVY_NOT_FOUND if there is no file. */
enum kevy_status kevy_lineage_read(const struct kevy_directory *directory,
                                   struct kevy_lineage *lineage_out, struct kevy_error *error);
enum kevy_status kevy_lineage_write(const struct kevy_directory *directory,
                                    const struct kevy_lineage *lineage, struct kevy_error *error);

enum kevy_status kevy_lineage_set_primary(struct kevy_lineage *lineage,
                                          const struct kevy_endpoint *primary,
                                          struct kevy_error *error);

/* Set `epoch_count` to zero first, if no state up to `start` may be resumed from. */
enum kevy_status kevy_lineage_begin_epoch(struct kevy_lineage *lineage, uint64_t start,
                                          struct kevy_error *error);

/* The id of the epoch that a position is in. The oldest also stands for all before it. */
uint64_t kevy_lineage_epoch_of(const struct kevy_lineage *lineage, uint64_t position);
#endif
