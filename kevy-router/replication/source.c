#include "kevy-router/replication/source.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/step.h"
#include "kevy-router/replication/logs.h"
#include "kevy-router/replication/outlet.h"
#include "kevy-router/replication/pins.h"
#include "replication/full_copy.h"
#include "replication/message.h"

#define PUBLISHED_READ_BYTES (512 * KEVY_KIB) /* more than the socket holds */

enum {
    BEAT_MS = 1000,
    REVIEW_MS = 100,
    RETRY_MS = 10,
    REST_US = 500, /* between two looks at the logs, so that each finds a batch worth its cost */
};

struct source {
    const struct router *router;
    struct kevy_replication *replication;
    struct source_terms terms;
    struct kevy_settings_copy settings;
    struct kevy_braid *braid;
    struct outlet outlet;
    struct pins pins;
    struct kevy_buffer published; /* from the router; the last may be incomplete */
    bool is_placed;               /* the braid is where the replica will be */
    int64_t sent_ms;
    int64_t reviewed_ms;
    struct kevy_error error;
    enum kevy_status pulse_status;
    struct kevy_error pulse_error;
};

/* See full_copy.h. */
static pthread_mutex_t copying = PTHREAD_MUTEX_INITIALIZER;

static size_t begin_message(struct source *source)
{
    kevy_buffer_extend(&source->outlet.pending, sizeof(struct kevy_message));
    return source->outlet.pending.len;
}

static void end_message(struct source *source, size_t start, enum kevy_message_kind kind)
{
    struct kevy_buffer *pending = &source->outlet.pending;
    struct kevy_message message = { kind, pending->len - start,
                                    .newest = logs_newest(source->router) };

    if (kind == KEVY_MESSAGE_WRITES || kind == KEVY_MESSAGE_COPY_END)
        message.token = kevy_braid_token(source->braid);
    if (!pending->failed)
        memcpy(pending->data + start - sizeof message, &message, sizeof message);
    source->sent_ms = kevy_steady_ms();
}

static void add_message(struct source *source, enum kevy_message_kind kind, struct kevy_bytes body)
{
    size_t start = begin_message(source);

    kevy_buffer_append(&source->outlet.pending, body);
    end_message(source, start, kind);
}

static bool is_ready(const struct source *source, short events, int timeout_ms)
{
    return poll(&(struct pollfd){ .fd = source->outlet.fd, .events = events }, 1, timeout_ms) > 0;
}

static enum kevy_status review(struct source *source)
{
    uint64_t ends[KEVY_MAX_SHARDS];

    source->reviewed_ms = kevy_steady_ms();
    kevy_board_refresh(source->router->board, &source->settings);
    if (is_ready(source, POLLRDHUP, 0))
        return kevy_error_set(&source->error, KEVY_ABORTED, "the connection was closed");
    if (source->reviewed_ms - source->sent_ms >= BEAT_MS && outlet_is_empty(&source->outlet))
        add_message(source, KEVY_MESSAGE_BEAT, KEVY_BYTES(""));
    KEVY_TRY(outlet_push(&source->outlet, &source->error));
    if (!source->is_placed)
        return KEVY_OK;
    logs_read_ends(source->router, ends);
    return pins_review(&source->pins, source->braid, ends, !outlet_is_empty(&source->outlet),
                       &source->settings.values);
}

/* Between two messages, and at least a few times a second. */
static enum kevy_status tend(struct source *source)
{
    if (source->replication->era != source->terms.era)
        return kevy_error_set(&source->error, KEVY_INVALID,
                              "the server has changed its role, or lost its own primary");
    return kevy_steady_ms() - source->reviewed_ms >= REVIEW_MS ? review(source) : KEVY_OK;
}

static bool beat(void *context)
{
    struct source *source = context;

    source->pulse_status = tend(source);
    if (source->pulse_status != KEVY_OK)
        source->pulse_error = source->error;
    return source->pulse_status == KEVY_OK;
}

static enum kevy_status drain(struct source *source)
{
    for (;;) {
        KEVY_TRY(tend(source));
        KEVY_TRY(outlet_push(&source->outlet, &source->error));
        if (outlet_is_empty(&source->outlet))
            return KEVY_OK;
        is_ready(source, POLLOUT, REVIEW_MS);
    }
}

/* A replica sees a write no sooner than a client could be told of it. */
static enum shm_mark mark_of(const struct source *source)
{
    return source->settings.values.appendfsync == KEVY_SYNC_ALWAYS ? SHM_SYNCED : SHM_WRITTEN;
}

