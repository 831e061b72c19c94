#include "indexes/text/postings.h"

#include "indexes/text/text.h"

enum {
    STEP_BYTES = 32, /* in which a block's memory grows and shrinks */

    /* Neighbours with no more than so many become one. It is well below a full block, so that one
     * document that comes and goes does not split and merge them each time. */
    MERGED_MAX = KEVY_BLOCK_POSTINGS_MAX * 3 / 4,
};

static size_t room_for(size_t bytes)
{
    return (bytes + STEP_BYTES - 1) / STEP_BYTES * STEP_BYTES;
}

static void release_block(struct kevy_heap *heap, size_t field_count, char *bytes)
{
    struct kevy_block block = kevy_block_of(bytes, field_count);

    kevy_heap_release(heap, bytes, room_for(kevy_block_bytes(&block, field_count)));
}

static enum kevy_status resize_block(struct kevy_heap *heap, struct kevy_shelved_block *shelved,
                                     size_t old_bytes, size_t new_bytes)
{
    if (room_for(old_bytes) == room_for(new_bytes))
        return KEVY_OK;
    char *moved = kevy_heap_take(heap, room_for(new_bytes));

    if (moved == NULL)
        return KEVY_NO_MEMORY;
    memcpy(moved, shelved->bytes, kevy_min(old_bytes, new_bytes));
    kevy_heap_release(heap, shelved->bytes, room_for(old_bytes));
    shelved->bytes = moved;
    return KEVY_OK;
}

static inline struct kevy_envelope envelope_at(const struct kevy_index *index,
                                               const struct kevy_block *block, size_t at)
{
    return kevy_envelope_of(kevy_block_frequency(block, at, KEVY_ALL_FIELDS),
                            kevy_text_length(index, kevy_block_document(block, at)));
}

static inline struct kevy_envelope envelope_of(const struct kevy_index *index,
                                               struct kevy_posting posting)
{
    uint64_t frequency = 0;

    for (size_t field = 0; field < index->spec.key_count; field++)
        frequency += posting.frequencies[field];
    return kevy_envelope_of(frequency, kevy_text_length(index, posting.document));
}

static struct kevy_envelope block_envelope(const struct kevy_index *index, const char *bytes)
{
    struct kevy_block block = kevy_block_of(bytes, index->spec.key_count);
    struct kevy_envelope envelope = kevy_envelope_of_none();

    for (size_t at = 0; at < block.header.count; at++)
        kevy_envelope_add(&envelope, envelope_at(index, &block, at));
    return envelope;
}

static enum kevy_status resize_shelf(struct kevy_heap *heap, struct kevy_postings *postings,
                                     uint32_t capacity)
{
    struct kevy_shelved_block *blocks = kevy_heap_take(heap, capacity * sizeof *blocks);

    if (blocks == NULL)
        return KEVY_NO_MEMORY;
    if (postings->block_count > 0)
        memcpy(blocks, postings->blocks, postings->block_count * sizeof *blocks);
    kevy_heap_release(heap, postings->blocks, postings->capacity * sizeof *blocks);
    postings->blocks = blocks;
    postings->capacity = capacity;
    return KEVY_OK;
}

/* Leaves the envelope to the caller. */
static enum kevy_status pack(struct kevy_index *index, const struct kevy_batch *batch, size_t first,
                             size_t end, struct kevy_shelved_block *shelved)
{
    struct kevy_block layout = kevy_batch_layout(batch, first, end);
    char *bytes =
        kevy_heap_take(index->pool->heap, room_for(kevy_block_bytes(&layout, batch->field_count)));

    if (bytes == NULL)
        return KEVY_NO_MEMORY;
    kevy_batch_pack(batch, first, &layout, bytes);
    if (shelved->bytes != NULL)
        release_block(index->pool->heap, batch->field_count, shelved->bytes);
    shelved->bytes = bytes;
    shelved->base = layout.header.base;
    return KEVY_OK;
}

/* Makes a new block, at this place, of the batch's postings from `first` on. */
static enum kevy_status shelve(struct kevy_index *index, struct kevy_postings *postings, size_t at,
                               const struct kevy_batch *batch, size_t first)
{
    struct kevy_shelved_block shelved = { 0 };

    if (postings->block_count == postings->capacity)
        KEVY_TRY(resize_shelf(index->pool->heap, postings, postings->capacity * 3 / 2 + 1));
    KEVY_TRY(pack(index, batch, first, batch->count, &shelved));
    shelved.envelope = block_envelope(index, shelved.bytes);
    memmove(postings->blocks + at + 1, postings->blocks + at,
            (postings->block_count++ - at) * sizeof shelved);
    postings->blocks[at] = shelved;
    return KEVY_OK;
}

static enum kevy_status unshelve(struct kevy_index *index, struct kevy_postings *postings,
                                 size_t at)
{
    release_block(index->pool->heap, index->spec.key_count, postings->blocks[at].bytes);
    memmove(postings->blocks + at, postings->blocks + at + 1,
            (--postings->block_count - at) * sizeof *postings->blocks);
    if (postings->block_count > postings->capacity / 3)
        return KEVY_OK;
    return resize_shelf(index->pool->heap, postings, postings->capacity / 2);
}

struct kevy_postings *kevy_postings_new(struct kevy_index *index, const struct kevy_batch *batch)
{
    struct kevy_postings *postings = kevy_heap_take(index->pool->heap, sizeof *postings);

    if (postings == NULL)
        return NULL;
    *postings = (struct kevy_postings){ .count = (uint32_t)batch->count };
    if (shelve(index, postings, 0, batch, 0) == KEVY_OK)
        return postings;
    kevy_postings_free_some(index->pool->heap, batch->field_count, postings, &(size_t){ 1 });
    return NULL;
}

