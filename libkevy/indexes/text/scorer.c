#include "indexes/text/scorer.h"

#define K1 1.2
#define B 0.75

/* The envelopes know only whole lengths, so under IN they bound just the frequency. */
struct kevy_scorer kevy_scorer_of(const struct kevy_match *match,
                                  const struct kevy_statistics *statistics)
{
    double average_length = (double)statistics->total_length / (double)statistics->document_count;
    struct kevy_scorer scorer = { match->index, match->fields, (double)statistics->document_count,
                                  K1 * (1 - B), .damping_per_token = K1 * B / average_length };

    if (match->fields == KEVY_ALL_FIELDS)
        scorer.chord = kevy_chord_at(scorer.damping_per_token / scorer.damping);
    return scorer;
}

struct kevy_term_source kevy_source_of(const struct kevy_scorer *scorer,
                                       const struct kevy_term *term, uint64_t count)
{
    double rarity = log1p((scorer->document_count - (double)count + 0.5) / ((double)count + 0.5));
    struct kevy_term_source source = { .trail =
                                           kevy_posting_trail_of(scorer->index, &term->listing),
                                       .weight = rarity * (K1 + 1) * KEVY_SCORE_UNITS,
                                       .term = term };

    for (struct kevy_posting_trail trail = source.trail;
         trail.shelved == NULL && trail.document != KEVY_NO_DOCUMENT;
         kevy_posting_trail_go_to(&trail, trail.at + 1U))
        source.rare_bound =
            kevy_max(source.rare_bound, kevy_scorer_score(scorer, &trail, source.weight));
    return source;
}
