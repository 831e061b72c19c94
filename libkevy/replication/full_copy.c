#include "replication/full_copy.h"

#include <stdlib.h>

#include "backup/tenancy.h"
#include "keyspace/keyspace.h"
#include "replication/message.h"
#include "storage/run_reader.h"

struct view {
    struct kevy_store *store;
    struct kevy_manifest manifest;
};

struct kevy_full_copy {
    struct kevy_braid *braid;
    struct kevy_copy_sink sink;
    struct kevy_buffer effects;     /* that the sink has yet to take */
    struct kevy_keyspace workbench; /* for one large value at a time */
    struct kevy_buffer value;

    /* Of the space that is being read. */
    struct kevy_strand *strand;
    unsigned db;

    struct view views[];
};

enum kevy_status kevy_full_copy_open(struct kevy_braid *braid, struct kevy_full_copy **copy_out)
{
    struct kevy_full_copy *copy = calloc(1, sizeof *copy + braid->count * sizeof *copy->views);

    *copy_out = copy;
    if (copy == NULL)
        return kevy_error_no_memory(braid->error);
    copy->braid = braid;
    if (kevy_keyspace_open(&copy->workbench, 0, NULL) != KEVY_OK)
        return kevy_error_no_memory(braid->error);
    copy->workbench.values.pool.first_lent_id = UINT64_MAX;
    copy->workbench.values.pool.shelf = KEVY_SHELF_PIECES;
    copy->workbench.values.pool.error = braid->error;
    for (unsigned shard = 0; shard < braid->count; shard++)
        KEVY_TRY(kevy_store_view(&braid->strands[shard].home, &copy->views[shard].store,
                                 &copy->views[shard].manifest, braid->error));
    return KEVY_OK;
}

void kevy_full_copy_close(struct kevy_full_copy *copy)
{
    if (copy == NULL)
        return;
    kevy_keyspace_close(&copy->workbench);
    for (unsigned shard = 0; shard < copy->braid->count; shard++)
        kevy_store_close(copy->views[shard].store);
    kevy_buffer_free(&copy->effects);
    kevy_buffer_free(&copy->value);
    free(copy);
}

uint64_t kevy_full_copy_first_position(const struct kevy_full_copy *copy)
{
    uint64_t position = 0;

    for (unsigned shard = 0; shard < copy->braid->count; shard++)
        position = kevy_max(position, copy->views[shard].manifest.position);
    return position;
}

static enum kevy_status hand_over(struct kevy_full_copy *copy)
{
    KEVY_TRY(copy->sink.take(copy->sink.context, kevy_buffer_bytes(&copy->effects)));
    if (copy->effects.len > 2 * KEVY_MESSAGE_BYTES)
        kevy_buffer_free(&copy->effects);
    copy->effects.len = 0;
    return KEVY_OK;
}

/* `front` goes before the effect's payload. */
static enum kevy_status add(struct kevy_full_copy *copy, struct kevy_effect effect,
                            struct kevy_bytes front)
{
    struct kevy_bytes back = effect.payload;

    if (!kevy_strand_passes_on(copy->strand, &effect))
        return KEVY_OK;
    effect.payload.len += front.len;
    char *to = kevy_buffer_reserve(&copy->effects,
                                   KEVY_EFFECT_OVERHEAD_MAX + effect.key.len + effect.payload.len);

    if (to == NULL)
        return kevy_error_no_memory(copy->braid->error);
    to = kevy_bytes_copy(kevy_effect_write_head(to, &effect), front);
    kevy_buffer_end_at(&copy->effects, kevy_bytes_copy(to, back));
    return copy->effects.len < KEVY_MESSAGE_BYTES ? KEVY_OK : hand_over(copy);
}

/* Makes the value of an item hold the pieces that it only names. */
static enum kevy_status gather_pieces(struct kevy_full_copy *copy, struct kevy_item *item)
{
    struct kevy_values *values = &copy->workbench.values;
    struct kevy_value value;
    enum kevy_status status = kevy_value_load(values, item->encoding, item->value, &value);

