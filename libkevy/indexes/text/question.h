/* The text of a query, as *branches*: words, prefixes and phrases. */
#ifndef KEVY_INDEXES_TEXT_QUESTION_H
#define KEVY_INDEXES_TEXT_QUESTION_H
#include "base/codec.h"
#include "indexes/refusal.h"

enum kevy_branch_form {
    KEVY_BRANCH_WORD,
    KEVY_BRANCH_CHARACTER, /* stands for itself and for the pairs that have it */
    KEVY_BRANCH_PREFIX,
    KEVY_BRANCH_PHRASE, /* of two words or more */
};

struct kevy_question_branch {
    enum kevy_branch_form form;
    unsigned typos;
    size_t word_count;
    size_t start; /* of its words, which are blobs in `words` */
};

/* Zeroed at first. Pairs with kevy_question_free(), after a refusal too. */
struct kevy_question {
    struct kevy_buffer branches;
    struct kevy_buffer words;
};

/* Refuses a text that passes one of the limits. */
enum kevy_status kevy_question_parse(struct kevy_question *question, struct kevy_bytes text,
                                     unsigned typos, struct kevy_error *error);
void kevy_question_free(struct kevy_question *question);

/* Whether it may stand for several tokens. */
static inline bool kevy_branch_is_wide(const struct kevy_question_branch *branch)
{
    return branch->form == KEVY_BRANCH_CHARACTER || branch->form == KEVY_BRANCH_PREFIX ||
           branch->typos > 0;
}

static inline struct kevy_reader kevy_branch_words(const struct kevy_question *question,
                                                   const struct kevy_question_branch *branch)
{
    return kevy_reader_of(kevy_bytes_after(kevy_buffer_bytes(&question->words), branch->start));
}
#endif
