#include "indexes/text/verdict.h"

#include "indexes/text/wording.h"

void kevy_verdict_open(struct kevy_verdict *verdict, const struct kevy_match *match,
                       const struct kevy_scorer *scorer, struct kevy_podium *podium)
{
    verdict->match = match;
    verdict->scorer = scorer;
    verdict->podium = podium;
    verdict->quoted_count = 0;
}

void kevy_verdict_note(struct kevy_verdict *verdict, struct kevy_term_source *source)
{
    const struct kevy_term *term = source->term;

    source->marks = verdict->match->needs_all ? term->wide_bits : term->phrase_bits;
    if (!verdict->match->needs_all && !term->is_free)
        verdict->quoted[verdict->quoted_count++] = *source;
}

/* Leaves of the bits of the words that a document has only those of the phrases that it has. */
static enum kevy_status keep_adjacent(struct kevy_verdict *verdict, uint32_t number, uint64_t *bits)
{
    const struct kevy_match *match = verdict->match;
    struct kevy_document document = { 0 };
    uint64_t kept = 0;

    for (size_t i = 0; i < kevy_match_phrase_count(match); i++) {
        const struct kevy_phrase *phrase = &kevy_match_phrases(match)[i];
        struct kevy_bytes wording = { match->wordings.data + phrase->start, phrase->len };

        if ((phrase->bits & ~*bits) != 0)
            continue;
        if (document.wording.data == NULL)
            KEVY_TRY(kevy_podium_read(verdict->podium, number, &document));
        if (kevy_wording_has(document.wording, match->fields, wording))
            kept |= phrase->bits;
    }
    *bits = kept;
    return KEVY_OK;
}

static enum kevy_status judge_all(struct kevy_verdict *verdict, uint32_t document,
                                  struct kevy_sum *sum)
{
    const struct kevy_match *match = verdict->match;
    uint64_t bits = UINT64_MAX;

    if (sum->marks != match->wide_bits) {
        sum->score = 0;
        return KEVY_OK;
    }
    KEVY_TRY(keep_adjacent(verdict, document, &bits));
    for (size_t i = 0; i < kevy_match_phrase_count(match); i++) {
        if ((kevy_match_phrases(match)[i].bits & bits) == 0)
            sum->score = 0;
    }
    return KEVY_OK;
}

static enum kevy_status judge_any(struct kevy_verdict *verdict, uint32_t document,
                                  struct kevy_sum *sum)
{
    uint64_t bits = sum->marks;

    KEVY_TRY(keep_adjacent(verdict, document, &bits));
    for (size_t i = 0; i < verdict->quoted_count; i++) {
        struct kevy_term_source *source = &verdict->quoted[i];

        if ((source->marks & sum->marks) != 0 && (source->marks & bits) == 0) {
            kevy_posting_trail_seek(&source->trail, document);
            sum->score -= kevy_scorer_score(verdict->scorer, &source->trail, source->weight);
        }
    }
    return KEVY_OK;
}

enum kevy_status kevy_verdict_pass(struct kevy_verdict *verdict, uint32_t document,
                                   struct kevy_sum sum)
{
    if (verdict->match->needs_all)
        KEVY_TRY(judge_all(verdict, document, &sum));
    else if (sum.marks != 0)
        KEVY_TRY(judge_any(verdict, document, &sum));
    if (sum.score < verdict->podium->threshold)
        return KEVY_OK;
    return kevy_podium_add(verdict->podium, document, sum.score);
}
