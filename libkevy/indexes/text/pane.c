#include "indexes/text/pane.h"

#include <stdlib.h>

enum { WORD_BITS = 64 };

enum kevy_status kevy_pane_open(struct kevy_pane *pane, const struct kevy_scorer *scorer,
                                size_t capacity)
{
    size_t words = capacity / WORD_BITS + 1;
    struct kevy_sum *sums =
        malloc(capacity * (sizeof *sums + sizeof *pane->candidates) + words * sizeof *pane->bits);

    *pane = (struct kevy_pane){ scorer, .sums = sums };
    if (sums == NULL)
        return KEVY_NO_MEMORY;
    pane->bits = (uint64_t *)(sums + capacity);
    pane->candidates = (uint32_t *)(pane->bits + words);
    return KEVY_OK;
}

void kevy_pane_close(struct kevy_pane *pane)
{
    free(pane->sums);
}

static size_t word_count(const struct kevy_pane *pane)
{
    return (pane->end - pane->start + WORD_BITS - 1) / WORD_BITS;
}

void kevy_pane_move(struct kevy_pane *pane, uint32_t start, uint32_t end)
{
    pane->start = start;
    pane->end = end;
    pane->candidate_count = 0;
    memset(pane->bits, 0, word_count(pane) * sizeof *pane->bits);
}

static bool was_made_candidate(const struct kevy_pane *pane, uint32_t document)
{
    size_t at = document - pane->start;

    return pane->bits[at / WORD_BITS] >> at % WORD_BITS & 1;
}

static void add_to(struct kevy_sum *sum, const struct kevy_term_source *source, uint64_t score)
{
    sum->score += score;
    sum->marks |= source->marks;
}

static void make_candidate(struct kevy_pane *pane, const struct kevy_term_source *source,
                           uint32_t document, uint64_t score)
{
    size_t at = document - pane->start;

    if (!was_made_candidate(pane, document))
        pane->sums[at] = (struct kevy_sum){ 0 };
    pane->bits[at / WORD_BITS] |= (uint64_t)1 << at % WORD_BITS;
    add_to(&pane->sums[at], source, score);
}

static void lead_by_any_block(struct kevy_pane *pane, struct kevy_term_source *source, size_t end,
                              uint64_t least)
{
    for (struct kevy_posting_trail trail = source->trail; trail.at < end; trail.at++) {
        trail.document = kevy_block_document(&trail.block, trail.at);
        uint64_t score = kevy_scorer_score(pane->scorer, &trail, source->weight);

        if (score >= least)
            make_candidate(pane, source, trail.document, score);
    }
}

/* Searches spend most of their time here. The block has one field, which is searched with all the
 * others, and most postings fall short without a division. */
static void lead_by_plain_block(struct kevy_pane *pane, struct kevy_term_source *source, size_t end,
                                uint64_t least)
{
    const struct kevy_scorer scorer = *pane->scorer;
    const struct kevy_block block = source->trail.block;
    double weight = source->weight;
    double a_little_less = (double)(least - 1) * (1 - 1e-9);

    for (size_t at = source->trail.at; at < end; at++) {
        uint32_t document = kevy_block_document(&block, at);
        double frequency = kevy_block_field_frequency(&block, at, 0);
        double divisor =
            kevy_scorer_divisor(&scorer, frequency, kevy_text_length(scorer.index, document));

        if (weight * frequency >= a_little_less * divisor)
            make_candidate(pane, source, document, kevy_score_of(weight * frequency, divisor));
    }
}

static void lead_by_block(struct kevy_pane *pane, struct kevy_term_source *source, uint64_t least)
{
    const struct kevy_block *block = &source->trail.block;
    size_t end = block->header.count;

    if (source->trail.later_count > 0)
        kevy_block_prefetch(source->trail.shelved[1].bytes);
    if (kevy_block_document(block, end - 1) >= pane->end)
        end = kevy_block_seek(block, source->trail.at, pane->end);
    if (pane->scorer->fields == KEVY_ALL_FIELDS && (block->fields & (block->fields - 1)) == 0)
        lead_by_plain_block(pane, source, end, least);
    else if ((pane->scorer->fields & block->fields) != 0)
        lead_by_any_block(pane, source, end, least);
    kevy_posting_trail_go_to(&source->trail, end);
}

KEVY_HOT_LOOP void kevy_pane_lead(struct kevy_pane *pane, struct kevy_term_source *source,
                                  uint64_t least)
{
    struct kevy_posting_trail *trail = &source->trail;

    kevy_posting_trail_seek(trail, pane->start);
    while (trail->document < pane->end) {
        if (kevy_source_bound(pane->scorer, source, 0, 0) >= least)
            lead_by_block(pane, source, least);
        else if (kevy_posting_trail_blocks_up_to(trail, pane->end) > 0)
            kevy_posting_trail_skip_blocks(trail, 1);
        else
            return;
    }
}

void kevy_pane_list(struct kevy_pane *pane)
{
    uint32_t *next = pane->candidates;

    for (size_t word = 0, count = word_count(pane); word < count; word++) {
        for (uint64_t bits = pane->bits[word]; bits != 0; bits &= bits - 1)
            *next++ = (uint32_t)(pane->start + word * WORD_BITS) + (uint32_t)__builtin_ctzll(bits);
    }
    pane->candidate_count = (size_t)(next - pane->candidates);
}

/* Whether the posting that the source is at counts. */
static bool add_posting(const struct kevy_pane *pane, const struct kevy_term_source *source)
{
    uint64_t score = kevy_scorer_score(pane->scorer, &source->trail, source->weight);

    if (score > 0)
        add_to(kevy_pane_sum(pane, source->trail.document), source, score);
    return score > 0;
}

static void follow_candidates(struct kevy_pane *pane, struct kevy_term_source *source,
                              uint64_t least)
{
    size_t kept = 0;

    for (size_t i = 0; i < pane->candidate_count; i++) {
        uint32_t document = pane->candidates[i];

        if (kevy_pane_sum(pane, document)->score < least)
            continue;
        kevy_posting_trail_seek(&source->trail, document);
        if ((source->trail.document == document && add_posting(pane, source)) || !source->is_needed)
            pane->candidates[kept++] = document;
    }
    pane->candidate_count = kept;
}

static void follow_postings(struct kevy_pane *pane, struct kevy_term_source *source)
{
    kevy_posting_trail_seek(&source->trail, pane->start);
    for (struct kevy_posting_trail *trail = &source->trail; trail->document < pane->end;
         kevy_posting_trail_go_to(trail, trail->at + 1U)) {
        if (was_made_candidate(pane, trail->document))
            add_posting(pane, source);
    }
}

/* Goes by whichever are likely to be fewer, so that many terms cost no more than their postings. */
KEVY_HOT_LOOP void kevy_pane_follow(struct kevy_pane *pane, struct kevy_term_source *source,
                                    uint64_t least)
{
    uint64_t document_end = kevy_text_of(pane->scorer->index)->documents.serials.end;

    if (source->is_needed || pane->candidate_count * document_end <=
                                 (uint64_t)source->term->count * (pane->end - pane->start))
        follow_candidates(pane, source, least);
    else
        follow_postings(pane, source);
}
