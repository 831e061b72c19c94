/* Block-max MaxScore, a pane of documents at a time. In each, the commonest terms whose bounds
 * together stay below the threshold cannot make a hit alone, so they are only looked up for the
 * candidates of the others. If all branches are needed, the one with the fewest postings leads. */
#include <stdlib.h>

#include "indexes/text/verdict.h"

/* The first panes are small, since nothing can be passed over until there is a threshold. Each
 * costs a look at every term, so many terms get wider ones. */
enum { FIRST_PANE = 128, USUAL_PANE = 2048, PANE_PER_TERM = 4 };

struct search {
    const struct kevy_match *match;
    struct kevy_scorer scorer;
    struct kevy_term_source *sources; /* the rarest first */
    struct kevy_term_source *sources_end;
    struct kevy_pane pane;
    struct kevy_podium podium;
    struct kevy_verdict verdict;
};

static int by_count(const void *left_source, const void *right_source)
{
    uint32_t left = ((const struct kevy_term_source *)left_source)->term->count;
    uint32_t right = ((const struct kevy_term_source *)right_source)->term->count;

    return (left > right) - (left < right);
}

/* False if a term that is needed is in no document here. */
static bool make_sources(struct search *search, struct kevy_statistics *statistics)
{
    const struct kevy_match *match = search->match;

    for (size_t i = 0; i < kevy_match_term_count(match); i++) {
        const struct kevy_term *term = &kevy_match_terms(match)[i];
        bool is_needed = match->needs_all && term->is_needed;

        if (term->count == 0 && is_needed)
            return false;
        if (term->count == 0)
            continue;
        struct kevy_term_source *source = search->sources_end++;

        *source = kevy_source_of(&search->scorer, term, kevy_statistics_count(statistics, term));
        source->is_needed = is_needed;
        kevy_verdict_note(&search->verdict, source);
    }
    qsort(search->sources, (size_t)(search->sources_end - search->sources), sizeof *search->sources,
          by_count);
    return true;
}

/* The bit of the wide branch with the fewest postings, if that has fewer than `least`. */
static uint64_t find_cheapest_wide(const struct search *search, uint64_t least)
{
    uint64_t counts[KEVY_MAX_WIDE_WORDS] = { 0 };
    uint64_t cheapest = 0;

    for (const struct kevy_term_source *source = search->sources; source < search->sources_end;
         source++) {
        for (uint64_t bits = source->marks; bits != 0; bits &= bits - 1)
            counts[__builtin_ctzll(bits)] += source->term->count;
    }
    for (uint64_t bits = search->match->wide_bits; bits != 0; bits &= bits - 1) {
        if (counts[__builtin_ctzll(bits)] < least) {
            least = counts[__builtin_ctzll(bits)];
            cheapest = bits & -bits;
        }
    }
    return cheapest;
}

/* A wide branch that has a needed term is never cheaper than that, so such a term leads alone or
 * not at all. */
static void let_cheapest_branch_lead(struct search *search)
{
    struct kevy_term_source *rarest = search->sources;

    while (rarest < search->sources_end && !rarest->is_needed)
        rarest++;
    uint64_t wide =
        find_cheapest_wide(search, rarest < search->sources_end ? rarest->term->count : UINT64_MAX);

    for (struct kevy_term_source *source = search->sources; source < search->sources_end; source++)
        source->leads = wide != 0 ? (source->marks & wide) != 0 : source == rarest;
}

static void let_essential_terms_lead(struct search *search)
{
    uint64_t others = 0;

    for (struct kevy_term_source *source = search->sources_end; source-- > search->sources;) {
        source->leads = others + source->bound >= search->podium.threshold;
        others += source->leads ? 0 : source->bound;
    }
}

/* No document before it can be a candidate. */
static uint32_t find_start(const struct search *search)
{
    uint32_t start = KEVY_NO_DOCUMENT;

    for (const struct kevy_term_source *source = search->sources; source < search->sources_end;
         source++) {
        if ((source->leads || !search->match->needs_all) && source->trail.document < start)
            start = source->trail.document;
    }
    return start > search->pane.end ? start : search->pane.end;
}

