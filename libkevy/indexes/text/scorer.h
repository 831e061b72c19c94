/* BM25. A term's score is a whole number of tiny units, so a document's is the same in whatever
 * order its terms are added up, and equal documents tie exactly. */
#ifndef KEVY_INDEXES_TEXT_SCORER_H
#define KEVY_INDEXES_TEXT_SCORER_H
#include "indexes/text/statistics.h"
#include "indexes/text/text.h"
#include "indexes/text/trail.h"

/* No term scores 64, so the most terms that a match may have add up within 64 bits. */
#define KEVY_SCORE_UNITS 0x1p38

enum { KEVY_SCORE_DECIMALS = 4 };

struct kevy_scorer {
    const struct kevy_index *index;
    uint64_t fields;
    double document_count;

    /* A frequency is divided by itself plus `damping` plus `damping_per_token` times the length. */
    double damping;
    double damping_per_token;
    struct kevy_chord chord;
};

/* A term, as a search goes through its postings. */
struct kevy_term_source {
    struct kevy_posting_trail trail;
    uint64_t bound; /* on its scores in the pane at hand */
    bool leads;     /* there: its postings make candidates */
    bool is_needed;
    uint64_t marks; /* that it leaves on a candidate */
    double weight;  /* what its score approaches as its frequency grows */
    uint64_t rare_bound;
    const struct kevy_term *term;
};

struct kevy_scorer kevy_scorer_of(const struct kevy_match *match,
                                  const struct kevy_statistics *statistics);

/* For a term that `count` documents have, over all shards, and at least one of them here. */
struct kevy_term_source kevy_source_of(const struct kevy_scorer *scorer,
                                       const struct kevy_term *term, uint64_t count);

static inline double kevy_scorer_divisor(const struct kevy_scorer *scorer, double frequency,
                                         uint32_t length)
{
    return frequency + scorer->damping + scorer->damping_per_token * length;
}

/* Never zero, so that a document with any term has a score. */
static inline uint64_t kevy_score_of(double weighed_frequency, double divisor)
{
    return (uint64_t)(int64_t)(weighed_frequency / divisor) + 1;
}

/* Of the posting that the trail is at. Zero if that is in none of the searched fields. */
static inline uint64_t kevy_scorer_score(const struct kevy_scorer *scorer,
                                         const struct kevy_posting_trail *trail, double weight)
{
    double frequency = (double)(int64_t)kevy_posting_trail_frequency(trail, scorer->fields);
    uint32_t length = scorer->fields == KEVY_ALL_FIELDS
                          ? kevy_text_length(scorer->index, trail->document)
                          : kevy_text_length_in(scorer->index, trail->document, scorer->fields);

    if (frequency == 0)
        return 0;
    return kevy_score_of(weight * frequency, kevy_scorer_divisor(scorer, frequency, length));
}

/* On the score of a posting that costs at least this. The margin is for the envelope's floats. */
static inline uint64_t kevy_scorer_bound(const struct kevy_scorer *scorer, double weight,
                                         double least_cost)
{
    return kevy_score_of(weight * (1 + 1e-6), 1 + scorer->damping * least_cost);
}

/* On the scores in some blocks, counted from the one that the source is at. */
static inline uint64_t kevy_source_bound(const struct kevy_scorer *scorer,
                                         const struct kevy_term_source *source, size_t first,
                                         size_t last)
{
    const struct kevy_shelved_block *shelved = source->trail.shelved;
    double least_cost = INFINITY;

    if (shelved == NULL)
        return source->rare_bound;
    for (size_t i = first; i <= last; i++) {
        double cost = kevy_envelope_least_cost(&shelved[i].envelope, scorer->chord);

        least_cost = cost < least_cost ? cost : least_cost;
    }
    return kevy_scorer_bound(scorer, source->weight, least_cost);
}
#endif