static enum kevy_status await_position(struct source *source, uint64_t position)
{
    KEVY_TRY(logs_await(source->router, position, mark_of(source), source->braid->pulse,
                        &source->error));
    return logs_extend(source->router, source->braid);
}

/* No view of a snapshot waits for the replica. */
static enum kevy_status take_copied(void *context, struct kevy_bytes effects)
{
    struct source *source = context;

    add_message(source, KEVY_MESSAGE_COPY, effects);
    kevy_step("replication.copied");
    KEVY_TRY(outlet_make_room(&source->outlet, source->router->board->directory.path.text,
                              &source->error));
    return tend(source);
}

static enum kevy_status make_copy(struct source *source, struct kevy_full_copy *copy)
{
    uint64_t position = kevy_max(kevy_full_copy_first_position(copy), logs_newest(source->router));

    KEVY_TRY(await_position(source, position));
    KEVY_TRY(kevy_full_copy_make(copy, position, (struct kevy_copy_sink){ take_copied, source }));
    add_message(source, KEVY_MESSAGE_COPY_END, KEVY_BYTES(""));
    return KEVY_OK;
}

static enum kevy_status send_copy(struct source *source)
{
    struct kevy_full_copy *copy;

    while (pthread_mutex_trylock(&copying) != 0) {
        KEVY_TRY(tend(source));
        usleep(RETRY_MS * 1000);
    }
    enum kevy_status status = kevy_full_copy_open(source->braid, &copy);

    if (status == KEVY_OK)
        status = make_copy(source, copy);
    kevy_full_copy_close(copy);
    pthread_mutex_unlock(&copying);
    return status;
}

static void announce(const struct source *source, enum kevy_level level, const char *news)
{
    kevy_report(&source->router->reporter, level, "replica %s:%" PRId64 ": %s",
                source->terms.address.host, source->terms.address.port, news);
}

/* Until a shard has passed a new position, its figures may be those of no process. */
static enum kevy_status find_place(struct source *source)
{
    uint64_t ends[KEVY_MAX_SHARDS];
    uint64_t position = source->router->hub.control->last_position;

    KEVY_TRY(await_position(source, position));
    logs_read_ends(source->router, ends);
    KEVY_TRY(pins_take_all(&source->pins, source->braid, ends));
    return kevy_braid_resume(source->braid, source->terms.token,
                             kevy_min(position, logs_newest(source->router)),
                             (uint64_t)source->settings.values.repl_backlog_bytes);
}

static enum kevy_status begin(struct source *source)
{
    enum kevy_status status = find_place(source);

    if (status == KEVY_OK) {
        source->replication->resumed_syncs++;
        announce(source, KEVY_INFO, "goes on from the log");
        add_message(source, KEVY_MESSAGE_WRITES, KEVY_BYTES(""));
    }
    if (status != KEVY_NOT_FOUND)
        return status;
    source->replication->full_syncs++;
    source->replication->refused_resumes += source->terms.token.position != 0;
    announce(source, KEVY_INFO, "gets a full sync, since the log cannot take up its state");
    return send_copy(source);
}

static enum kevy_status add_batch(struct source *source, uint64_t final)
{
    size_t start = begin_message(source);
    enum kevy_status status = kevy_braid_take(source->braid, final, &source->outlet.pending);

    if (status == KEVY_OK)
        end_message(source, start, KEVY_MESSAGE_WRITES);
    else
        source->outlet.pending.len = start - sizeof(struct kevy_message);
    return status;
}

/* A checkpoint moves the offset without an effect. */
static enum kevy_status send_writes(struct source *source, uint64_t newest, uint64_t final)
{
    KEVY_TRY(logs_extend(source->router, source->braid));
    while (kevy_braid_has_more(source->braid, final)) {
        KEVY_TRY(add_batch(source, final));
        if (source->outlet.pending.len >= KEVY_MESSAGE_BYTES)
            KEVY_TRY(drain(source));
    }
    if (source->braid->position < newest && newest <= final) {
        source->braid->position = newest;
        add_message(source, KEVY_MESSAGE_WRITES, KEVY_BYTES(""));
    }
    return drain(source);
}

/* Gives the length of the whole ones at the front, and waits until the writes before them are
 * final. Those have their positions, since the router sends only after its turn. */
static enum kevy_status collect_published(struct source *source, size_t *len_out)
{
    struct kevy_buffer *published = &source->published;
    char *room = kevy_buffer_reserve(published, PUBLISHED_READ_BYTES);

