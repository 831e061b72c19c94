/* The state of a shard process. */
#ifndef SHARDD_SHARD_H
#define SHARDD_SHARD_H
#include "base/clock.h"
#include "engine/engine.h"
#include "kevy-shardd/memory.h"
#include "kevy-shardd/meter.h"
#include "kevy-shardd/relay.h"
#include "libshm/bell.h"
#include "libshm/mail.h"
#include "libshm/order.h"
#include "scripts/scripts.h"
#include "server/board.h"

/* The keyspace notifications that one router has yet to be sent. */
struct backlog {
    struct kevy_event_list events;
    size_t sent_bytes;
    uint64_t ring_cursor; /* behind the last notice with any */
    bool has_lost_trail;
};

struct shard {
    unsigned index;
    struct shm_hub hub;
    struct shm_shard *shared;
    struct kevy_board *board;
    struct kevy_shard_figures *figures;
    struct kevy_reporter reporter;
    struct kevy_settings_copy settings;
    struct kevy_registry *registry;

    struct kevy_engine *engine;
    struct memory memory;
    struct meter meter;
    struct kevy_shard_counts count_offsets; /* what the figures have beyond the engine's counts */
    bool is_paused;
    struct kevy_stage stage;
    struct shm_stage stage_memory;
    struct shm_ring requests[SHM_MAX_ROUTERS];
    struct shm_ring replies[SHM_MAX_ROUTERS];
    struct kevy_buffer arguments;
    struct kevy_buffer called[SHM_MAX_ROUTERS]; /* see notices.h */
    struct kevy_buffer proposals[SHM_MAX_ROUTERS];
    struct backlog backlogs[SHM_MAX_ROUTERS];
    struct relay relay;

    struct kevy_scripts *scripts;
    struct kevy_script_host script_host;
    struct kevy_desk *desks; /* NULL until one is needed */

    /* For holds. */
    struct shm_mail mail;
    struct shm_patience hold_patience;
    struct kevy_buffer errands;
    struct kevy_buffer answers;
    uint64_t given_up_pulses[SHM_MAX_SHARDS];

    uint64_t position;      /* every request up to here has run */
    int64_t clock_ms;       /* no request still to run has an earlier time */
    uint64_t skip_position; /* of a request that has killed this shard twice, or zero */
    uint64_t unread_end;    /* the last position in the files of saved requests, or zero */
    int64_t tidied_ms;
    _Atomic bool has_news; /* from the engine's threads */
};

/* Leaves the shared memory as of the last commit, for the next process. */
_Noreturn void shard_fail(struct shard *shard, enum kevy_status status, const char *reason);

/* Ends the process unless the engine's `status` is KEVY_OK. */
static inline void shard_check(struct shard *shard, enum kevy_status status)
{
    if (status != KEVY_OK)
        shard_fail(shard, status, kevy_engine_failure(shard->engine, status));
}

/* Around work that LATENCY knows. The clock is read only if that is on. */
static inline int64_t shard_begin_spike(const struct shard *shard)
{
    return shard->settings.values.spike_threshold_ms > 0 ? kevy_steady_ns() : 0;
}

static inline void shard_end_spike(struct shard *shard, enum kevy_spike_kind kind, int64_t start_ns)
{
    if (start_ns != 0)
        kevy_board_note_spike(shard->board, &shard->settings.values, kind,
                              kevy_steady_ns() - start_ns);
}

/* Puts its copy of the settings into effect. */
void shard_configure(struct shard *shard);

/* Shows the engine's counts, on top of those of the processes before. */
void shard_publish_counts(struct shard *shard);

/* Runs one request, or refuses it if it is the one to skip. */
void shard_run(struct shard *shard, const struct kevy_request *request, struct kevy_buffer *out);

/* Room for `count` arguments, until the next call. */
struct kevy_argument_room shard_argument_room(struct shard *shard, size_t count);
#endif
