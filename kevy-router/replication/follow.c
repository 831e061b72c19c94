/* The course of an attempt: what state the data is in, and whom it then follows. */
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/step.h"
#include "kevy-router/replication/logs.h"
#include "kevy-router/replication/role.h"
#include "kevy-router/replication/uplink.h"
#include "libsecurity/transport.h"

enum { FENCE_POLL_US = 1000 };

static bool beat(void *context)
{
    struct uplink *uplink = context;

    return courier_exchange(&uplink->courier, &uplink->error) == KEVY_OK;
}

static bool are_routers_fenced(const struct uplink *uplink)
{
    const struct router *router = uplink->router;

    for (unsigned index = 0; index < router->hub.layout.router_count; index++) {
        if (router->board->replication.fenced_versions[index] < uplink->settings.version)
            return false;
    }
    return true;
}

static bool has_primary(const struct uplink *uplink)
{
    return kevy_endpoint_is_set(&uplink->settings.values.replicaof);
}

/* Afterwards the data stands still, and the board shows it as it is. Without a primary it is only
 * called during a load, which bars writes too. */
static enum kevy_status await_last_write(struct uplink *uplink)
{
    const struct router *router = uplink->router;
    struct kevy_pulse pulse = { beat, uplink };

    while (has_primary(uplink) && !are_routers_fenced(uplink)) {
        router_wake_routers(router);
        usleep(FENCE_POLL_US);
        KEVY_TRY(kevy_pulse_beat(pulse, &uplink->error));
    }
    return logs_await(router, router->hub.control->last_position, SHM_WRITTEN, pulse,
                      &uplink->error);
}

/* Loads a copy of nothing. */
static enum kevy_status undo_load(struct uplink *uplink)
{
    const struct kevy_token none = { 0 };

    KEVY_TRY(uplink_deliver(uplink, KEVY_APPLY_BEGIN_COPY, none, KEVY_BYTES(""), NO_OFFSET));
    KEVY_TRY(uplink_deliver(uplink, KEVY_APPLY_END_COPY, none, KEVY_BYTES(""), NO_OFFSET));
    KEVY_TRY(uplink_await_answers(uplink));
    kevy_report(&uplink->router->reporter, KEVY_INFO,
                "the full sync did not finish, so the server is empty again");
    return await_last_write(uplink);
}

/* Clears up after the attempt before. */
static enum kevy_status settle_data(struct uplink *uplink)
{
    struct kevy_replication *replication = &uplink->router->board->replication;

    KEVY_TRY(await_last_write(uplink));
    if (replication->partial_shards != 0 && role_may_undo_load(uplink->router))
        KEVY_TRY(undo_load(uplink));
    replication->is_loading = false;
    return has_primary(uplink) ? KEVY_OK : KEVY_ABORTED;
}

/* A former primary's successor knows it, if that has had every write. */
static enum kevy_status find_own_token(struct uplink *uplink, const struct kevy_lineage *lineage,
                                       struct kevy_token *token_out)
{
    const struct router *router = uplink->router;
    uint64_t newest = logs_newest(router);
    struct kevy_braid *braid = kevy_braid_new(&router->board->directory, lineage,
                                              (struct kevy_pulse){ beat, uplink }, &uplink->error);

    if (braid == NULL)
        return kevy_error_no_memory(&uplink->error);
    if (logs_extend(router, braid) == KEVY_OK && kevy_braid_seek(braid, newest) == KEVY_OK)
        *token_out = kevy_braid_token(braid);
    kevy_braid_free(braid);
    return KEVY_OK;
}

static enum kevy_status find_token(struct uplink *uplink, const struct kevy_lineage *lineage,
                                   struct kevy_token *token_out)
{
    const struct kevy_board *board = uplink->router->board;
    struct kevy_bookmark bookmark = board->shards[0].engine.bookmark;

    *token_out = (struct kevy_token){ 0 };
    if (board->replication.partial_shards != 0 || uplink->redis.tenure != lineage->tenure)
        uplink->redis = (struct redis_place){ 0 };
    if (board->replication.partial_shards != 0)
        return KEVY_OK;
    if (bookmark.tenure != lineage->tenure)
        return uplink->settings.values.aof ? find_own_token(uplink, lineage, token_out) : KEVY_OK;
    *token_out = bookmark.token;
    if (bookmark.token.epoch != 0)
        uplink->figures->chase.offset = bookmark.token.position;
    return KEVY_OK;
}

static struct kevy_token_words words_for(const struct uplink *uplink, struct kevy_token token)
{
    struct kevy_token_words words = kevy_words_of_token(token);

