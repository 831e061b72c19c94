/* The layout of the control segment, which every process maps. Each field names its one writer;
 * when that has died, kevyd may write in its place. */
#ifndef SHM_CONTROL_H
#define SHM_CONTROL_H
#include "libshm/ring.h"

enum { SHM_MAX_ROUTERS = 16, SHM_MAX_SHARDS = 64 };

enum shm_life {
    SHM_STARTING,
    SHM_SERVING,
    SHM_FAILING, /* it died before it served, and is being tried again */
    SHM_STOPPED, /* for good */
};

enum shm_sleep { SHM_AWAKE, SHM_ASLEEP, SHM_ASLEEP_UNTIL_NEWS /* of any shard's marks, too */ };

/* The descriptors have the same numbers in every process. */
struct shm_layout {
    unsigned router_count;
    unsigned shard_count;
    uint64_t board_bytes;
    int control_fd;
    int rings_fd;
    int spill_fd;
    int mail_fd;
    int supervisor_bell;
    int router_bells[SHM_MAX_ROUTERS];
    int shard_bells[SHM_MAX_SHARDS];
    int stage_fds[SHM_MAX_SHARDS];
};

struct shm_process {
    alignas(64) _Atomic enum shm_sleep sleep; /* its own, but whoever wakes it clears it */
    alignas(64) _Atomic enum shm_life life;   /* SHM_SERVING is its own, the rest are kevyd's */
    _Atomic bool must_stop;                   /* kevyd's, like the next four */
    _Atomic int pid;
    _Atomic uint64_t restarts;
    _Atomic uint64_t recent_restarts;       /* in a row, with no long pause between any two */
    _Atomic int64_t recent_until_ms;        /* on the steady clock: when that count lapses */
    alignas(64) _Atomic uint64_t heartbeat; /* its own: changes whenever it has done anything */
    _Atomic uint64_t busy_ticks;            /* kevyd's: changes while it works at something long */
};

struct shm_router {
    struct shm_process process;

    /* The router's. See order.c. */
    alignas(64) _Atomic uint64_t floor;
    _Atomic uint64_t ticket;
    _Atomic int64_t time_ms;

    alignas(64) uint64_t next_question; /* the router's: above any that it has put to another */
};

/* Where a shard stands after a batch. */
struct shm_progress {
    uint64_t position; /* it has run every request up to here */
    uint64_t stage_offset;
    uint64_t stage_bytes;
    uint64_t synced_offset;
    struct {
        uint64_t requests;
        uint64_t replies;
    } cursors[SHM_MAX_ROUTERS];
};

/* See hold.h. All are the shard's, but that others may swap the last two. */
struct shm_hold_words {
    alignas(64) _Atomic uint64_t position; /* of the last hold that it came to */
    _Atomic uint64_t followers;
    _Atomic unsigned leader;
    _Atomic unsigned prepared_note; /* one more than its index, or zero */
    _Atomic uint64_t verdict;       /* of the last hold that it led */
    _Atomic uint64_t seat;          /* in the last that it followed */
};

struct shm_shard {
    struct shm_process process;

    /* The shard's: its log has, and has synced, every request up to these positions. */
    alignas(64) _Atomic uint64_t written;
    _Atomic uint64_t synced;
    _Atomic uint64_t rescued; /* kevyd's: what the log lacks up to here is in a synced file */

    /* kevyd's: the request that was running at the last death, and at how many in a row. */
    uint64_t suspect;
    unsigned suspect_deaths;

    /* Anyone's, only upwards. A hold counts as a shared write once this shard has entered it. */
    alignas(64) _Atomic uint64_t last_shared_write; /* the last that it shares with another */
    _Atomic uint64_t last_held_write;               /* the last hold that may write */
    _Atomic uint64_t last_refused_hold;             /* it enters no hold up to here */

    /* The shard's. A batch counts from the store that makes its progress the current one. */
    alignas(64) _Atomic unsigned current;
    _Atomic uint64_t running; /* the position of the request that it is in, or zero */
    struct shm_progress progress[2];
    struct shm_hold_words hold;

    /* Any shard's, after it has sent this one a message; this one clears it. See relay.h. */
    alignas(64) _Atomic uint64_t relay_senders;
};

static inline void shm_raise(_Atomic uint64_t *mark, uint64_t position)
{
    uint64_t seen = atomic_load_explicit(mark, memory_order_relaxed);

    while (seen < position && !atomic_compare_exchange_weak(mark, &seen, position))
        continue;
}

struct shm_link {
    struct shm_ring_cursors requests;
    struct shm_ring_cursors replies;
};

struct shm_control {
    uint64_t size;            /* of this struct, to refuse a child of another build */
    struct shm_layout layout; /* kevyd's, before any child starts */
    alignas(64) _Atomic uint64_t last_position;    /* any router's, by taking a ticket */
    alignas(64) _Atomic uint64_t era;              /* any shard's or kevyd's: see relay.h */
    alignas(64) _Atomic uint64_t last_joint_write; /* any router's, only upwards: shared or held */
    struct shm_router routers[SHM_MAX_ROUTERS];
    struct shm_shard shards[SHM_MAX_SHARDS];
    struct shm_link links[SHM_MAX_ROUTERS][SHM_MAX_SHARDS];
    struct shm_link mesh[SHM_MAX_ROUTERS][SHM_MAX_ROUTERS];         /* by asker, then answerer */
    struct shm_ring_cursors relays[SHM_MAX_SHARDS][SHM_MAX_SHARDS]; /* by sender, then reader */
    alignas(64) char board[];                                       /* the programs' own */
};
#endif
