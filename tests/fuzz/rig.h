/* Hosts a few engines on one thread, with a fixed seed and a clock of its own, so that an input
 * always does the same. */
#ifndef TESTS_FUZZ_RIG_H
#define TESTS_FUZZ_RIG_H
#include "commands/split.h"
#include "engine/parts.h"
#include "keyspace/db.h"
#include "storage/directory.h"
#include "tests/fuzz/target.h"

enum { RIG_MOST_SHARDS = 3, RIG_SEED = 1 };

struct rig {
    /* The owner may set these before it opens the rig. */
    struct kevy_interpreter *interpreter;
    const struct kevy_directory *directory; /* NULL to be in memory */

    /* And these at any time. */
    struct kevy_request next; /* all but the words and the position */
    bool undoes;

    /* A lack of memory, or KEVY_CORRUPT, after which the rig does nothing more. */
    enum kevy_status failure;

    unsigned shard_count;
    struct kevy_engine *engines[RIG_MOST_SHARDS];
    struct kevy_stage stages[RIG_MOST_SHARDS];
    struct kevy_split plan;
    struct kevy_buffer reply;
    struct kevy_buffer parts;
};

const struct kevy_registry *rig_registry(void);

/* Takes a rig that is otherwise zeroed. Pairs with rig_close(). */
void rig_open(struct rig *rig, unsigned shard_count);
void rig_close(struct rig *rig);

/* Runs a client's command, and checks that the reply is one value. That is lent until the next. */
struct kevy_bytes rig_run(struct rig *rig, const struct kevy_bytes *argv, size_t argc);

#define RIG_RUN(rig, ...)                                    \
    rig_run(rig, (const struct kevy_bytes[]){ __VA_ARGS__ }, \
            KEVY_COUNT_OF(((struct kevy_bytes[]){ __VA_ARGS__ })))

/* Runs any request on one shard, as it stands. */
struct kevy_bytes rig_run_on(struct rig *rig, unsigned shard, struct kevy_request request);

/* Runs one in a hold of all shards. */
struct kevy_bytes rig_run_held(struct rig *rig, struct kevy_request request);

/* Does the background work that is due. */
void rig_settle(struct rig *rig);

/* For a rig in memory: appends all the effects that its first shard has had. */
void rig_put_effects(struct rig *rig, struct kevy_buffer *out);

/* Visits the keys of the first database, in the order of a segment. */
void rig_each_key(struct rig *rig, kevy_any_key_visitor *visit, void *context);
#endif