    if (uplink->redis.id[0] == '\0')
        return words;
    memcpy(words.id, uplink->redis.id, sizeof words.id);
    snprintf(words.offset, sizeof words.offset, "%" PRId64, uplink->redis.offset + 1);
    return words;
}

static enum kevy_status follow(struct uplink *uplink)
{
    struct kevy_lineage lineage = logs_lineage(uplink->router);
    struct kevy_token token;
    struct kevy_bytes reply;

    uplink->tenure = lineage.tenure;
    KEVY_TRY(settle_data(uplink));
    KEVY_TRY(find_token(uplink, &lineage, &token));
    struct kevy_token_words words = words_for(uplink, token);

    KEVY_TRY(uplink_dial(uplink, &words, &reply));
    if (kevy_bytes_is(reply, "+" KEVY_STREAM_GREETING))
        return uplink_follow_kevy(uplink);
    return uplink_follow_redis(uplink, reply);
}

static bool is_shard_empty(const struct kevy_engine_stats *stats)
{
    uint64_t key_count = stats->system_keys;
    bool has_bookmark = stats->bookmark.tenure != 0;

    for (unsigned db = 0; db < KEVY_DATABASES; db++)
        key_count += stats->dbs[db].keys;
    return key_count == has_bookmark && stats->bookmark.wholeness == KEVY_WHOLE;
}

static bool is_empty(const struct router *router)
{
    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        if (!is_shard_empty(&router->board->shards[shard].engine))
            return false;
    }
    return true;
}

bool uplink_has_nothing_to_lose(const struct uplink *uplink)
{
    return uplink->router->board->replication.partial_shards != 0 || is_empty(uplink->router);
}

/* Under the lock that REPLICAOF takes, so that no promotion comes between the check and the load.
 * This server's own replicas must not follow it through a load, so its past is forgotten. */
static enum kevy_status claim_data(struct uplink *uplink, const struct kevy_settings *settings)
{
    struct kevy_board *board = uplink->router->board;
    struct kevy_lineage lineage = board->replication.lineage;

    if (settings->role_serial != uplink->settings.values.role_serial)
        return kevy_error_set(&uplink->error, KEVY_ABORTED, "the role has changed");
    lineage.was_empty = is_empty(uplink->router);
    lineage.epoch_count = 0;
    KEVY_TRY(kevy_lineage_begin_epoch(&lineage, uplink->router->hub.control->last_position,
                                      &uplink->error));
    if (settings->aof)
        KEVY_TRY(kevy_lineage_write(&board->directory, &lineage, &uplink->error));
    board->replication.lineage = lineage;
    board->replication.is_loading = true;
    board->replication.has_gap = false;
    board->replication.era++;
    return KEVY_OK;
}

static bool try_claim(struct kevy_settings *settings, void *context)
{
    struct uplink *uplink = context;

    uplink->status = claim_data(uplink, settings);
    return false;
}

enum kevy_status uplink_begin_load(struct uplink *uplink, enum kevy_apply_step step)
{
    kevy_step("replication.spooled");
    kevy_board_change(uplink->router->board, try_claim, uplink);
    KEVY_TRY(uplink->status);
    uplink->redis = (struct redis_place){ 0 };
    uplink->figures->chase.offset = 0;
    kevy_report(&uplink->router->reporter, KEVY_INFO,
                "loading the primary's copy, in place of the data here");
    return uplink_deliver(uplink, step, (struct kevy_token){ 0 }, KEVY_BYTES(""), NO_OFFSET);
}

/* One that goes on failing alike is reported once. */
static void show_failure(struct uplink *uplink)
{
    const struct kevy_endpoint *primary = &uplink->settings.values.replicaof;
    struct kevy_link_figures *figures = uplink->figures;

    if (uplink->was_up) {
        figures->down_since_ms = kevy_steady_ms();
        uplink->router->board->replication.era++;
    }
    if (uplink->status != KEVY_ABORTED &&
        strcmp(figures->failure.message, uplink->error.message) != 0) {
        kevy_report(&uplink->router->reporter, KEVY_WARNING, "no link to %s:%" PRId64 ": %s",
                    primary->host, primary->port, uplink->error.message);
        figures->failure = uplink->error;
    }
}

void *uplink_run(void *argument)
{
    struct uplink *uplink = argument;

    pthread_setname_np(pthread_self(), "from primary");
    uplink->status = follow(uplink);
    uplink->figures->state = KEVY_LINK_DOWN;
    show_failure(uplink);
    tls_session_free(uplink->tls);
    if (uplink->fd >= 0)
        close(uplink->fd);
    if (uplink->spool != NULL)
        fclose(uplink->spool);
    kevy_buffer_free(&uplink->input);
    uplink->is_done = true;
    close(uplink->courier.outlet.fd);
    return NULL;
}
