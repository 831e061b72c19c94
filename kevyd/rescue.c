#include "kevyd/rescue.h"

#include "commands/request.h"
#include "storage/rescue.h"

struct unread {
    struct shm_ring rings[SHM_MAX_ROUTERS];
    unsigned count;
};

static enum kevy_status open_unread(const struct shm_hub *hub, unsigned shard,
                                    struct unread *unread, struct kevy_error *error)
{
    const struct shm_progress *progress = shm_current_progress(&hub->control->shards[shard]);

    for (; unread->count < hub->layout.router_count; unread->count++) {
        struct shm_ring *ring = &unread->rings[unread->count];

        if (!shm_hub_open_reader(hub, unread->count, shard, SHM_REQUESTS, ring))
            return kevy_error_set(error, KEVY_NO_MEMORY, "cannot map a ring: %m");
        ring->cursor = progress->cursors[unread->count].requests;
        shm_ring_look(ring);
    }
    return KEVY_OK;
}

/* The request with the lowest position. */
static enum shm_status take_next(struct unread *unread, struct shm_message *next_out)
{
    struct shm_ring *source = NULL;

    for (struct shm_ring *ring = unread->rings; ring < unread->rings + unread->count; ring++) {
        struct shm_message message;
        enum shm_status status = shm_ring_peek(ring, &message);

        if (status != SHM_OK && status != SHM_AGAIN)
            return status;
        if (status == SHM_OK && (source == NULL || message.position < next_out->position)) {
            source = ring;
            *next_out = message;
        }
    }
    if (source == NULL)
        return SHM_AGAIN;
    source->cursor = next_out->end;
    return SHM_OK;
}

static void save_request(const struct kevy_registry *registry, const struct shm_message *message,
                         struct kevy_rescue *rescue)
{
    struct kevy_frame_header facts = { .position = message->position, .time_ms = message->time_ms };
    struct kevy_buffer stored = { 0 };

    if (kevy_request_store(registry, (struct kevy_bytes){ message->data, message->len }, &stored,
                           &facts.shards))
        kevy_rescue_add(rescue, facts, kevy_buffer_bytes(&stored));
    rescue->file.failed |= stored.failed;
    kevy_buffer_free(&stored);
}

static enum kevy_status save_unread(struct unread *unread, uint64_t horizon,
                                    struct kevy_rescue *rescue, struct kevy_error *error)
{
    struct kevy_registry *registry = kevy_registry_new(NULL);
    struct shm_message message;
    enum shm_status status = SHM_FAILED;

    while (registry != NULL && (status = take_next(unread, &message)) == SHM_OK &&
           message.position <= horizon)
        save_request(registry, &message, rescue);
    kevy_registry_free(registry);
    KEVY_TRY(kevy_rescue_finish(rescue, error));
    if (status != SHM_OK && status != SHM_AGAIN)
        return kevy_error_set(error, KEVY_CORRUPT, "cannot read its requests");
    return KEVY_OK;
}

static enum kevy_status begin(const struct server *server, unsigned shard,
                              const struct kevy_home *home, struct kevy_rescue *rescue,
                              struct kevy_error *error)
{
    struct shm_progress progress = *shm_current_progress(&server->hub.control->shards[shard]);
    struct kevy_stage stage = { .offset = progress.stage_offset,
                                .synced_offset = progress.synced_offset };
    struct shm_stage memory = { 0 };

    if (!shm_stage_resize(&server->hub, shard, &memory, progress.stage_bytes + 1))
        return kevy_error_set(error, KEVY_NO_MEMORY, "cannot map its stage: %m");
    stage.bytes = (struct kevy_buffer){ .data = memory.data, .len = progress.stage_bytes };
    enum kevy_status status = kevy_rescue_begin(rescue, home, &stage, error);

    shm_stage_close(&memory);
    return status;
}

static enum kevy_status save_all(const struct server *server, unsigned shard, uint64_t horizon,
                                 struct kevy_error *error)
{
    struct kevy_home home = kevy_directory_home(&server->directory, shard);
    struct kevy_rescue rescue = { 0 };
    struct unread unread = { 0 };
    enum kevy_status status = open_unread(&server->hub, shard, &unread, error);

    if (status == KEVY_OK)
        status = begin(server, shard, &home, &rescue, error);
    if (status == KEVY_OK)
        status = save_unread(&unread, horizon, &rescue, error);
    for (unsigned router = 0; router < unread.count; router++)
        shm_ring_close(&unread.rings[router]);
    return status;
}

bool rescue_shard(struct server *server, unsigned shard)
{
    uint64_t horizon = shm_order_horizon(&server->hub);
    struct kevy_error error;

    if (server->settings.values.aof && save_all(server, shard, horizon, &error) != KEVY_OK) {
        kevy_report(&server->reporter, KEVY_ERROR, "cannot save the last writes of shard %u: %s",
                    shard, error.message);
        return false;
    }
    server->hub.control->shards[shard].rescued = horizon;
    shm_hub_ring_routers(&server->hub);
    return true;
}

static bool has_unsynced_writes(const struct shm_shard *shard)
{
    return shard->written > kevy_max(shard->synced, shard->rescued);
}

void rescue_if_holding(struct server *server, unsigned shard, enum shm_mark mark)
{
    const struct shm_shard *shared = &server->hub.control->shards[shard];

    if (shm_shard_holds_at(shared, mark) != UINT64_MAX ||
        (mark == SHM_SYNCED && has_unsynced_writes(shared)))
        rescue_shard(server, shard);
}
