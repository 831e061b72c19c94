/* A MATCH on one shard: its *terms*, which are the distinct tokens that its branches stand for.
 *
 * With several shards, each first makes a survey, and their sum is the statistics that each then
 * searches with. The index may not change while a match is open. */
#ifndef KEVY_INDEXES_TEXT_MATCH_H
#define KEVY_INDEXES_TEXT_MATCH_H
#include "indexes/selection.h"
#include "indexes/text/dictionary.h"
#include "indexes/text/question.h"

struct kevy_term {
    struct kevy_listing listing;
    uint32_t count;       /* of the documents here that have it in the searched fields */
    bool is_free;         /* it counts outside a phrase too */
    bool is_needed;       /* by a branch that stands for nothing else */
    uint64_t wide_bits;   /* one for each wide branch that stands for it */
    uint64_t phrase_bits; /* one for each word of a phrase that it is */
};

struct kevy_phrase {
    uint64_t bits; /* of its words, the first lowest */
    size_t start;  /* of its wording, in the match's `wordings` */
    size_t len;
};

struct kevy_match {
    struct kevy_index *index;
    uint64_t fields; /* that are searched: a bit for each, or KEVY_ALL_FIELDS */
    uint64_t highlighted_fields;
    bool needs_all; /* of its branches */
    uint64_t wide_bits;
    struct kevy_buffer terms; /* by token */
    struct kevy_buffer phrases;
    struct kevy_buffer wordings;
    struct kevy_question question;
};

extern const struct kevy_clause_rules kevy_match_rules;

/* Pairs with kevy_match_close(), after a refusal too. */
enum kevy_status kevy_match_open(struct kevy_match *match, struct kevy_index *index,
                                 struct kevy_bytes text, const struct kevy_clauses *clauses,
                                 struct kevy_error *error);
void kevy_match_close(struct kevy_match *match);

/* Offers the selection every row that it could want. `statistics` is empty if this shard is the
 * only one. */
enum kevy_status kevy_match_search(const struct kevy_match *match, struct kevy_bytes statistics,
                                   struct kevy_selection *selection);

/* For HIGHLIGHT. */
struct kevy_extras kevy_match_highlights(struct kevy_match *match);

enum kevy_status kevy_refuse_many_terms(struct kevy_error *error);

static inline struct kevy_term *kevy_match_terms(const struct kevy_match *match)
{
    return KEVY_ITEMS(&match->terms, struct kevy_term);
}

static inline size_t kevy_match_term_count(const struct kevy_match *match)
{
    return KEVY_ITEM_COUNT(&match->terms, struct kevy_term);
}

static inline const struct kevy_phrase *kevy_match_phrases(const struct kevy_match *match)
{
    return KEVY_ITEMS(&match->phrases, struct kevy_phrase);
}

static inline size_t kevy_match_phrase_count(const struct kevy_match *match)
{
    return KEVY_ITEM_COUNT(&match->phrases, struct kevy_phrase);
}
#endif
