/* The board's part on replication. Times are by the steady clock. */
#ifndef KEVY_SERVER_REPLICATION_H
#define KEVY_SERVER_REPLICATION_H
#include <stdalign.h>
#include <stdatomic.h>

#include "base/limits.h"
#include "replication/lineage.h"

/* Measures how far one offset is behind another that moves: since when it has been short of a goal,
 * which is set anew whenever it is reached. */
struct kevy_chase {
    _Atomic uint64_t offset;
    _Atomic uint64_t goal;
    _Atomic int64_t since_ms;
};

enum kevy_berth_state {
    KEVY_BERTH_FREE,
    KEVY_BERTH_TAKEN, /* and not yet filled in */
    KEVY_BERTH_SYNCING,
    KEVY_BERTH_ONLINE,
    KEVY_BERTH_SUPERSEDED, /* by any router: its replica has connected again */
};

/* One of this server's replicas. Written by the router that has its connection. */
struct kevy_berth {
    _Atomic enum kevy_berth_state state;
    _Atomic unsigned router;
    uint64_t replica_id;
    struct kevy_endpoint address;
    struct kevy_chase chase;
    _Atomic uint64_t synced_end; /* one more than the offset on its disk, or zero */
    _Atomic int64_t heard_ms;
};

enum kevy_link_state { KEVY_LINK_DOWN, KEVY_LINK_CONNECTING, KEVY_LINK_SYNCING, KEVY_LINK_UP };

/* The link to this server's primary. Written by the first router. */
struct kevy_link_figures {
    _Atomic enum kevy_link_state state;
    _Atomic uint64_t role_serial; /* of the settings that it was made for */
    _Atomic uint64_t epoch;
    struct kevy_chase chase;
    _Atomic uint64_t primary_offset;
    _Atomic uint64_t copied_bytes;
    _Atomic int64_t heard_ms;
    _Atomic int64_t down_since_ms; /* zero if it has never been up */
    struct kevy_error failure;     /* of the last attempt; empty while it is up */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers on their own lines */
struct kevy_replication {
    /* Every turn reads these, and they seldom change. */
    alignas(64) _Atomic uint64_t partial_shards; /* each shard's bit: it is not KEVY_WHOLE */
    _Atomic bool is_loading;                     /* the link's: that may be about to be so */
    _Atomic bool has_gap;      /* the link's: commands of a Redis have run after one that failed */
    _Atomic bool is_link_open; /* the first router's: it may still write */

    /* Anyone's. */
    alignas(64) _Atomic uint32_t news; /* see below */
    _Atomic uint64_t era;              /* raising it ends the streams to all replicas */
    _Atomic uint64_t full_syncs;
    _Atomic uint64_t resumed_syncs;
    _Atomic uint64_t refused_resumes;

    /* Each router's: the last version of the settings since which its clients write nothing, and
     * how many of them are in a WAIT. */
    alignas(64) _Atomic uint64_t fenced_versions[KEVY_MAX_ROUTERS];
    _Atomic unsigned waiters[KEVY_MAX_ROUTERS];

    struct kevy_lineage lineage; /* changed only within kevy_board_change() */
    struct kevy_link_figures link;
    struct kevy_berth berths[KEVY_MAX_REPLICAS];
};

/* How threads wait for the shards' marks to move: listen, look at the marks, and then sleep with
 * what listening gave. A shard that has moved one puts a full fence before it tells. */
uint32_t kevy_news_listen(struct kevy_replication *replication);
void kevy_news_sleep(struct kevy_replication *replication, uint32_t listened, int timeout_ms);
void kevy_news_wake_all(struct kevy_replication *replication);

static inline void kevy_news_tell(struct kevy_replication *replication)
{
    if ((atomic_load_explicit(&replication->news, memory_order_relaxed) & 1) != 0)
        kevy_news_wake_all(replication);
}

void kevy_chase_note(struct kevy_chase *chase, uint64_t offset, uint64_t newest);
int64_t kevy_chase_behind_ms(const struct kevy_chase *chase, uint64_t newest);
#endif
