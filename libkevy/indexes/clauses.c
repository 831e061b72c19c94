#include "indexes/clauses.h"

#include <inttypes.h>
#include <stddef.h>

#include "indexes/interval.h"
#include "indexes/rows.h"

#define KEYWORD(word) { #word, sizeof #word - 1 }, KEVY_##word

static const struct keyword {
    struct kevy_bytes word;
    enum kevy_clause clause;
} keywords[] = {
    { KEYWORD(LIMIT) }, { KEYWORD(FIELDS) },    { KEYWORD(CURSOR) }, { KEYWORD(FILTER) },
    { KEYWORD(REV) },   { KEYWORD(SORT) },      { KEYWORD(OFFSET) }, { KEYWORD(DISTINCT) },
    { KEYWORD(FACET) }, { KEYWORD(ALL) },       { KEYWORD(IN) },     { KEYWORD(TYPO) },
    { KEYWORD(EF) },    { KEYWORD(HIGHLIGHT) }, { KEYWORD(RRFK) },   { KEYWORD(BY) },
};

static const struct keyword *keyword_of(struct kevy_bytes word)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(keywords); i++) {
        if (word.len == keywords[i].word.len && kevy_bytes_is(word, keywords[i].word.data))
            return &keywords[i];
    }
    return NULL;
}

bool kevy_is_clause(struct kevy_bytes word)
{
    return keyword_of(word) != NULL;
}

/* Only one in capitals does, so that a field may be called "limit". */
static bool ends_list(struct kevy_bytes word)
{
    const struct keyword *keyword = keyword_of(word);

    return keyword != NULL && kevy_bytes_equal(word, keyword->word);
}

static enum kevy_status parse_filter(struct kevy_words *words, struct kevy_clauses *clauses)
{
    size_t bound_count = kevy_words_left(words) >= 2 ? kevy_bound_count(words->next[1]) : 0;

    if (bound_count == 0 || kevy_words_left(words) < 2 + bound_count)
        return KEVY_REFUSAL(words->error, "FILTER takes a field, and EQ value or RANGE min max");
    if (clauses->filter_count == KEVY_MAX_FILTERS)
        return KEVY_REFUSAL(words->error, "a query may have at most %d FILTERs", KEVY_MAX_FILTERS);
    clauses->filters[clauses->filter_count++] = words->next;
    words->next += 2 + bound_count;
    return KEVY_OK;
}

static enum kevy_status parse_sort(struct kevy_words *words, struct kevy_clauses *clauses)
{
    KEVY_TRY(kevy_words_take(words, &clauses->sort));
    clauses->sorts_down = kevy_words_accept(words, "DESC");
    if (clauses->sorts_down || kevy_words_accept(words, "ASC"))
        return KEVY_OK;
    return KEVY_REFUSAL(words->error, "SORT takes a field, and ASC or DESC");
}

static enum kevy_status parse_highlight(struct kevy_words *words, struct kevy_clauses *clauses)
{
    if (kevy_words_left(words) == 0 || ends_list(*words->next))
        return KEVY_OK;
    return kevy_words_list(words, ends_list, &clauses->highlight);
}

static enum kevy_status parse_arguments(struct kevy_words *words, enum kevy_clause clause,
                                        struct kevy_clauses *clauses)
{
    switch (clause) {
    case KEVY_LIMIT:
        return kevy_words_integer(words, 0, INT64_MAX, &clauses->limit);
    case KEVY_OFFSET:
        return kevy_words_integer(words, 0, INT64_MAX, &clauses->offset);
    case KEVY_TYPO:
        return kevy_words_integer(words, 0, KEVY_MAX_TYPOS, &clauses->typo);
    case KEVY_EF:
        return kevy_words_integer(words, 16, KEVY_MAX_QUERY_EF, &clauses->ef);
    case KEVY_CURSOR:
        return kevy_words_take(words, &clauses->cursor);
    case KEVY_DISTINCT:
        return kevy_words_take(words, &clauses->distinct);
    case KEVY_RRFK:
        return kevy_words_take(words, &clauses->rrfk);
    case KEVY_BY:
        return kevy_words_take(words, &clauses->by);
    case KEVY_FIELDS:
        KEVY_TRY(kevy_words_list(words, ends_list, &clauses->fields));
        return kevy_check_field_names(clauses->fields, words->error);
    case KEVY_FACET:
        return kevy_words_list(words, ends_list, &clauses->facets);
    case KEVY_IN:
        return kevy_words_list(words, ends_list, &clauses->in);
    case KEVY_FILTER:
        return parse_filter(words, clauses);
    case KEVY_SORT:
        return parse_sort(words, clauses);
    case KEVY_HIGHLIGHT:
        return parse_highlight(words, clauses);
    default:
        return KEVY_OK;
    }
}

static enum kevy_status parse_clause(struct kevy_words *words, unsigned allowed,
                                     struct kevy_clauses *clauses)
{
    const struct keyword *keyword = keyword_of(*words->next);

    if (keyword == NULL)
        return kevy_words_unexpected(words);
    if ((allowed & keyword->clause) == 0)
        return KEVY_REFUSAL(words->error, "this query does not take %s", keyword->word.data);
    if ((clauses->given & keyword->clause & ~KEVY_FILTER) != 0)
        return KEVY_REFUSAL(words->error, "%s is given twice", keyword->word.data);
    clauses->given |= keyword->clause;
    words->next++;
    return parse_arguments(words, keyword->clause, clauses);
}

static enum kevy_status check_paging(const struct kevy_clause_rules *rules,
                                     struct kevy_clauses *clauses, struct kevy_error *error)
{
    bool is_paged = (rules->allowed & KEVY_CURSOR) != 0 && (clauses->given & KEVY_UNPAGED) == 0;

    if (!is_paged && (clauses->given & KEVY_CURSOR) != 0)
        return KEVY_REFUSAL(error, "CURSOR does not go with SORT, DISTINCT, FACET or OFFSET");
    if (!is_paged && clauses->limit > rules->most_limit)
        return KEVY_REFUSAL(error, "LIMIT may be at most %" PRId64 " where no cursor goes on",
                            rules->most_limit);
    if ((clauses->given & KEVY_CURSOR) != 0 && clauses->cursor.len == 0)
        return KEVY_REFUSAL(error, "invalid cursor");
    if (kevy_bytes_equal(clauses->cursor, KEVY_BYTES("0")))
        clauses->cursor.len = 0;
    clauses->limit = (int64_t)kevy_min(clauses->limit, rules->most_limit);
    return KEVY_OK;
}

enum kevy_status kevy_clauses_parse(struct kevy_words *words, const struct kevy_clause_rules *rules,
                                    struct kevy_clauses *clauses_out)
{
    memset(clauses_out, 0, offsetof(struct kevy_clauses, filters));
    clauses_out->limit = rules->default_limit;
    while (kevy_words_left(words) > 0)
        KEVY_TRY(parse_clause(words, rules->allowed, clauses_out));
    if (clauses_out->offset == 0)
        clauses_out->given &= ~KEVY_OFFSET;
    return check_paging(rules, clauses_out, words->error);
}
