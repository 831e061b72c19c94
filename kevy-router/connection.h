/* A client's connection: its socket, buffers and state. */
#ifndef ROUTER_CONNECTION_H
#define ROUTER_CONNECTION_H
#include "kevy-router/queue.h"
#include "keyspace/asker.h"

/* What a connection's next request waits for. While it waits, nothing more is read. */
enum wait {
    WAIT_NONE,
    WAIT_SHARDS,   /* `needed_shards` to be up and have room */
    WAIT_REPLIES,  /* the requests before it to be answered */
    WAIT_READER,   /* the client to read its replies */
    WAIT_MEMORY,   /* a checkpoint to let values go cold */
    WAIT_MESH,     /* the other routers to catch up */
    WAIT_HOLD,     /* its hold to be answered */
    WAIT_EXEC,     /* the shards' part of its transaction to be answered */
    WAIT_TRY,      /* a try of its blocking command, or a rehearsal. It is on no list */
    WAIT_BLOCKED,  /* a call to try again. It is on no list either, and is still read from */
    WAIT_RETRY,    /* like WAIT_SHARDS, for that try */
    WAIT_TURN,     /* nothing but the next turn */
    WAIT_INDEXES,  /* a small global index to be built */
    WAIT_SAVE,     /* `needed_save` to be done */
    WAIT_PAUSE,    /* the pause to be less than `stopping_pause` */
    WAIT_REPLICAS, /* the end of its `vigil` */
};

/* Of CLIENT REPLY. */
enum reply_mode { REPLY_ON, REPLY_OFF, REPLY_SKIP_ASKED, REPLY_SKIP };

/* See transaction.h. */
struct transaction {
    bool is_open;
    bool is_spoiled;
    bool resp3; /* this and `db`, as the queued commands will have left them */
    unsigned db;
    uint64_t users_version; /* by which its first command was checked */

    struct kevy_buffer requests; /* for the shards */
    size_t request_count;
    unsigned flags;
    unsigned leader;
    uint64_t shards;
    struct kevy_buffer reply;

    struct kevy_buffer own_requests;
    size_t own_count;
    struct kevy_buffer shown; /* see monitoring/monitor.h */
};

struct watches {
    uint64_t id;
    uint64_t shards;
    struct kevy_buffer keys; /* as ".exec" takes them */
};

/* See rehearsal.h. The bytes count from the start of the input that is left. */
struct rehearsal {
    size_t asked_bytes;
    size_t cleared_bytes;
    int64_t waiting_since_us; /* for the disk; zero if it is not */
    struct event *timer;      /* may be NULL */
};

struct connection {
    struct router *router;
    int fd;                  /* -1 once closed; the struct stays until no shard owes it a reply */
    struct tls_session *tls; /* NULL on a plain socket */
    struct kevy_buffer input;
    size_t input_done;
    struct kevy_parse_progress progress;
    struct kevy_buffer output;
    size_t output_sent;
    struct queue queue;
    size_t awaited_count;
    struct hold *hold; /* NULL unless it has requests in one */
    size_t hold_member_count;

    unsigned db;
    bool resp3;
    bool is_no_touch;
    const struct user *user; /* it moves when the users change: see access.h */
    bool is_restricted;      /* there is something that its user may not do */
    bool is_authenticated;
    bool is_upstream;  /* it carries the writes of this replica's primary */
    bool is_finishing; /* it takes no more requests, and closes once it has its replies */
    bool has_declared; /* and may not have had the reply */
    bool is_touched;
    bool is_reading;
    bool is_writing;

    enum wait wait;
    uint64_t needed_shards;
    uint64_t needed_save;
    enum kevy_pause stopping_pause;
    bool stops_after_save;
    int64_t last_sent_ms;       /* kept only while the socket is full */
    int64_t past_soft_limit_ms; /* since when, or zero: see output_limits.h */

    struct transaction transaction;
    struct watches watches;
    struct rehearsal rehearsal;
    struct blocked *blocked; /* may be NULL */

    struct kevy_asker asker; /* for its requests: zeroed unless it has a tracker */
    struct tracker *tracker; /* NULL unless it keeps a cache */
    enum reply_mode reply_mode;
    bool is_monitor;

    struct downstream *downstream; /* NULL unless it is a replica's, or about to be */
    struct vigil *vigil;           /* NULL unless it is in a WAIT */
    struct subscriber *subscriber; /* NULL without subscriptions */
    struct {
        unsigned deferrals;
        bool is_lingering;
        struct kevy_buffer deferred;
        TAILQ_ENTRY(connection) lingering_link;
    } push;
    struct {
        enum { BUNDLE_NONE, BUNDLE_WAITING, BUNDLE_OVERDUE } state;
        uint64_t input_bytes;  /* when the wait began */
        uint64_t output_bytes; /* once what has had to wait is sent */
        TAILQ_ENTRY(connection) link;
    } bundle; /* see bundling.h */

