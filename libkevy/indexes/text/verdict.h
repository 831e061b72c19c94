/* Decides whether a candidate matches. Its sum has counted the words of phrases wherever they
 * stand, and its marks say which of those it has. If all branches are needed, it has them all, and
 * its marks say instead which wide branches it meets. */
#ifndef KEVY_INDEXES_TEXT_VERDICT_H
#define KEVY_INDEXES_TEXT_VERDICT_H
#include "indexes/text/pane.h"
#include "indexes/text/podium.h"

struct kevy_verdict {
    const struct kevy_match *match;
    const struct kevy_scorer *scorer;
    struct kevy_podium *podium;

    /* Of the terms that count only within a phrase. */
    size_t quoted_count;
    struct kevy_term_source quoted[KEVY_MAX_PHRASE_WORDS];
};

void kevy_verdict_open(struct kevy_verdict *verdict, const struct kevy_match *match,
                       const struct kevy_scorer *scorer, struct kevy_podium *podium);

/* For each source, before the search. It sets the source's marks. */
void kevy_verdict_note(struct kevy_verdict *verdict, struct kevy_term_source *source);

/* Adds the candidate to the podium if it matches and scores enough. They come in order. */
enum kevy_status kevy_verdict_pass(struct kevy_verdict *verdict, uint32_t document,
                                   struct kevy_sum sum);
#endif
