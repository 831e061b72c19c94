/* Goes through the postings of a token, by rising document. */
#ifndef KEVY_INDEXES_TEXT_TRAIL_H
#define KEVY_INDEXES_TEXT_TRAIL_H
#include "indexes/text/dictionary.h"

#define KEVY_NO_DOCUMENT UINT32_MAX

struct kevy_posting_trail {
    uint32_t document; /* KEVY_NO_DOCUMENT after the last */
    uint16_t at;       /* in the block */
    uint16_t field_count;
    struct kevy_block block;
    const struct kevy_shelved_block *shelved; /* NULL for the one block of a rare token */
    size_t later_count;                       /* of blocks */
};

static inline void kevy_posting_trail_enter(struct kevy_posting_trail *trail, const char *block)
{
    trail->block = kevy_block_of(block, trail->field_count);
    trail->at = 0;
    trail->document = kevy_block_document(&trail->block, 0);
}

static inline struct kevy_posting_trail kevy_posting_trail_of(const struct kevy_index *index,
                                                              const struct kevy_listing *listing)
{
    struct kevy_posting_trail trail = { KEVY_NO_DOCUMENT,
                                        .field_count = (uint16_t)index->spec.key_count };

    if (listing->postings != NULL) {
        trail.shelved = listing->postings->blocks;
        trail.later_count = listing->postings->block_count - 1;
        kevy_posting_trail_enter(&trail, trail.shelved->bytes);
    } else if (listing->block != NULL) {
        kevy_posting_trail_enter(&trail, listing->block);
    }
    return trail;
}

/* To the start of the block that is `count` further on. */
static inline void kevy_posting_trail_skip_blocks(struct kevy_posting_trail *trail, size_t count)
{
    if (trail->shelved == NULL || count > trail->later_count) {
        trail->document = KEVY_NO_DOCUMENT;
        return;
    }
    trail->shelved += count;
    trail->later_count -= count;
    kevy_block_prefetch(trail->shelved->bytes);
    kevy_posting_trail_enter(trail, trail->shelved->bytes);
}

/* To a place in its block, or from the block's end to the next one. */
static inline void kevy_posting_trail_go_to(struct kevy_posting_trail *trail, size_t at)
{
    if (at == trail->block.header.count) {
        kevy_posting_trail_skip_blocks(trail, 1);
        return;
    }
    trail->at = (uint16_t)at;
    trail->document = kevy_block_document(&trail->block, at);
}

/* The later blocks whose base is not above the document. Quickest if they are few. */
static inline size_t kevy_posting_trail_blocks_up_to(const struct kevy_posting_trail *trail,
                                                     uint32_t document)
{
    size_t reach = 1;

    while (reach <= trail->later_count && trail->shelved[reach].base <= document)
        reach *= 2;
    if (reach <= 2)
        return reach - 1;
    return kevy_blocks_seek(trail->shelved, kevy_min(reach, trail->later_count + 1), document);
}

/* To the first document that is not below this one, unless it is past that. */
static inline void kevy_posting_trail_seek(struct kevy_posting_trail *trail, uint32_t document)
{
    if (trail->document >= document)
        return;
    size_t skipped = kevy_posting_trail_blocks_up_to(trail, document);

    if (skipped > 0)
        kevy_posting_trail_skip_blocks(trail, skipped);
    kevy_posting_trail_go_to(trail, kevy_block_seek(&trail->block, trail->at, document));
}

static inline uint64_t kevy_posting_trail_frequency(const struct kevy_posting_trail *trail,
                                                    uint64_t fields)
{
    return kevy_block_frequency(&trail->block, trail->at, fields);
}
#endif
