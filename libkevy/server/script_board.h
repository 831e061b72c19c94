/* What the processes share about scripts: a part of the board, and a file of memory that kevyd owns
 * and that only those map who need it. */
#ifndef KEVY_SERVER_SCRIPT_BOARD_H
#define KEVY_SERVER_SCRIPT_BOARD_H
#include <pthread.h>
#include <stdalign.h>

#include "base/limits.h"
#include "commands/library_stamp.h"
#include "protocol/reply.h"

enum kevy_script_state {
    KEVY_SCRIPT_UNSEEN, /* none runs, or it has only just begun */
    KEVY_SCRIPT_RUNS,
    KEVY_FUNCTION_RUNS,
    KEVY_SCRIPT_KILLED,
};

/* Written by its shard, the rest before `state`. A router may swap that to KEVY_SCRIPT_KILLED. */
struct kevy_running_script {
    alignas(64) _Atomic enum kevy_script_state state;
    int64_t start_ms; /* by the steady clock */
    struct kevy_library_counts counts;
    size_t command_len;
    char command[KEVY_KIB]; /* a blob for each argument, as far as they fit */
};

/* Of the store, and written under its lock. */
struct kevy_script_figures {
    uint64_t cached;
    uint64_t cached_bytes;
    uint64_t evicted;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers on their own lines */
struct kevy_script_board {
    int fd; /* kevyd's */
    pthread_mutex_t store_lock;
    struct kevy_script_figures figures;

    /* Each has a bit for each shard, and is written by any process, atomically. */
    alignas(64) _Atomic uint64_t busy_shards; /* their scripts are past busy_reply_threshold */
    alignas(64) _Atomic uint64_t askers[KEVY_MAX_ROUTERS]; /* that wait at the router's desks */

    /* Any shard's: hashes of the SHAs and the names of functions that have the flag no-writes. It
     * is only a hint, since one may push out another. */
    _Atomic uint64_t readers[4096];

    uint64_t interpreter_bytes[KEVY_MAX_SHARDS]; /* each shard's own */
    struct kevy_running_script running[KEVY_MAX_SHARDS];
};

enum kevy_desk_task {
    KEVY_DESK_RUN,
    KEVY_DESK_JUDGE,    /* answers OK if the pass allows it, or else with the command's name */
    KEVY_DESK_IDENTIFY, /* answers with the command's id */
};

/* Where one shard has one router run a command for a script. The shard raises `asked` behind its
 * question, and leaves the desk alone until the router has raised `answered` behind its answer. */
struct kevy_desk {
    _Atomic uint64_t asked;
    _Atomic uint64_t answered;
    enum kevy_desk_task task;
    unsigned db;
    bool resp3;
    bool is_partial; /* the other routers have to add to the answer */
    size_t question_len;
    size_t answer_len;
    char question[128 * KEVY_KIB]; /* blobs: other routers' answer, the pass, each argument */
    char answer[384 * KEVY_KIB];
};

#define KEVY_DESK_OVERFLOW "ERR the command or its reply is too large for a script"
#define KEVY_SCRIPTS_UNMAPPED "OOM cannot map the memory that scripts share"

/* Each maps its part of the file for good, or returns NULL. The desks are by router, then shard. */
struct kevy_desk *kevy_script_board_map_desks(const struct kevy_script_board *board,
                                              unsigned router_count, unsigned shard_count);
void *kevy_script_board_map_store(const struct kevy_script_board *board, size_t bytes);

void kevy_script_board_note_reader(struct kevy_script_board *board, struct kevy_bytes name,
                                   bool is_reader);
bool kevy_script_board_has_reader(const struct kevy_script_board *board, struct kevy_bytes name);

/* The reply of FUNCTION STATS. `running` may be NULL. */
enum kevy_status kevy_reply_function_stats(struct kevy_reply *reply,
                                           const struct kevy_running_script *running,
                                           struct kevy_library_counts counts);
#endif
