/* The state of a router process. A turn reads requests and pushes them into the rings, takes one
 * ticket for them all, collects the replies that are in, and sends once to each connection. */
#ifndef ROUTER_ROUTER_H
#define ROUTER_ROUTER_H
#include <event2/event.h>
#include <sys/queue.h>

#include "commands/registry.h"
#include "commands/split.h"
#include "libsecurity/users.h"
#include "libshm/bell.h"
#include "libshm/order.h"
#include "protocol/request.h"
#include "server/board.h"
#include "server/gauge.h"

/* After this long without progress, a wait ends in an error. */
enum { ROUTER_PATIENCE_MS = 5000 };

TAILQ_HEAD(connection_list, connection);
TAILQ_HEAD(hold_list, hold);

/* What the router knows of one shard. */
struct link {
    struct shm_ring replies;
    struct kevy_buffer awaited; /* struct awaited, oldest first: the shard answers in order */
    size_t awaited_done;
    struct kevy_buffer untold; /* a list of requests whose replies nobody wants */
    int pid;
    uint64_t acknowledged; /* its writes up to this position are as durable as was promised */
    uint64_t pulse;
    int64_t silent_since_ms; /* zero unless it is needed and the pulse has not changed */
};

/* See access.h and user_changes.h. */
struct access {
    uint64_t version;
    struct kevy_buffer image;
    struct users users;
    bool is_open; /* a client need not log in */
    const struct connection *changer;
    struct kevy_buffer unsaved;
    struct kevy_buffer pass;
};

/* See replication/role.h. As of the start of the turn. */
struct role {
    enum kevy_sender sender; /* of its clients' requests */
    unsigned barred_flags;   /* a request with any of these does not go to the shards */
    bool is_loading;
    bool must_fence;
    uint64_t serial;
    LIST_HEAD(, downstream) replicas; /* always up to date */
};

struct router {
    unsigned index;
    unsigned shard_count;
    struct shm_hub hub;
    struct shm_process *process;
    struct kevy_board *board;
    struct kevy_router_figures *figures;
    struct kevy_tally *tally;
    struct kevy_reporter reporter;
    struct kevy_settings_copy settings;
    struct kevy_registry *registry;
    struct access access;
    uint64_t random_state;
    struct kevy_gauge gauge;
    bool are_writers_ahead;
    bool is_memory_short; /* see memory.h */

    struct role role;
    struct upstream *upstream; /* NULL in all but the first router */

    struct event_base *events;
    struct event *listeners[KEVY_MAX_LISTENERS];
    struct handshakes *handshakes; /* NULL without a TLS port */
    struct event *accept_pause;
    struct event *watch; /* a timer that runs only while something waits */
    bool is_watching;
    bool has_full_sockets;     /* or has had, since the last tick */
    uint64_t watched_traffic;  /* bytes in and out, as of the watch's last tick */
    uint64_t trimmed_traffic;  /* and as of when all connections were last found idle */
    struct endpoint *endpoint; /* NULL without a metrics port */

    /* As of the start of the turn. */
    int64_t turn_ms; /* roughly, by the steady clock */
    enum kevy_pause pause;
    uint32_t monitoring_routers;
    int64_t chores_ms; /* when those of each second were last done */

    struct connection_list connections;
    struct connection_list parked; /* their next request cannot be sent yet */
    size_t parked_count;
    struct connection_list held;    /* their next reply waits for the log */
    struct connection_list touched; /* they may have output to send, or be finished */
    struct connection_list monitors;
    struct kevy_buffer connections_by_socket;

    struct hold_list unsent_holds;
    struct hold_list sent_holds;
    TAILQ_HEAD(, blocked) blocked; /* oldest first */
    uint64_t mark_serial;

    struct subscriptions *subscriptions;
    struct tracking *tracking;
    struct command_log *command_logs; /* one for each enum kevy_excess */
    struct accounting {
        uint64_t errors_before; /* the request at hand */
        bool was_queueing;
        bool has_run_handler;
        const struct kevy_registered *last_timed; /* in this turn */
        uint64_t last_ns;
    } accounting;
    struct pushes {
        struct connection_list lingering; /* their pushes wait for company: see push.h */
        bool has_new;
        int64_t last_new_us;
        int64_t rest_until_us;
    } pushes;
    struct bundling {
        struct connection_list waiting;
        struct event *timer;
    } bundling;
    struct kevy_atlas atlas; /* see placement.h */
    uint64_t atlas_version;
    bool has_constraints; /* and more than one shard */
    struct mesh *mesh;    /* NULL if this is the only router */
    struct scripts *scripts;
    struct kevy_desk *desks; /* NULL until one is needed */

    struct shm_ring requests[SHM_MAX_SHARDS];
    struct link links[SHM_MAX_SHARDS];
    uint64_t first_position; /* replies before it are for a router that died */
    uint64_t watermarks[2];  /* by enum shm_mark */
    uint64_t down_shards;    /* requests wait for these, */
    uint64_t lost_shards;    /* and are refused for these */

    uint64_t untold_shards;
    struct kevy_buffer proposal; /* see proposals.h */
    bool is_in_turn;
    bool has_worked;
    uint32_t turn_places;

    /* Scratch for the request at hand. */
    const struct kevy_registered *last_command;
    struct kevy_parsed parsed;
    struct kevy_split split;
    struct kevy_buffer rehearsed_arguments;
    char input[64 * KEVY_KIB];
};

/* Brings the settings and the shards' state up to date, once in a turn. */
void router_begin_turn(struct router *router);

/* Takes up settings that this router has just changed. */
void router_refresh_settings(struct router *router);

/* Changes the settings, or their orders, and has every process take that up. */
void router_change_settings(struct router *router,
                            bool (*change)(struct kevy_settings *settings, void *context),
                            void *context);

/* For news that is not in a ring. */
void router_wake_shards(const struct router *router);
void router_wake_routers(const struct router *router);

/* Returns when kevyd has told it to stop and the replies under way have been sent. */
void router_run(struct router *router);

_Noreturn void router_fail(struct router *router, const char *reason);

/* Whether anything waits for news of a shard that comes in no reply. */
static inline bool router_is_waiting(const struct router *router)
{
    return !TAILQ_EMPTY(&router->parked) || !TAILQ_EMPTY(&router->held) ||
           !TAILQ_EMPTY(&router->unsent_holds);
}

static inline uint64_t router_traffic(const struct router *router)
{
    return router->figures->input_bytes + router->figures->output_bytes;
}

static inline uint64_t router_every_shard(const struct router *router)
{
    return UINT64_MAX >> (64 - router->shard_count);
}

static inline uint64_t shard_bit(unsigned shard)
{
    return (uint64_t)1 << shard;
}
#endif