    if (room == NULL)
        return kevy_error_no_memory(&source->error);
    ssize_t got = read(source->outlet.fd, room, PUBLISHED_READ_BYTES);

    *len_out = 0;
    if (got <= 0)
        return KEVY_OK;
    published->len += (size_t)got;
    struct kevy_reader rest = kevy_reader_of(kevy_buffer_bytes(published));

    while (kevy_publication_read(&rest, &(struct kevy_publication){ 0 }))
        *len_out = (size_t)(rest.at - published->data);
    if (*len_out > 0)
        return await_position(source, source->router->hub.control->last_position);
    add_message(source, KEVY_MESSAGE_BEAT, KEVY_BYTES("")); /* has the router send the rest */
    return KEVY_OK;
}

static enum kevy_status send_published(struct source *source, size_t len)
{
    struct kevy_buffer *published = &source->published;

    if (len == 0)
        return KEVY_OK;
    add_message(source, KEVY_MESSAGE_PUBLISHED, (struct kevy_bytes){ published->data, len });
    kevy_buffer_drop(published, len);
    if (published->len == 0 && published->capacity > 4 * PUBLISHED_READ_BYTES)
        kevy_buffer_free(published);
    return drain(source);
}

static void rest_unless_awaited(const struct source *source)
{
    for (unsigned router = 0; router < source->router->hub.layout.router_count; router++) {
        if (source->replication->waiters[router] > 0)
            return;
    }
    usleep(REST_US);
}

static enum kevy_status stream(struct source *source)
{
    for (;;) {
        uint32_t listened = kevy_news_listen(source->replication);
        size_t published_len;

        KEVY_TRY(collect_published(source, &published_len));
        uint64_t newest = logs_newest(source->router);
        uint64_t final = logs_final(source->router, mark_of(source));
        uint64_t before = source->braid->position;

        if (newest > final)
            logs_close_block(source->router, newest);
        KEVY_TRY(send_writes(source, newest, final));
        KEVY_TRY(send_published(source, published_len));
        if (source->braid->position != before || newest <= final)
            rest_unless_awaited(source);
        kevy_news_sleep(source->replication, listened, newest > final ? RETRY_MS : REVIEW_MS);
    }
}

static enum kevy_status serve(struct source *source)
{
    struct kevy_lineage lineage = logs_lineage(source->router);

    kevy_board_refresh(source->router->board, &source->settings);
    source->braid = kevy_braid_new(&source->router->board->directory, &lineage,
                                   (struct kevy_pulse){ beat, source }, &source->error);
    if (source->braid == NULL)
        return kevy_error_no_memory(&source->error);
    KEVY_TRY(begin(source));
    source->is_placed = true;
    KEVY_TRY(review(source));
    enum kevy_status status = stream(source);

    if (status != KEVY_NOT_FOUND)
        return status;
    return kevy_error_set(&source->error, status,
                          "the log that the replica needs is gone: it stayed behind "
                          "repl_backlog_size for more writes than repl_lag_limit allows");
}

/* What a pulse has found reaches here as KEVY_ABORTED. */
static void take_leave(struct source *source, enum kevy_status status)
{
    if (source->pulse_status != KEVY_OK) {
        status = source->pulse_status;
        source->error = source->pulse_error;
    }
    if (status == KEVY_ABORTED)
        return;
    announce(source, status == KEVY_INVALID ? KEVY_INFO : KEVY_WARNING, source->error.message);
    add_message(source, KEVY_MESSAGE_FAILURE, kevy_bytes_of(source->error.message));
    outlet_push(&source->outlet, &source->error);
}

static void *run(void *argument)
{
    struct source *source = argument;

    pthread_setname_np(pthread_self(), "to replica");
    take_leave(source, serve(source));
    pins_drop_all(&source->pins);
    kevy_braid_free(source->braid);
    kevy_buffer_free(&source->published);
    outlet_free(&source->outlet);
    close(source->outlet.fd);
    free(source);
    return NULL;
}

int source_start(const struct router *router, const struct source_terms *terms)
{
    struct source *source = calloc(1, sizeof *source);
    pthread_t thread;
    int fds[2];

    if (source == NULL ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds) != 0) {
        free(source);
        return -1;
    }
    source->router = router;
    source->replication = &router->board->replication;
    source->terms = *terms;
    source->outlet.fd = fds[1];
    if (pthread_create(&thread, NULL, run, source) == 0) {
        pthread_detach(thread);
        return fds[0];
    }
    close(fds[0]);
    close(fds[1]);
    free(source);
    return -1;
}
