/* Splits documents and queries alike into tokens.
 *
 * A *word* is a run of letters, marks and digits, in NFKC and case-folded. A run of Han, kana or
 * hangul gives its overlapping *pairs* of characters instead. All else, invalid UTF-8 included,
 * only parts tokens. So a token is valid UTF-8 and has no zero byte. */
#ifndef KEVY_INDEXES_TEXT_TOKENS_H
#define KEVY_INDEXES_TEXT_TOKENS_H
#include "base/buffer.h"
#include "base/status.h"

enum kevy_token_class {
    KEVY_TOKEN_WORD,
    KEVY_TOKEN_PAIR,
    KEVY_TOKEN_LONE,   /* a run of one character of the scripts that go in pairs */
    KEVY_TOKEN_LETTER, /* a word of one character, which is too short to be indexed */
};

struct kevy_text_token {
    struct kevy_bytes bytes; /* lent for the visit */
    enum kevy_token_class class;
    size_t start; /* in the text */
    size_t end;
};

typedef enum kevy_status kevy_token_visitor(void *context, const struct kevy_text_token *token);

/* Stops at the first status that is not KEVY_OK. */
enum kevy_status kevy_tokenize(struct kevy_bytes text, kevy_token_visitor *visit, void *context);

/* The length of the first character of a token, or of the rest of one. */
static inline size_t kevy_character_len(struct kevy_bytes token)
{
    uint8_t lead = (uint8_t)token.data[0];

    return 1 + (size_t)(lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
}

bool kevy_token_is_pair(struct kevy_bytes token);
#endif
