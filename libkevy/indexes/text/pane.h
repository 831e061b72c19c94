/* Adds up the scores of a *pane*, a stretch of documents, one term after another.
 *
 * The leading terms first make the *candidates*; the others then add only to those. Either may pass
 * over a document that cannot reach the threshold, whose sum then stays below it all the more. */
#ifndef KEVY_INDEXES_TEXT_PANE_H
#define KEVY_INDEXES_TEXT_PANE_H
#include "indexes/text/scorer.h"

struct kevy_sum {
    uint64_t score;
    uint64_t marks;
};

struct kevy_pane {
    const struct kevy_scorer *scorer;
    uint32_t start;
    uint32_t end;
    struct kevy_sum *sums; /* from `start` on. Only those of candidates mean anything */
    uint64_t *bits;        /* likewise, set for each document that was made one */
    uint32_t *candidates;
    size_t candidate_count;
};

/* For stretches of up to `capacity`. Pairs with kevy_pane_close(). */
enum kevy_status kevy_pane_open(struct kevy_pane *pane, const struct kevy_scorer *scorer,
                                size_t capacity);
void kevy_pane_close(struct kevy_pane *pane);

/* Leaves it without candidates. */
void kevy_pane_move(struct kevy_pane *pane, uint32_t start, uint32_t end);

/* Makes candidates of the documents in which the term scores at least `least`. */
void kevy_pane_lead(struct kevy_pane *pane, struct kevy_term_source *source, uint64_t least);

/* After the last that leads. */
void kevy_pane_list(struct kevy_pane *pane);

/* Adds to the candidates that have at least `least` so far. Drops those that lack a needed term. */
void kevy_pane_follow(struct kevy_pane *pane, struct kevy_term_source *source, uint64_t least);

static inline struct kevy_sum *kevy_pane_sum(const struct kevy_pane *pane, uint32_t document)
{
    return &pane->sums[document - pane->start];
}
#endif
