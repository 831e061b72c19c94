/* What the server's processes share besides their rings: settings, facts and figures. It lives in
 * memory that kevyd owns, so it outlasts any child. Each field names its one writer. */
#ifndef KEVY_SERVER_BOARD_H
#define KEVY_SERVER_BOARD_H
#include <pthread.h>
#include <stdalign.h>

#include "base/ties.h"
#include "config/settings.h"
#include "engine/stats.h"
#include "indexes/global/atlas.h"
#include "server/denials.h"
#include "server/replication.h"
#include "server/script_board.h"
#include "server/spikes.h"
#include "server/tally.h"
#include "server/user_board.h"
#include "storage/directory.h"

enum { KEVY_RUN_ID_LEN = 40, KEVY_MAX_SEATS = 1 << 20 };

/* How a child ends, besides with success or by a signal. */
enum { KEVY_EXIT_FAILURE = 1, KEVY_EXIT_DAMAGED = 3 /* another start would fail alike */ };

enum kevy_topic_kind { KEVY_CHANNEL, KEVY_PATTERN, KEVY_SHARD_CHANNEL, KEVY_TOPIC_KINDS };

/* Written by its router, and zeroed by kevyd when that dies. */
struct kevy_pubsub_figures {
    alignas(64) _Atomic uint64_t subscriptions; /* of all kinds; raised before one is confirmed */
    _Atomic uint64_t replicas;                  /* which get every message */
    uint64_t subscribers;
    uint64_t topics[KEVY_TOPIC_KINDS];
};

/* Written by its process. See budget.h. A router has only the first three. */
struct kevy_memory_figures {
    alignas(64) uint64_t resident_bytes; /* all of it, as the kernel counts */
    uint64_t held_bytes;
    uint64_t kept_bytes;
    uint64_t keys;
    uint64_t expiring_keys;
    uint64_t edges_keys;
    uint64_t victim_rank;
    int64_t ranked_ms; /* by the steady clock */
    bool is_behind;    /* with a checkpoint that the cold tier needs */
};

/* Written by its router, and zeroed by kevyd when that dies. */
struct kevy_tracking_figures {
    uint64_t clients;
    uint64_t keys;
    uint64_t items;
    uint64_t prefixes;
};

/* Written by its router. */
struct kevy_router_figures {
    alignas(64) _Atomic uint64_t clients;
    uint64_t blocked_clients;
    uint64_t timed_clients; /* of those, the ones with a timeout */
    uint64_t watching_clients;
    struct kevy_tracking_figures tracking;

    /* These are zeroed with its tally. */
    uint64_t connections;
    uint64_t rejected_connections;
    uint64_t cut_off_connections;
    uint64_t commands;
    uint64_t input_bytes;
    uint64_t output_bytes;
    uint64_t reads;
    uint64_t writes;
    struct kevy_pubsub_figures pubsub;
    struct kevy_memory_figures memory;
};

/* An engine's counts start again with its process. These go on, and are zeroed with the tally. */
struct kevy_shard_counts {
    uint64_t expired_keys;
    uint64_t expired_fields;
    uint64_t evicted_keys;
    uint64_t hits;
    uint64_t misses;
    uint64_t freed_objects;
};

/* Written by kevyd, from the routers' figures: how many there were lately, in a second. */
struct kevy_rates {
    uint64_t commands;
    uint64_t input_bytes;
    uint64_t output_bytes;
};

/* Written by its shard. A reader takes them as they are, even in the middle of an update. */
struct kevy_shard_figures {
    struct kevy_memory_figures memory;
    struct kevy_engine_stats engine;
    struct kevy_shard_counts counts;
    struct kevy_error stop_reason;
    uint64_t dropped_events;
    uint64_t dropped_log_bytes; /* by recovery; kevyd's */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers on their own lines */
struct kevy_board {
    /* Written by kevyd before any child starts. */
    struct kevy_directory directory; /* only the seed and the count, if there are no files */
    uint64_t recovered_position;
    char run_id[KEVY_RUN_ID_LEN + 1];
    int64_t start_time_ms;
    int supervisor_pid;
    int report_fd;
    bool reports_to_journal;
    int listener_fds[KEVY_MAX_LISTENERS];
    unsigned listener_count;
    int metrics_fds[KEVY_MAX_LISTENERS];
    unsigned metrics_count;
    bool is_under_systemd;

