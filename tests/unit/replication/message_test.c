#include "replication/message.h"
#include "tests/unit/main.h"

static struct kevy_token through_words(struct kevy_token token)
{
    struct kevy_token_words words = kevy_words_of_token(token);

    return kevy_token_of_words(kevy_bytes_of(words.id), kevy_bytes_of(words.offset));
}

START_TEST(a_token_comes_through_psync_whole)
{
    static const struct kevy_token tokens[] = {
        { 1, 0, 0 },
        { UINT64_MAX, INT64_MAX, UINT64_MAX },
        { 0x0123456789abcdef, 1024, 0xfedcba9876543210 },
    };

    for (size_t i = 0; i < KEVY_COUNT_OF(tokens); i++)
        ck_assert(kevy_token_equal(through_words(tokens[i]), tokens[i]));
}
END_TEST

START_TEST(no_token_asks_for_a_full_sync_as_redis_does)
{
    struct kevy_token_words words = kevy_words_of_token((struct kevy_token){ 0 });

    ck_assert_str_eq(words.id, "?");
    ck_assert_str_eq(words.offset, "-1");
    ck_assert_uint_eq(through_words((struct kevy_token){ 0 }).epoch, 0);
}
END_TEST

START_TEST(malformed_words_name_no_state)
{
    struct kevy_token_words words = kevy_words_of_token((struct kevy_token){ 1, 2, 3 });

    ck_assert_uint_eq(kevy_token_of_words(kevy_bytes_of(words.id + 1), KEVY_BYTES("2")).epoch, 0);
    ck_assert_uint_eq(kevy_token_of_words(kevy_bytes_of(words.id), KEVY_BYTES("-2")).epoch, 0);
    ck_assert_uint_eq(kevy_token_of_words(kevy_bytes_of(words.id), KEVY_BYTES("two")).epoch, 0);
}
END_TEST

START_TEST(a_publication_is_read_only_when_whole)
{
    struct kevy_buffer bytes = { 0 };
    struct kevy_publication read;

    kevy_publication_put(&bytes,
                         (struct kevy_publication){ true, KEVY_BYTES("news"), KEVY_BYTES("text") });
    for (size_t len = 0; len <= bytes.len; len++) {
        struct kevy_reader reader = kevy_reader_of((struct kevy_bytes){ bytes.data, len });
        bool is_whole = len == bytes.len;

        ck_assert(kevy_publication_read(&reader, &read) == is_whole);
        ck_assert_uint_eq(kevy_reader_rest(&reader).len, is_whole ? 0 : len);
    }
    ck_assert(read.is_sharded);
    ck_assert(kevy_bytes_is(read.channel, "news") && kevy_bytes_is(read.text, "text"));
    kevy_buffer_free(&bytes);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_publication_is_read_only_when_whole);
    tcase_add_test(tests, a_token_comes_through_psync_whole);
    tcase_add_test(tests, no_token_asks_for_a_full_sync_as_redis_does);
    tcase_add_test(tests, malformed_words_name_no_state);
}
