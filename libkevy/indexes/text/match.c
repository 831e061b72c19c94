#include "indexes/text/match.h"

#include <stdlib.h>

#include "base/ordering.h"
#include "indexes/text/trail.h"
#include "indexes/text/widen.h"

const struct kevy_clause_rules kevy_match_rules = {
    .allowed = KEVY_ALL | KEVY_LIMIT | KEVY_IN | KEVY_TYPO | KEVY_FILTER | KEVY_UNPAGED |
               KEVY_HIGHLIGHT | KEVY_FIELDS,
    .default_limit = 10,
    .most_limit = KEVY_MAX_MATCH_ROWS,
};

struct gathering {
    struct kevy_match *match;
    struct kevy_error *error;
    struct kevy_term pattern; /* for those of the branch at hand */
    size_t phrase_word_count;
};

static enum kevy_status find_field(const struct kevy_index_spec *spec, struct kevy_bytes name,
                                   uint64_t *fields, struct kevy_error *error)
{
    for (size_t field = 0; field < spec->key_count; field++) {
        if (kevy_bytes_equal(spec->columns[field].name, name)) {
            *fields |= (uint64_t)1 << field;
            return KEVY_OK;
        }
    }
    return KEVY_REFUSAL(error, "the index " KEVY_QUOTED " does not search the field " KEVY_QUOTED,
                        KEVY_QUOTE(spec->name), KEVY_QUOTE(name));
}

static enum kevy_status find_fields(const struct kevy_index_spec *spec, struct kevy_word_list names,
                                    uint64_t *fields_out, struct kevy_error *error)
{
    *fields_out = 0;
    for (size_t i = 0; i < names.count; i++)
        KEVY_TRY(find_field(spec, names.words[i], fields_out, error));
    if (names.count == 0 || (size_t)__builtin_popcountll(*fields_out) == spec->key_count)
        *fields_out = KEVY_ALL_FIELDS;
    return KEVY_OK;
}

enum kevy_status kevy_refuse_many_terms(struct kevy_error *error)
{
    return KEVY_REFUSAL(error, "the words of a MATCH may stand for at most %d tokens",
                        KEVY_MAX_MATCH_TOKENS);
}

static enum kevy_status merge_repeats(struct gathering *gathering)
{
    struct kevy_match *match = gathering->match;
    struct kevy_term *terms = kevy_match_terms(match);
    size_t count = kevy_match_term_count(match);
    struct kevy_term *last = terms;

    if (count == 0)
        return KEVY_OK;
    qsort(terms, count, sizeof *terms, kevy_bytes_order);
    for (const struct kevy_term *term = terms + 1; term < terms + count; term++) {
        if (!kevy_bytes_equal(term->listing.token, last->listing.token))
            *++last = *term;
        last->is_free |= term->is_free;
        last->is_needed |= term->is_needed;
        last->wide_bits |= term->wide_bits;
        last->phrase_bits |= term->phrase_bits;
    }
    kevy_buffer_end_at(&match->terms, (char *)(last + 1));
    return last - terms < KEVY_MAX_MATCH_TOKENS ? KEVY_OK
                                                : kevy_refuse_many_terms(gathering->error);
}

static enum kevy_status add_term(void *context, const struct kevy_listing *listing)
{
    struct gathering *gathering = context;
    struct kevy_match *match = gathering->match;

    gathering->pattern.listing = *listing;
    kevy_buffer_put(&match->terms, &gathering->pattern, sizeof gathering->pattern);
    if (match->terms.failed)
        return KEVY_NO_MEMORY;
    return kevy_match_term_count(match) < (size_t)2 * KEVY_MAX_MATCH_TOKENS
               ? KEVY_OK
               : merge_repeats(gathering);
}

static enum kevy_status add_word(struct gathering *gathering, struct kevy_bytes word)
{
    struct kevy_listing listing;

    KEVY_TRY(kevy_dictionary_find(gathering->match->index, word, &listing));
    return add_term(gathering, &listing);
}

