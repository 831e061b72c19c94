#include "indexes/text/tokens.h"

#include "tests/unit/main.h"

/* Each token is followed by its span. */
static const struct {
    const char *text;
    const char *tokens;
} cases[] = {
    { "", "" },
    { "foo_Bar don't x 7UP", "foo 0 3 bar 4 7 don 8 11 7up 16 19 " },
    { "Straße ΟΔΟΣ", "strasse 0 7 οδοσ 8 16 " },
    { "e\u0301cole é e\u0301", "école 0 7 " },
    { "ﬁ Ｒｕ", "fi 0 3 ru 4 10 " },
    { "ab—cd ™", "ab 0 2 cd 5 7 " },
    { "東京都Go語", "東京 0 6 京都 3 9 go 9 11 語 11 14 " },
    { "ｶﾞｰ・ス", "ガー 0 9 ス 12 15 " },
    { "\u1112\u1161\u11ab국", "한국 0 12 " },
    { "हिन्दी", "हिन्दी 0 18 " },
    { "ok\xffno\xed\xa0\x80go\xe6\x9d", "ok 0 2 no 3 5 go 8 10 " },
};

static enum kevy_status print_token(void *out, const struct kevy_text_token *token)
{
    if (token->class != KEVY_TOKEN_LETTER)
        kevy_buffer_printf(out, "%.*s %zu %zu ", (int)token->bytes.len, token->bytes.data,
                           token->start, token->end);
    return KEVY_OK;
}

START_TEST(a_text_gives_its_tokens_and_their_spans)
{
    struct kevy_buffer out = { 0 };

    ck_assert_int_eq(kevy_tokenize(kevy_bytes_of(cases[_i].text), print_token, &out), KEVY_OK);
    kevy_buffer_put(&out, "", 1);
    ck_assert_str_eq(out.data, cases[_i].tokens);
    kevy_buffer_free(&out);
}
END_TEST

static enum kevy_status count_token(void *count, const struct kevy_text_token *token)
{
    (void)token;
    ++*(size_t *)count;
    return KEVY_OK;
}

START_TEST(a_heap_of_marks_is_one_word)
{
    struct kevy_buffer text = { 0 };
    size_t count = 0;

    kevy_buffer_append(&text, KEVY_BYTES("a"));
    for (size_t i = 0; i < 100000; i++)
        kevy_buffer_append(&text, KEVY_BYTES("\u0301\u0316\u0344"));
    ck_assert_int_eq(kevy_tokenize(kevy_buffer_bytes(&text), count_token, &count), KEVY_OK);
    ck_assert_uint_eq(count, 1);
    kevy_buffer_free(&text);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_text_gives_its_tokens_and_their_spans, 0, KEVY_COUNT_OF(cases));
    tcase_add_test(tests, a_heap_of_marks_is_one_word);
}