    TAILQ_ENTRY(connection) link;
    TAILQ_ENTRY(connection) parked_link;
    TAILQ_ENTRY(connection) held_link;
    TAILQ_ENTRY(connection) touched_link;
    TAILQ_ENTRY(connection) monitor_link;
    struct event *readable;
    struct event *writable;

    uint64_t id;
    int64_t opened_ms;
    uint64_t asker_id; /* names it to the shards: see marks.h */
    int64_t active_ms;
    const struct kevy_registered *last_command; /* may be NULL */
    bool writes_capitals;                       /* in the names of commands */
    bool is_no_evict;
    bool is_readonly; /* which means something only in a cluster */
    bool takes_redirects;
    uint64_t input_bytes;
    uint64_t output_bytes;
    uint64_t command_count;
    char *address; /* these two are NULL until they are first needed */
    char *own_address;
    char *name; /* these three may be NULL */
    char *library_name;
    char *library_version;
};

/* Takes over the socket and its session. NULL without memory. */
struct connection *connection_open(struct router *router, int fd, struct tls_session *tls);

/* Lets it write on a replica, whatever the users may do. */
void connection_make_upstream(struct connection *connection);

static inline enum kevy_sender connection_sender(const struct connection *connection)
{
    return connection->is_upstream ? KEVY_FROM_UPSTREAM : connection->router->role.sender;
}

static inline unsigned connection_barred_flags(const struct connection *connection)
{
    return connection->is_upstream ? 0 : connection->router->role.barred_flags;
}

static inline struct kevy_bytes connection_user_name(const struct connection *connection)
{
    return connection->user->name;
}

/* That of its client. */
const char *connection_address(struct connection *connection);

/* That of the server's end. */
const char *connection_own_address(struct connection *connection);

/* Ends its subscriptions, its tracking and its being a monitor. */
void connection_end_pushes(struct connection *connection);

/* Takes no more requests from it, and closes it once it has its replies. */
void connection_finish(struct connection *connection);

/* Closes the socket now, whatever is unsent. The rest goes in a later connections_flush(). */
void connection_close(struct connection *connection);

/* Closes it, and says why. */
void connection_cut_off(struct connection *connection, const char *reason);

/* Sets what it waits for. WAIT_NONE has it read again. */
void connection_park(struct connection *connection, enum wait wait);

/* Ends a wait from outside parked_go_on(). */
void connection_resume(struct connection *connection);

static inline void connection_touch(struct connection *connection)
{
    if (connection->is_touched)
        return;
    connection->is_touched = true;
    TAILQ_INSERT_TAIL(&connection->router->touched, connection, touched_link);
}

/* A reply that it awaited has come, or never will. Returns the connection if it still wants it. */
static inline struct connection *connection_settle(struct connection *connection)
{
    if (connection == NULL)
        return NULL;
    connection->awaited_count--;
    connection_touch(connection);
    return connection->fd >= 0 ? connection : NULL;
}

/* In RESP2 a reply could be taken for a message, so a subscriber may do little else. */
static inline bool connection_only_listens(const struct connection *connection)
{
    return connection->subscriber != NULL && !connection->resp3;
}

static inline size_t connection_unsent_bytes(const struct connection *connection)
{
    return connection->output.len - connection->output_sent + connection->queue.stash.len;
}

static inline bool connection_is_stranger(const struct connection *connection)
{
    return !connection->is_authenticated && !connection->router->access.is_open;
}

static inline bool connection_is_over_limit(const struct connection *connection)
{
    size_t unsent_bytes = connection_unsent_bytes(connection);

    return unsent_bytes > (size_t)connection->router->settings.values.client_output_limit_bytes ||
           (connection_is_stranger(connection) && unsent_bytes > KEVY_MAX_STRANGER_OUTPUT_BYTES);
}

enum { CONNECTION_RUN_MAX = 64 };

/* Adds replies to the output, but copies only what the socket does not take at once. */
void connection_send_run(struct connection *connection, const struct kevy_bytes *replies,
                         size_t count);

/* Sends each touched connection its output, and frees those that are done. */
void connections_flush(struct router *router);

/* Between requests: frees the empty buffers of those that are idle. */
void connections_trim(struct router *router);

void connections_finish_all(struct router *router);
#endif