/* A term that has a block's base in the pane is likely to be there, so its postings stay unread. */
static uint64_t bound_in_pane(const struct search *search, struct kevy_term_source *source)
{
    const struct kevy_pane *pane = &search->pane;
    struct kevy_posting_trail *trail = &source->trail;

    if (trail->document >= pane->end)
        return 0;
    size_t first = kevy_posting_trail_blocks_up_to(trail, pane->start);
    size_t last = kevy_posting_trail_blocks_up_to(trail, pane->end - 1);

    if (last > first)
        return kevy_source_bound(&search->scorer, source, first, last);
    kevy_posting_trail_seek(trail, pane->start);
    return trail->document < pane->end ? kevy_source_bound(&search->scorer, source, 0, 0) : 0;
}

/* Returns their sum. */
static uint64_t set_bounds(struct search *search)
{
    uint64_t sum = 0;

    for (struct kevy_term_source *source = search->sources; source < search->sources_end;
         source++) {
        source->bound = bound_in_pane(search, source);
        sum += source->bound;
    }
    return sum;
}

/* What a document must have besides, to reach the threshold with at most `others`. */
static uint64_t shortfall(const struct search *search, uint64_t others)
{
    return search->podium.threshold > others ? search->podium.threshold - others : 1;
}

static void add_up(struct search *search, uint64_t bound)
{
    struct kevy_pane *pane = &search->pane;
    uint64_t left = bound;

    for (struct kevy_term_source *source = search->sources; source < search->sources_end;
         source++) {
        if (source->leads && source->bound > 0) {
            kevy_pane_lead(pane, source, shortfall(search, bound - source->bound));
            left -= source->bound;
        }
    }
    kevy_pane_list(pane);
    for (struct kevy_term_source *source = search->sources;
         source < search->sources_end && pane->candidate_count > 0; source++) {
        if (!source->leads && (source->bound > 0 || source->is_needed)) {
            kevy_pane_follow(pane, source, shortfall(search, left));
            left -= source->bound;
        }
    }
}

static enum kevy_status search_pane(struct search *search)
{
    const struct kevy_pane *pane = &search->pane;
    uint64_t bound = set_bounds(search);

    if (bound < search->podium.threshold)
        return KEVY_OK;
    if (!search->match->needs_all)
        let_essential_terms_lead(search);
    add_up(search, bound);
    for (size_t i = 0; i < pane->candidate_count; i++) {
        const struct kevy_sum *sum = kevy_pane_sum(pane, pane->candidates[i]);

        if (sum->score >= search->podium.threshold)
            KEVY_TRY(kevy_verdict_pass(&search->verdict, pane->candidates[i], *sum));
    }
    return KEVY_OK;
}

static enum kevy_status search_panes(struct search *search)
{
    size_t document_end = kevy_text_of(search->match->index)->documents.serials.end;
    size_t term_count = (size_t)(search->sources_end - search->sources);
    size_t widest = kevy_max(USUAL_PANE, PANE_PER_TERM * term_count);
    uint32_t start;

    if (search->match->needs_all)
        let_cheapest_branch_lead(search);
    KEVY_TRY(kevy_pane_open(&search->pane, &search->scorer, widest));
    for (size_t width = FIRST_PANE; (start = find_start(search)) < document_end;
         width = kevy_min(2 * width, widest)) {
        kevy_pane_move(&search->pane, start, (uint32_t)kevy_min(start + width, document_end));
        KEVY_TRY(search_pane(search));
    }
    return kevy_podium_flush(&search->podium);
}

enum kevy_status kevy_match_search(const struct kevy_match *match, struct kevy_bytes statistics,
                                   struct kevy_selection *selection)
{
    struct kevy_statistics sum = kevy_statistics_of(match, statistics);
    struct search search;

    kevy_selection_show_scores(selection, true, KEVY_SCORE_DECIMALS);
    if (kevy_match_term_count(match) == 0 || sum.total_length == 0)
        return KEVY_OK;
    search.sources = search.sources_end =
        malloc(kevy_match_term_count(match) * sizeof *search.sources);
    if (search.sources == NULL)
        return KEVY_NO_MEMORY;
    search.match = match;
    search.scorer = kevy_scorer_of(match, &sum);
    search.pane = (struct kevy_pane){ 0 };
    kevy_podium_open(&search.podium, match->index, selection);
    kevy_verdict_open(&search.verdict, match, &search.scorer, &search.podium);
    enum kevy_status status = make_sources(&search, &sum) ? search_panes(&search) : KEVY_OK;

    kevy_podium_close(&search.podium);
    kevy_pane_close(&search.pane);
    free(search.sources);
    return status;
}
