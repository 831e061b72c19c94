#include "replication/braid.h"

#include <stdlib.h>

#include "backup/bookmarks.h"
#include "base/hash.h"
#include "replication/message.h"
#include "storage/series.h"

struct kevy_braid *kevy_braid_new(const struct kevy_directory *directory,
                                  const struct kevy_lineage *lineage, struct kevy_pulse pulse,
                                  struct kevy_error *error)
{
    struct kevy_braid *braid =
        calloc(1, sizeof *braid + directory->shard_count * sizeof *braid->strands);

    if (braid == NULL)
        return NULL;
    *braid = (struct kevy_braid){ *lineage, pulse, error, .count = directory->shard_count };
    for (unsigned shard = 0; shard < braid->count; shard++) {
        struct kevy_strand *strand = &braid->strands[shard];

        strand->home = kevy_directory_home(directory, shard);
        strand->shard = shard;
        strand->cursor = kevy_log_cursor_of(&strand->home);
    }
    return braid;
}

void kevy_braid_free(struct kevy_braid *braid)
{
    for (unsigned shard = 0; braid != NULL && shard < braid->count; shard++)
        kevy_log_cursor_close(&braid->strands[shard].cursor);
    free(braid);
}

enum kevy_status kevy_braid_extend(struct kevy_braid *braid, const uint64_t *ends)
{
    for (unsigned shard = 0; shard < braid->count; shard++)
        KEVY_TRY(kevy_strand_extend(&braid->strands[shard], ends[shard], braid->error));
    return KEVY_OK;
}

static enum kevy_status seek(struct kevy_braid *braid, uint64_t position, bool *is_certain_out)
{
    bool is_certain;

    *is_certain_out = true;
    braid->position = position;
    for (unsigned shard = 0; shard < braid->count; shard++) {
        KEVY_TRY(kevy_strand_seek(&braid->strands[shard], position, braid->pulse, &is_certain,
                                  braid->error));
        *is_certain_out &= is_certain;
    }
    return KEVY_OK;
}

enum kevy_status kevy_braid_seek(struct kevy_braid *braid, uint64_t position)
{
    return seek(braid, position, &(bool){ false });
}

/* The proof changes if a log has lost a write before the position, or been trimmed past it. */
struct kevy_token kevy_braid_token(const struct kevy_braid *braid)
{
    struct kevy_token token = { kevy_lineage_epoch_of(&braid->lineage, braid->position),
                                .position = braid->position };
    uint64_t offsets[KEVY_MAX_SHARDS];

    for (unsigned shard = 0; shard < braid->count; shard++)
        offsets[shard] = braid->strands[shard].passed;
    token.proof = kevy_xxh3(
        (struct kevy_bytes){ (const char *)offsets, braid->count * sizeof *offsets }, token.epoch);
    return token;
}

static bool is_bookmark_of(const struct kevy_effect *effect, struct kevy_token token)
{
    struct kevy_bytes value;

    return kevy_bookmark_in_effect(effect, &value) && value.len == sizeof(struct kevy_bookmark) &&
           kevy_token_equal(kevy_bookmark_of(value).token, token);
}

/* Leaves `*position_out` alone if the file has no such bookmark. */
static enum kevy_status search_file(struct kevy_braid *braid, struct kevy_series_file file,
                                    struct kevy_token token, uint64_t *position_out)
{
    struct kevy_strand *strand = &braid->strands[0];

    KEVY_TRY(kevy_strand_go_to(strand, file.start, braid->error));
    while (strand->position != KEVY_STRAND_DRAINED && strand->passed < file.end) {
        if (is_bookmark_of(&strand->effect, token))
            *position_out = strand->position;
        KEVY_TRY(kevy_strand_pass_alive(strand, braid->pulse, braid->error));
    }
    return KEVY_OK;
}

/* Gives zero if there is none. */
static enum kevy_status find_bookmark(struct kevy_braid *braid, struct kevy_token token,
                                      uint64_t backlog_bytes, uint64_t *position_out)
{
    const struct kevy_strand *strand = &braid->strands[0];
    struct kevy_series log;
    enum kevy_status status = kevy_series_list(&strand->home, KEVY_LOG_SERIES, &log, braid->error);

    *position_out = 0;
    for (size_t i = log.count; i > 0 && status == KEVY_OK && *position_out == 0; i--) {
        if (log.files[i - 1].end + backlog_bytes >= strand->end)
            status = search_file(braid, log.files[i - 1], token, position_out);
    }
    kevy_series_free(&log);
    return status;
}

enum kevy_status kevy_braid_resume(struct kevy_braid *braid, struct kevy_token token,
                                   uint64_t newest, uint64_t backlog_bytes)
{
    uint64_t position;
    bool is_certain;

    if (token.position <= newest &&
        token.epoch == kevy_lineage_epoch_of(&braid->lineage, token.position)) {
        KEVY_TRY(kevy_braid_seek(braid, token.position));
        return kevy_token_equal(kevy_braid_token(braid), token) ? KEVY_OK : KEVY_NOT_FOUND;
    }
    if (token.epoch == 0 || braid->lineage.tenure == 0)
        return KEVY_NOT_FOUND;
    KEVY_TRY(find_bookmark(braid, token, backlog_bytes, &position));
    if (position <= braid->lineage.epochs[0].start || position > newest)
        return KEVY_NOT_FOUND;
    KEVY_TRY(seek(braid, position, &is_certain));
    return is_certain ? KEVY_OK : KEVY_NOT_FOUND;
}

static uint64_t next_position(const struct kevy_braid *braid)
{
    uint64_t lowest = KEVY_STRAND_DRAINED;

    for (unsigned shard = 0; shard < braid->count; shard++)
        lowest = kevy_min(lowest, braid->strands[shard].position);
    return lowest;
}

bool kevy_braid_has_more(const struct kevy_braid *braid, uint64_t last)
{
    return next_position(braid) <= last;
}

/* Every strand has each flush and swap. A round takes each up to its next one, and then that once.
 */
static enum kevy_status take_round(struct kevy_braid *braid, struct kevy_buffer *out)
{
    struct kevy_strand *end = braid->strands + braid->count;
    bool has_stopped = false;

    for (struct kevy_strand *strand = braid->strands; strand < end; strand++) {
        while (strand->position == braid->position && kevy_effect_has_key(strand->effect.kind)) {
            if (kevy_strand_passes_on(strand, &strand->effect))
                kevy_buffer_append(out, strand->bytes);
            KEVY_TRY(kevy_strand_pass(strand, braid->error));
        }
        has_stopped |= strand->position == braid->position;
    }
    for (struct kevy_strand *strand = braid->strands; has_stopped && strand < end; strand++) {
        if (strand->position != braid->position)
            continue;
        if (strand->shard == 0)
            kevy_buffer_append(out, strand->bytes);
        KEVY_TRY(kevy_strand_pass(strand, braid->error));
    }
    return KEVY_OK;
}

KEVY_HOT_LOOP enum kevy_status kevy_braid_take(struct kevy_braid *braid, uint64_t last,
                                               struct kevy_buffer *out)
{
    size_t full_len = out->len + KEVY_MESSAGE_BYTES;
    uint64_t next = next_position(braid);

    last = kevy_min(last, next | (KEVY_BLOCK_POSITIONS - 1));
    do {
        braid->position = next;
        KEVY_TRY(take_round(braid, out));
        next = next_position(braid);
    } while (next == braid->position || (next <= last && out->len < full_len));
    return out->failed ? kevy_error_no_memory(braid->error) : KEVY_OK;
}