    if (status == KEVY_CORRUPT)
        return kevy_store_fail(values->pool.store.store, "a value is malformed",
                               copy->braid->error);
    if (status == KEVY_OK) {
        kevy_buffer_reuse(&copy->value);
        status = kevy_value_save(values, value, KEVY_SELF_CONTAINED, &copy->value);
        kevy_value_release(values, value);
        kevy_piece_pool_free_some(&values->pool, SIZE_MAX);
        values->pool.retired_ids.len = 0;
    }
    item->value = kevy_buffer_bytes(&copy->value);
    return status == KEVY_NO_MEMORY || copy->value.failed ? kevy_error_no_memory(copy->braid->error)
                                                          : status;
}

/* A parcel starts with the encoding, and goes on as the setting of a string does. */
static enum kevy_status add_item(void *context, const struct kevy_sorted_item *sorted)
{
    struct kevy_full_copy *copy = context;
    struct kevy_item item = sorted->item;
    bool is_string = item.encoding == KEVY_ENCODING_STRING;
    char front[1 + KEVY_VARINT_MAX] = { (char)item.encoding };
    char *end = kevy_write_varint(front + !is_string, (uint64_t)item.deadline_ms);

    if (item.encoding >= KEVY_ENCODINGS || kevy_encoding_is_large(item.encoding))
        KEVY_TRY(gather_pieces(copy, &item));
    struct kevy_effect effect = { is_string ? KEVY_EFFECT_STRING_SET : KEVY_EFFECT_PARCEL, copy->db,
                                  .key = item.key, .payload = item.value };

    return add(copy, effect, (struct kevy_bytes){ front, (size_t)(end - front) });
}

static enum kevy_status add_snapshot(struct kevy_full_copy *copy, struct view *view,
                                     const struct kevy_tenancy *last)
{
    struct kevy_store_reader *reader = &copy->workbench.values.pool.store;

    reader->store = view->store;
    for (copy->db = 0; copy->db < KEVY_SPACES; copy->db++) {
        uint64_t space = last->spaces[copy->db];

        if (space < KEVY_SPACES)
            KEVY_TRY(kevy_stored_space_visit(reader, copy->strand->home.seed,
                                             &view->manifest.spaces[space], add_item, copy,
                                             copy->braid->error));
    }
    kevy_store_close(view->store);
    view->store = NULL;
    return KEVY_OK;
}

/* Without `last` it adds nothing, and only finds the tenancy. */
KEVY_HOT_LOOP static enum kevy_status pass_log(struct kevy_full_copy *copy, uint64_t offset,
                                               const struct kevy_tenancy *last,
                                               struct kevy_tenancy *tenancy_out)
{
    struct kevy_braid *braid = copy->braid;
    struct kevy_strand *strand = copy->strand;

    *tenancy_out = kevy_tenancy_at_start();
    KEVY_TRY(kevy_strand_go_to(strand, offset, braid->error));
    while (strand->position <= braid->position) {
        struct kevy_effect effect = strand->effect;

        if (!kevy_effect_has_key(effect.kind))
            kevy_tenancy_follow(tenancy_out, &effect);
        else if (last != NULL && kevy_tenancy_forward(tenancy_out, last, &effect))
            KEVY_TRY(add(copy, effect, KEVY_BYTES("")));
        KEVY_TRY(kevy_strand_pass_alive(strand, braid->pulse, braid->error));
    }
    return KEVY_OK;
}

enum kevy_status kevy_full_copy_make(struct kevy_full_copy *copy, uint64_t position,
                                     struct kevy_copy_sink sink)
{
    struct kevy_tenancy last;
    struct kevy_tenancy passing;

    copy->sink = sink;
    copy->braid->position = position;
    for (unsigned shard = 0; shard < copy->braid->count; shard++) {
        struct view *view = &copy->views[shard];

        copy->strand = &copy->braid->strands[shard];
        KEVY_TRY(pass_log(copy, view->manifest.log_offset, NULL, &last));
        KEVY_TRY(add_snapshot(copy, view, &last));
        KEVY_TRY(pass_log(copy, view->manifest.log_offset, &last, &passing));
    }
    return hand_over(copy);
}
