/* The postings of a common token: an array of blocks, each with its envelope. They are edited in
 * place, so nothing dead is ever left in them. */
#ifndef KEVY_INDEXES_TEXT_POSTINGS_H
#define KEVY_INDEXES_TEXT_POSTINGS_H
#include "indexes/index.h"
#include "indexes/text/block.h"
#include "indexes/text/envelope.h"

struct kevy_shelved_block {
    char *bytes;
    uint32_t base; /* the block's. It is above every document of the block before */
    struct kevy_envelope envelope;
};

struct kevy_postings {
    struct kevy_shelved_block *blocks;
    uint32_t block_count;
    uint32_t capacity;
    uint32_t count;
    uint32_t token_number; /* the dictionary's */
};

/* The last of the blocks whose base is not above the document, or else the first. */
static inline size_t kevy_blocks_seek(const struct kevy_shelved_block *blocks, size_t count,
                                      uint32_t document)
{
    size_t at = 0;

    for (; count > 1; count -= count / 2)
        at += blocks[at + count / 2].base <= document ? count / 2 : 0;
    return at;
}

/* Of the block where a document is, or belongs. New ones mostly come last. */
static inline size_t kevy_postings_place(const struct kevy_postings *postings, uint32_t document)
{
    if (postings->blocks[postings->block_count - 1].base <= document)
        return postings->block_count - 1;
    return kevy_blocks_seek(postings->blocks, postings->block_count, document);
}

/* From a batch that fits a block. NULL without memory. The lengths of the documents must be set,
 * here and below. */
struct kevy_postings *kevy_postings_new(struct kevy_index *index, const struct kevy_batch *batch);

/* Frees as many blocks as `budget` allows, and lowers it. True once all of it is freed. */
bool kevy_postings_free_some(struct kevy_heap *heap, size_t field_count,
                             struct kevy_postings *postings, size_t *budget);

/* The document is not among them. */
enum kevy_status kevy_postings_insert(struct kevy_index *index, struct kevy_postings *postings,
                                      struct kevy_posting posting);

/* The document is among them, and is not the only one. */
enum kevy_status kevy_postings_remove(struct kevy_index *index, struct kevy_postings *postings,
                                      uint32_t document);
#endif
