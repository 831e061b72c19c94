#include "kevy-shardd/commit.h"

#include "base/step.h"
#include "kevy-shardd/notices.h"

#define STAGE_BYTES (512 * KEVY_KIB)
#define BUSY_STAGE_BYTES (16 * KEVY_MIB) /* what it may keep between batches */

static bool resize_stage(struct kevy_buffer *bytes, size_t capacity)
{
    struct shard *shard =
        (struct shard *)(void *)((char *)bytes - offsetof(struct shard, stage.bytes));

    if (!shm_stage_resize(&shard->hub, shard->index, &shard->stage_memory, capacity))
        return false;
    bytes->data = shard->stage_memory.data;
    bytes->capacity = capacity;
    return true;
}

static bool resume_rings(struct shard *shard, unsigned router, const struct shm_progress *progress)
{
    struct shm_ring *requests = &shard->requests[router];
    struct shm_ring *replies = &shard->replies[router];

    if (!shm_hub_open_reader(&shard->hub, router, shard->index, SHM_REQUESTS, requests) ||
        !shm_hub_open_writer(&shard->hub, router, shard->index, SHM_REPLIES, replies))
        return false;
    requests->cursor = progress->cursors[router].requests;
    requests->limit = requests->cursor;
    replies->cursor = progress->cursors[router].replies;
    return true;
}

bool commit_resume(struct shard *shard)
{
    const struct shm_progress *progress = shm_current_progress(shard->shared);

    for (unsigned router = 0; router < shard->hub.layout.router_count; router++) {
        if (!resume_rings(shard, router, progress))
            return false;
    }
    shard->position = progress->position;
    shard->stage.offset = progress->stage_offset;
    shard->stage.synced_offset = progress->synced_offset;
    shard->stage.bytes.len = progress->stage_bytes;
    shard->stage.bytes.resize = resize_stage;
    return resize_stage(&shard->stage.bytes, progress->stage_bytes + STAGE_BYTES);
}

/* Fills in the note that is not the current one, and returns its index. */
static unsigned draft_progress(struct shard *shard)
{
    unsigned next = 1 - atomic_load_explicit(&shard->shared->current, memory_order_relaxed) % 2;
    struct shm_progress *progress = &shard->shared->progress[next];

    progress->position = shard->position;
    progress->stage_offset = shard->stage.offset;
    progress->stage_bytes = shard->stage.bytes.len;
    progress->synced_offset = shard->stage.synced_offset;
    for (unsigned router = 0; router < shard->hub.layout.router_count; router++) {
        progress->cursors[router].requests = shard->requests[router].cursor;
        progress->cursors[router].replies = shard->replies[router].cursor;
    }
    return next;
}

static void note_progress(struct shard *shard)
{
    atomic_store_explicit(&shard->shared->current, draft_progress(shard), memory_order_release);

    /* Nothing that relies on the note may be moved in front of it. */
    atomic_signal_fence(memory_order_seq_cst);
}

/* A new process starts with lower marks than the last one had earned. Returns whether it moved. */
static bool raise_mark(_Atomic uint64_t *mark, uint64_t position)
{
    bool is_higher = position > atomic_load_explicit(mark, memory_order_relaxed);

    /* Pairs with the load in shm_shard_mark(). */
    if (is_higher)
        atomic_store_explicit(mark, position, memory_order_release);
    return is_higher;
}

static void publish_figures(struct shard *shard)
{
    const struct kevy_tier_stats *tier = &shard->figures->engine.tier;
    uint64_t own_bit = (uint64_t)1 << shard->index;

    kevy_engine_stats(shard->engine, &shard->figures->engine);
    shard_publish_counts(shard);
    memory_publish(shard);
    _Atomic uint64_t *partial_shards = &shard->board->replication.partial_shards;
    bool is_partial = shard->figures->engine.bookmark.wholeness != KEVY_WHOLE;

    if (tier->cold_keys + tier->cold_piece_bytes > 0 && !shard->board->has_cold_values)
        shard->board->has_cold_values = true;
    if (shard->figures->engine.log_is_failing != ((shard->board->failing_logs & own_bit) != 0))
        shard->board->failing_logs ^= own_bit;
    if (is_partial != ((*partial_shards & own_bit) != 0))
        *partial_shards ^= own_bit;
}

static void publish_rings(struct shard *shard, unsigned router)
{
    struct shm_ring *replies = &shard->replies[router];
    bool has_replies = replies->cursor != replies->cursors->published;

    shm_ring_release(&shard->requests[router]);
    if (has_replies)
        shm_ring_publish(replies);
    kevy_step("commit.published");
    shm_bell_wake(&shard->hub.control->routers[router].process,
                  shard->hub.layout.router_bells[router],
                  has_replies ? SHM_ASLEEP : SHM_ASLEEP_UNTIL_NEWS);
}

static void seal(struct shard *shard)
{
    kevy_stage_seal(&shard->stage);
    shard_check(shard, shard->stage.bytes.failed ? KEVY_NO_MEMORY : KEVY_OK);
}

void commit_prepare(struct shard *shard)
{
    seal(shard);
    draft_progress(shard);
}

static void shrink_stage(struct shard *shard, size_t most_bytes)
{
    if (shard->stage.bytes.len == 0 && shard->stage.bytes.capacity > most_bytes)
        resize_stage(&shard->stage.bytes, STAGE_BYTES);
}

void commit_tidy(struct shard *shard)
{
    shrink_stage(shard, 4 * STAGE_BYTES);
}

void commit_batch(struct shard *shard)
{
    seal(shard);
    notices_push(shard);
    kevy_step("commit.sealed");
    note_progress(shard);
    kevy_step("commit.noted");
    int64_t start_ns = shard_begin_spike(shard);
    struct kevy_marks marks = kevy_engine_flush(shard->engine, shard->position);

    shard_end_spike(shard, KEVY_SPIKE_LOG_WRITE, start_ns);
    kevy_step("commit.written");
    note_progress(shard);
    shrink_stage(shard, BUSY_STAGE_BYTES);
    relay_send(shard);
    publish_figures(shard);
    bool has_moved = raise_mark(&shard->shared->written, marks.written);

    has_moved |= raise_mark(&shard->shared->synced, marks.synced);
    kevy_step("commit.marked");
    for (unsigned router = 0; router < shard->hub.layout.router_count; router++)
        publish_rings(shard, router);
    if (has_moved)
        kevy_news_tell(&shard->board->replication);
}