    /* Written by any process, atomically. */
    alignas(64) _Atomic uint64_t failing_logs; /* a bit for each shard */
    _Atomic uint64_t saves_wanted;
    _Atomic uint64_t rewrites_wanted;
    _Atomic bool shutdown_wanted;
    _Atomic bool cannot_start;            /* and whoever found that has said why */
    _Atomic bool has_cold_values;         /* or has had */
    _Atomic bool starts_with_constraints; /* a router must know before there is an atlas */
    _Atomic uint64_t settings_version;
    _Atomic uint32_t tracking_routers;   /* a bit for each that has clients with caches */
    _Atomic uint32_t monitoring_routers; /* and for each that has monitors */
    alignas(64) _Atomic uint64_t last_client_id;
    _Atomic uint64_t peak_used_bytes;
    struct {
        _Atomic uint64_t next_id;
        _Atomic uint64_t first_id; /* since the last reset */
    } command_logs[KEVY_EXCESS_KINDS];
    struct kevy_spikes spikes[KEVY_SPIKE_KINDS];
    struct kevy_rates rates;
    alignas(64) struct kevy_ties ties;

    /* The version picks the current copy, so a writer that dies leaves it whole. */
    pthread_mutex_t settings_lock;
    struct kevy_settings settings[2];
    bool changed_settings[KEVY_MAX_SETTINGS]; /* since the start, by their index in the table */

    struct kevy_user_board users;
    struct kevy_denials denials;
    struct kevy_replication replication;

    struct kevy_router_figures routers[KEVY_MAX_ROUTERS];
    struct kevy_shard_figures shards[KEVY_MAX_SHARDS];
    struct kevy_tally router_tallies[KEVY_MAX_ROUTERS];
    struct kevy_tally shard_tallies[KEVY_MAX_SHARDS];

    /* Each router's: the id of the client on each of its sockets, or zero. Those from `count` on
     * have never been written, and take no memory. kevyd zeroes `count` when the router dies. */
    struct kevy_seats {
        _Atomic size_t count;
        _Atomic uint64_t ids[KEVY_MAX_SEATS];
    } seats[KEVY_MAX_ROUTERS];

    struct kevy_script_board scripts;

    /* Each shard's: until when, by the steady clock, reads should wait for its global indexes. */
    alignas(64) _Atomic int64_t hurried_until_ms[KEVY_MAX_SHARDS];

    /* The first shard's. As with the settings; only what has been written takes memory. */
    _Atomic uint64_t atlas_version;
    size_t atlas_lens[2];
    char atlases[2][KEVY_ATLAS_BYTES_MAX];
};

/* A process's own copy of the settings. Zeroed at first. */
struct kevy_settings_copy {
    struct kevy_settings values;
    uint64_t version;
};

/* For kevyd, on a zeroed board. */
void kevy_board_start(struct kevy_board *board, const struct kevy_settings *settings);

/* Brings the copy up to date, and returns whether it was not. */
bool kevy_board_refresh(struct kevy_board *board, struct kevy_settings_copy *copy);

/* The same, and does what the news asks of any process: sets the reporter's level, opens its file
 * anew after a reload, and gives free memory back after a purge. */
bool kevy_board_follow(struct kevy_board *board, struct kevy_settings_copy *copy,
                       struct kevy_reporter *reporter);

/* Lets `change` work on the current settings, and makes the result current if it returns true. */
void kevy_board_change(struct kevy_board *board,
                       bool (*change)(struct kevy_settings *settings, void *context),
                       void *context);

/* Notes it for LATENCY, if it is as long as the settings ask. */
void kevy_board_note_spike(struct kevy_board *board, const struct kevy_settings *settings,
                           enum kevy_spike_kind kind, int64_t elapsed_ns);

/* Of all processes. It also raises the peak. */
uint64_t kevy_board_used_bytes(struct kevy_board *board, unsigned router_count,
                               unsigned shard_count);

static inline uint64_t kevy_memory_used_bytes(const struct kevy_memory_figures *memory)
{
    return kevy_max(memory->held_bytes, memory->kept_bytes);
}

/* Opens the file that the settings name for messages. -1, with errno set, if that fails. */
int kevy_open_log_output(const struct kevy_settings *settings);

void kevy_board_post_atlas(struct kevy_board *board, struct kevy_bytes atlas);

/* Brings a copy of that up to date, and returns whether it was not. Both start zeroed. */
bool kevy_board_fetch_atlas(const struct kevy_board *board, uint64_t *version,
                            struct kevy_buffer *copy);

/* What a child does first: takes its name, and a voice to report with, such as "shard 3". */
void kevy_board_join(struct kevy_board *board, const char *program, const char *role,
                     unsigned index, struct kevy_reporter *reporter_out);
#endif