bool kevy_postings_free_some(struct kevy_heap *heap, size_t field_count,
                             struct kevy_postings *postings, size_t *budget)
{
    for (; postings->block_count > 0; (*budget)--) {
        if (*budget == 0)
            return false;
        release_block(heap, field_count, postings->blocks[--postings->block_count].bytes);
    }
    kevy_heap_release(heap, postings->blocks, postings->capacity * sizeof *postings->blocks);
    kevy_heap_release(heap, postings, sizeof *postings);
    return true;
}

/* For a posting that does not suit the block. One that follows a full block starts the next, so
 * documents that come in order leave every block full. */
KEVY_RARE static enum kevy_status repack_with(struct kevy_index *index,
                                              struct kevy_postings *postings, size_t at,
                                              struct kevy_posting posting)
{
    struct kevy_block block = kevy_block_of(postings->blocks[at].bytes, index->spec.key_count);
    bool is_full = block.header.count == KEVY_BLOCK_POSTINGS_MAX;
    struct kevy_batch batch;

    kevy_batch_open(&batch, index->spec.key_count);
    if (is_full && at + 1 == postings->block_count &&
        kevy_block_document(&block, block.header.count - 1) < posting.document) {
        kevy_batch_insert(&batch, posting);
        return shelve(index, postings, at + 1, &batch, 0);
    }
    kevy_batch_unpack(&batch, postings->blocks[at].bytes);
    kevy_batch_insert(&batch, posting);
    if (!is_full) {
        kevy_envelope_add(&postings->blocks[at].envelope, envelope_of(index, posting));
        return pack(index, &batch, 0, batch.count, &postings->blocks[at]);
    }
    KEVY_TRY(shelve(index, postings, at + 1, &batch, batch.count / 2));
    KEVY_TRY(pack(index, &batch, 0, batch.count / 2, &postings->blocks[at]));
    postings->blocks[at].envelope = block_envelope(index, postings->blocks[at].bytes);
    return KEVY_OK;
}

enum kevy_status kevy_postings_insert(struct kevy_index *index, struct kevy_postings *postings,
                                      struct kevy_posting posting)
{
    size_t field_count = index->spec.key_count;
    size_t at = kevy_postings_place(postings, posting.document);
    struct kevy_shelved_block *shelved = &postings->blocks[at];
    struct kevy_block block = kevy_block_of(shelved->bytes, field_count);
    size_t bytes = kevy_block_bytes(&block, field_count);

    postings->count++;
    if (!kevy_block_suits(&block, field_count, posting))
        return repack_with(index, postings, at, posting);
    KEVY_TRY(resize_block(index->pool->heap, shelved, bytes, bytes + block.header.record_bytes));
    kevy_block_insert(shelved->bytes, field_count, posting);
    kevy_envelope_add(&shelved->envelope, envelope_of(index, posting));
    return KEVY_OK;
}

/* Whether the block at this place and the next should become one. */
static bool are_sparse(const struct kevy_index *index, const struct kevy_postings *postings,
                       size_t at)
{
    size_t field_count = index->spec.key_count;

    return at + 1 < postings->block_count &&
           kevy_block_of(postings->blocks[at].bytes, field_count).header.count +
                   kevy_block_of(postings->blocks[at + 1].bytes, field_count).header.count <=
               MERGED_MAX;
}

KEVY_RARE static enum kevy_status merge(struct kevy_index *index, struct kevy_postings *postings,
                                        size_t at)
{
    struct kevy_shelved_block *blocks = postings->blocks + at;
    struct kevy_batch batch;

    kevy_batch_open(&batch, index->spec.key_count);
    kevy_batch_unpack(&batch, blocks[0].bytes);
    kevy_batch_unpack(&batch, blocks[1].bytes);
    KEVY_TRY(pack(index, &batch, 0, batch.count, &blocks[0]));
    kevy_envelope_add(&blocks[0].envelope, blocks[1].envelope);
    return unshelve(index, postings, at + 1);
}

static enum kevy_status remove_from_block(struct kevy_index *index,
                                          struct kevy_shelved_block *shelved, uint32_t document)
{
    size_t field_count = index->spec.key_count;
    struct kevy_block block = kevy_block_of(shelved->bytes, field_count);
    size_t bytes = kevy_block_bytes(&block, field_count);
    size_t at = kevy_block_seek(&block, 0, document);
    struct kevy_envelope removed = envelope_at(index, &block, at);

    kevy_block_remove(shelved->bytes, field_count, at);
    if (kevy_envelope_rests_on(&shelved->envelope, removed))
        shelved->envelope = block_envelope(index, shelved->bytes);
    return resize_block(index->pool->heap, shelved, bytes, bytes - block.header.record_bytes);
}

enum kevy_status kevy_postings_remove(struct kevy_index *index, struct kevy_postings *postings,
                                      uint32_t document)
{
    size_t at = kevy_postings_place(postings, document);
    size_t count = kevy_block_of(postings->blocks[at].bytes, index->spec.key_count).header.count;

    postings->count--;
    if (count == 1)
        return unshelve(index, postings, at);
    KEVY_TRY(remove_from_block(index, &postings->blocks[at], document));
    if (count > MERGED_MAX)
        return KEVY_OK;
    if (at > 0 && are_sparse(index, postings, at - 1))
        return merge(index, postings, at - 1);
    return are_sparse(index, postings, at) ? merge(index, postings, at) : KEVY_OK;
}
