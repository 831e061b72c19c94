/* Finds a hit's matched tokens in the row itself, and so needs no positions. */
#include <stdlib.h>

#include "base/ordering.h"
#include "indexes/rows.h"
#include "indexes/text/match.h"
#include "indexes/text/tokens.h"

struct span {
    size_t start;
    size_t end;
    bool is_matched;
};

struct highlighter {
    const struct kevy_match *match;
    struct kevy_buffer spans; /* of the tokens that are terms */
    uint64_t first_bits;      /* of the phrases */
    uint64_t reached_bits;    /* of the words up to which the last tokens spell a phrase */
};

static void mark_phrases(struct highlighter *highlighter)
{
    const struct kevy_match *match = highlighter->match;
    struct span *end = (struct span *)(void *)(highlighter->spans.data + highlighter->spans.len);

    for (size_t i = 0; i < kevy_match_phrase_count(match); i++) {
        uint64_t bits = kevy_match_phrases(match)[i].bits;

        if ((bits & ~(bits >> 1) & highlighter->reached_bits) == 0)
            continue;
        for (struct span *span = end - __builtin_popcountll(bits); span < end; span++)
            span->is_matched = true;
    }
}

static enum kevy_status visit(void *context, const struct kevy_text_token *token)
{
    struct highlighter *highlighter = context;
    const struct kevy_match *match = highlighter->match;

    if (token->class == KEVY_TOKEN_LETTER)
        return KEVY_OK;
    const struct kevy_term *term =
        bsearch(&token->bytes, kevy_match_terms(match), kevy_match_term_count(match), sizeof *term,
                kevy_bytes_order);

    highlighter->reached_bits = (highlighter->reached_bits << 1 | highlighter->first_bits) &
                                (term != NULL ? term->phrase_bits : 0);
    if (term == NULL)
        return KEVY_OK;
    kevy_buffer_put(&highlighter->spans, &(struct span){ token->start, token->end, term->is_free },
                    sizeof(struct span));
    if (highlighter->spans.failed)
        return KEVY_NO_MEMORY;
    mark_phrases(highlighter);
    return KEVY_OK;
}

/* Writes nothing, and says so, if there is no match. */
static bool reply_spans(struct kevy_reply *reply, struct kevy_bytes field,
                        const struct kevy_buffer *buffer)
{
    const struct span *spans = KEVY_ITEMS(buffer, struct span);
    size_t matched_count = 0;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(buffer, struct span); i++)
        matched_count += spans[i].is_matched;
    if (matched_count == 0)
        return false;
    kevy_reply_array(reply, 1 + 2 * matched_count);
    kevy_reply_bulk(reply, field);
    for (size_t i = 0; i < KEVY_ITEM_COUNT(buffer, struct span); i++) {
        if (spans[i].is_matched) {
            kevy_reply_scalar(reply, kevy_scalar_of_integer((int64_t)spans[i].start));
            kevy_reply_scalar(reply, kevy_scalar_of_integer((int64_t)spans[i].end));
        }
    }
    return true;
}

static enum kevy_status write_fields(struct highlighter *highlighter, const struct kevy_key *row,
                                     struct kevy_reply *reply)
{
    const struct kevy_match *match = highlighter->match;
    const struct kevy_index_spec *spec = &match->index->spec;
    size_t mark = kevy_reply_mark(reply);
    size_t count = 0;
    struct kevy_bytes text;

    for (size_t field = 0; field < spec->key_count; field++) {
        if (((match->fields & match->highlighted_fields) >> field & 1) == 0)
            continue;
        highlighter->spans.len = 0;
        highlighter->reached_bits = 0;
        KEVY_TRY(kevy_key_field(row, spec->columns[field].name, &text));
        KEVY_TRY(kevy_tokenize(text, visit, highlighter));
        count += reply_spans(reply, spec->columns[field].name, &highlighter->spans);
    }
    return kevy_reply_array_at(reply, mark, count);
}

static enum kevy_status write_highlights(const struct kevy_extras *extras,
                                         const struct kevy_key *row, struct kevy_reply *reply)
{
    struct highlighter highlighter = { .match = extras->context };

    for (size_t i = 0; i < kevy_match_phrase_count(highlighter.match); i++) {
        uint64_t bits = kevy_match_phrases(highlighter.match)[i].bits;

        highlighter.first_bits |= bits & -bits;
    }
    enum kevy_status status = write_fields(&highlighter, row, reply);

    kevy_buffer_free(&highlighter.spans);
    return status;
}

struct kevy_extras kevy_match_highlights(struct kevy_match *match)
{
    return (struct kevy_extras){ 1, write_highlights, match };
}