static enum kevy_status add_phrase(struct gathering *gathering,
                                   const struct kevy_question_branch *branch)
{
    struct kevy_match *match = gathering->match;
    struct kevy_reader words = kevy_branch_words(&match->question, branch);
    struct kevy_phrase phrase = { .start = match->wordings.len };

    if (!match->index->spec.has_positions)
        return KEVY_REFUSAL(gathering->error,
                            "a phrase needs an index WITH POSITIONS, and " KEVY_QUOTED " is not",
                            KEVY_QUOTE(match->index->spec.name));
    for (size_t i = 0; i < branch->word_count; i++) {
        uint64_t bit = (uint64_t)1 << gathering->phrase_word_count++;

        gathering->pattern = (struct kevy_term){ .is_needed = true, .phrase_bits = bit };
        KEVY_TRY(add_word(gathering, kevy_read_blob(&words)));
        kevy_put_varint(&match->wordings, gathering->pattern.listing.number);
        phrase.bits |= bit;
    }
    phrase.len = match->wordings.len - phrase.start;
    kevy_buffer_put(&match->phrases, &phrase, sizeof phrase);
    return match->wordings.failed || match->phrases.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status add_wide(struct gathering *gathering,
                                 const struct kevy_question_branch *branch, struct kevy_bytes word)
{
    struct kevy_match *match = gathering->match;
    struct kevy_widening widening = { match->index, add_term, gathering };

    gathering->pattern = (struct kevy_term){ .is_free = true, .wide_bits = match->wide_bits + 1 };
    match->wide_bits |= gathering->pattern.wide_bits;
    if (branch->form != KEVY_BRANCH_WORD)
        KEVY_TRY(kevy_widen_prefix(&widening, word));
    if (branch->form == KEVY_BRANCH_CHARACTER)
        KEVY_TRY(kevy_widen_backward(&widening, word));
    return branch->typos > 0 ? kevy_widen_typos(&widening, word, branch->typos) : KEVY_OK;
}

static enum kevy_status add_branch(struct gathering *gathering,
                                   const struct kevy_question_branch *branch)
{
    struct kevy_reader words = kevy_branch_words(&gathering->match->question, branch);

    if (branch->form == KEVY_BRANCH_PHRASE)
        return add_phrase(gathering, branch);
    if (kevy_branch_is_wide(branch))
        return add_wide(gathering, branch, kevy_read_blob(&words));
    gathering->pattern = (struct kevy_term){ .is_free = true, .is_needed = true };
    return add_word(gathering, kevy_read_blob(&words));
}

static uint32_t count_in_block(const struct kevy_block *block, uint64_t fields)
{
    uint32_t count = 0;

    if ((block->fields & ~fields) == 0)
        return block->header.count;
    for (size_t at = 0; (block->fields & fields) != 0 && at < block->header.count; at++)
        count += kevy_block_frequency(block, at, fields) > 0;
    return count;
}

static uint32_t count_documents(const struct kevy_match *match, const struct kevy_listing *listing)
{
    uint32_t count = 0;

    if (listing->postings != NULL && match->fields == KEVY_ALL_FIELDS)
        return listing->postings->count;
    for (struct kevy_posting_trail trail = kevy_posting_trail_of(match->index, listing);
         trail.document != KEVY_NO_DOCUMENT; kevy_posting_trail_skip_blocks(&trail, 1))
        count += count_in_block(&trail.block, match->fields);
    return count;
}

static enum kevy_status gather_terms(struct kevy_match *match, struct kevy_error *error)
{
    const struct kevy_buffer *branches = &match->question.branches;
    size_t branch_count = KEVY_ITEM_COUNT(branches, struct kevy_question_branch);
    struct gathering gathering = { match, .error = error };

    for (size_t i = 0; i < branch_count; i++)
        KEVY_TRY(add_branch(&gathering, KEVY_ITEMS(branches, struct kevy_question_branch) + i));
    KEVY_TRY(merge_repeats(&gathering));
    for (size_t i = 0; i < kevy_match_term_count(match); i++)
        kevy_match_terms(match)[i].count =
            count_documents(match, &kevy_match_terms(match)[i].listing);
    match->needs_all |= branch_count == 1 && match->wide_bits == 0;
    return KEVY_OK;
}

enum kevy_status kevy_match_open(struct kevy_match *match, struct kevy_index *index,
                                 struct kevy_bytes text, const struct kevy_clauses *clauses,
                                 struct kevy_error *error)
{
    *match = (struct kevy_match){ index, .needs_all = clauses->given & KEVY_ALL };
    KEVY_TRY(find_fields(&index->spec, clauses->in, &match->fields, error));
    KEVY_TRY(find_fields(&index->spec, clauses->highlight, &match->highlighted_fields, error));
    KEVY_TRY(kevy_question_parse(&match->question, text, (unsigned)clauses->typo, error));
    return gather_terms(match, error);
}

void kevy_match_close(struct kevy_match *match)
{
    kevy_buffer_free(&match->terms);
    kevy_buffer_free(&match->phrases);
    kevy_buffer_free(&match->wordings);
    kevy_question_free(&match->question);
}
