/* Takes the keys that a reader reads, one after the other and each in parts. */
#ifndef CLI_MIGRATE_SINK_H
#define CLI_MIGRATE_SINK_H
#include "cli/reply.h"
#include "values/type.h"

/* What one command gave of a value. */
struct page {
    /* A stretch of a string, which starts at a block of the digest, or all of a document. Or an
     * array: of elements, of members, of names and values or members and scores in turn, or of
     * entries as in XRANGE or points as in TS.RANGE. */
    const struct cli_reply *content;

    uint64_t start;                    /* the bytes or elements before it */
    const struct cli_reply *deadlines; /* of a hash: HPEXPIRETIME of each field, or a null */
};

/* A stream comes in the order of these. `group` and `vanish` may be NULL. */
struct sink {
    /* Set by the reader. */
    struct kevy_bytes key;
    enum kevy_type type;

    /* The same key may begin again, which voids what came of it before. */
    void (*begin)(struct sink *sink);

    /* For each group in turn: its name, XINFO CONSUMERS, and then pages of XPENDING. */
    void (*group)(struct sink *sink, struct kevy_bytes group, const struct cli_reply *consumers);
    enum kevy_status (*pending)(struct sink *sink, struct kevy_bytes group,
                                const struct cli_reply *entries);

    enum kevy_status (*page)(struct sink *sink, const struct page *page);

    /* XINFO STREAM and XINFO GROUPS. */
    void (*history)(struct sink *sink, const struct cli_reply *stream,
                    const struct cli_reply *groups);

    /* TS.INFO, before the pages of a series and after them. `links` may be NULL. */
    void (*definition)(struct sink *sink, const struct cli_reply *info);
    void (*links)(struct sink *sink, const struct cli_reply *info);

    /* One of these follows the last beginning: the key is whole, or it has ceased to exist. */
    enum kevy_status (*end)(struct sink *sink, int64_t deadline_ms);
    void (*vanish)(struct sink *sink);

    /* If not NULL, it takes the place of all those, and gets each key as the payload of DUMP.
     * KEVY_NOT_FOUND says that it has left the key out. */
    enum kevy_status (*whole)(struct sink *sink, struct kevy_bytes payload, int64_t deadline_ms);
};
#endif
