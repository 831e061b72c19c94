#include "indexes/text/question.h"

#include "base/limits.h"
#include "indexes/text/tokens.h"

struct parser {
    struct kevy_question *question;
    unsigned typos;
    struct kevy_error *error;
    struct kevy_bytes stretch; /* between two quotes, or outside them */
    struct kevy_question_branch branch;
    size_t word_count;
    size_t wide_count;
    size_t phrase_word_count;
};

static void begin_branch(struct parser *parser, unsigned typos)
{
    parser->branch =
        (struct kevy_question_branch){ .typos = typos, .start = parser->question->words.len };
}

static enum kevy_status add_word(struct parser *parser, const struct kevy_text_token *token)
{
    if (++parser->word_count > KEVY_MAX_MATCH_WORDS)
        return KEVY_REFUSAL(parser->error, "MATCH takes at most %d words", KEVY_MAX_MATCH_WORDS);
    kevy_put_blob(&parser->question->words, token->bytes);
    if (parser->branch.word_count++ > 0)
        parser->branch.form = KEVY_BRANCH_PHRASE;
    else if (token->class == KEVY_TOKEN_LONE)
        parser->branch.form = KEVY_BRANCH_CHARACTER;
    return KEVY_OK;
}

static struct kevy_bytes first_word(const struct kevy_question *question,
                                    const struct kevy_question_branch *branch)
{
    struct kevy_reader words = kevy_branch_words(question, branch);

    return kevy_read_blob(&words);
}

/* For a branch of one word. */
static bool is_repeat(const struct kevy_question *question,
                      const struct kevy_question_branch *branch)
{
    const struct kevy_question_branch *earlier =
        KEVY_ITEMS(&question->branches, struct kevy_question_branch);

    for (size_t i = 0; i < KEVY_ITEM_COUNT(&question->branches, struct kevy_question_branch); i++) {
        if (earlier[i].form == branch->form && earlier[i].typos == branch->typos &&
            kevy_bytes_equal(first_word(question, &earlier[i]), first_word(question, branch)))
            return true;
    }
    return false;
}

/* Each wide branch costs a walk of the dictionary, so one that adds nothing is left out. */
static enum kevy_status end_branch(struct parser *parser)
{
    const struct kevy_question_branch *branch = &parser->branch;

    if (parser->question->words.failed)
        return KEVY_NO_MEMORY;
    if (kevy_branch_is_wide(branch) && is_repeat(parser->question, branch))
        return KEVY_OK;
    parser->wide_count += kevy_branch_is_wide(branch);
    parser->phrase_word_count += branch->form == KEVY_BRANCH_PHRASE ? branch->word_count : 0;
    if (parser->wide_count > KEVY_MAX_WIDE_WORDS)
        return KEVY_REFUSAL(parser->error, "MATCH takes at most %d prefixes and words under TYPO",
                            KEVY_MAX_WIDE_WORDS);
    if (parser->phrase_word_count > KEVY_MAX_PHRASE_WORDS)
        return KEVY_REFUSAL(parser->error, "MATCH takes at most %d words in phrases",
                            KEVY_MAX_PHRASE_WORDS);
    if (branch->word_count > 0)
        kevy_buffer_put(&parser->question->branches, branch, sizeof *branch);
    return KEVY_OK;
}

static enum kevy_status visit_plain(void *context, const struct kevy_text_token *token)
{
    struct parser *parser = context;
    bool is_prefix = token->end < parser->stretch.len && parser->stretch.data[token->end] == '*';

    if (token->class == KEVY_TOKEN_LETTER && !is_prefix)
        return KEVY_OK;
    begin_branch(parser, is_prefix ? 0 : parser->typos);
    KEVY_TRY(add_word(parser, token));
    if (is_prefix)
        parser->branch.form = KEVY_BRANCH_PREFIX;
    return end_branch(parser);
}

static enum kevy_status visit_quoted(void *context, const struct kevy_text_token *token)
{
    return token->class == KEVY_TOKEN_LETTER ? KEVY_OK : add_word(context, token);
}

static enum kevy_status parse_plain(struct parser *parser, const char *start, const char *end)
{
    parser->stretch = (struct kevy_bytes){ start, (size_t)(end - start) };
    return kevy_tokenize(parser->stretch, visit_plain, parser);
}

static enum kevy_status parse_quoted(struct parser *parser, const char *start, const char *end)
{
    begin_branch(parser, 0);
    KEVY_TRY(
        kevy_tokenize((struct kevy_bytes){ start, (size_t)(end - start) }, visit_quoted, parser));
    return end_branch(parser);
}

static const char *find_quote(const char *start, const char *end)
{
    return memchr(start, '"', (size_t)(end - start));
}

enum kevy_status kevy_question_parse(struct kevy_question *question, struct kevy_bytes text,
                                     unsigned typos, struct kevy_error *error)
{
    struct parser parser = { question, typos, .error = error };
    const char *at = text.data;
    const char *end = text.data + text.len;
    const char *opening;
    const char *closing;

    while ((opening = find_quote(at, end)) != NULL &&
           (closing = find_quote(opening + 1, end)) != NULL) {
        KEVY_TRY(parse_plain(&parser, at, opening));
        KEVY_TRY(parse_quoted(&parser, opening + 1, closing));
        at = closing + 1;
    }
    KEVY_TRY(parse_plain(&parser, at, end));
    return question->branches.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

void kevy_question_free(struct kevy_question *question)
{
    kevy_buffer_free(&question->branches);
    kevy_buffer_free(&question->words);
}
