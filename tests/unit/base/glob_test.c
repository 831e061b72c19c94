#include "base/glob.h"
#include "tests/unit/main.h"

static bool matches(const char *pattern, const char *text)
{
    return kevy_glob_match(kevy_bytes_of(pattern), kevy_bytes_of(text), false);
}

static const struct {
    const char *pattern;
    const char *taken;
    const char *refused;
} examples[] = {
    { "", "", "a" },
    { "**", "a", "" },
    { "user:*", "user:", "user" },
    { "*:1", "a:1:1", "a:1:2" },
    { "a**b*c", "abbcbc", "abbcb" },
    { "h?llo", "hello", "hllo" },
    { "[ac-e]", "d", "b" },
    { "[^ac-e]", "b", "d" },
    { "[e-c]", "d", "-" },
    { "[!a]", "!", "b" },
    { "[-a]", "-", "A" },
    { "[a-]", "^", "-" },
    { "[a-", "-", "b" },
    { "[^]", "]", "" },
    { "[\\]-a]", "-", "^" },
    { "[a-\xff]", "\xe9", "A" },
    { "\\*", "*", "a" },
    { "a\\", "a\\", "a" },
    { "a", "a", "A" },
};

START_TEST(a_pattern_takes_what_redis_takes)
{
    ck_assert(matches(examples[_i].pattern, examples[_i].taken));
    ck_assert(!matches(examples[_i].pattern, examples[_i].refused));
}
END_TEST

START_TEST(a_lone_star_takes_the_empty_text)
{
    ck_assert(matches("*", ""));
}
END_TEST

START_TEST(case_can_be_ignored)
{
    ck_assert(kevy_glob_match(KEVY_BYTES("Max[A-D]*S"), KEVY_BYTES("mAXclients"), true));
    ck_assert(!kevy_glob_match(KEVY_BYTES("[^A]"), KEVY_BYTES("a"), true));
}
END_TEST

START_TEST(a_zero_byte_is_like_any_other)
{
    ck_assert(kevy_glob_match(KEVY_BYTES("a\0?*c"), KEVY_BYTES("a\0\0bc"), false));
    ck_assert(!kevy_glob_match(KEVY_BYTES("a"), KEVY_BYTES("a\0"), false));
}
END_TEST

START_TEST(many_stars_still_come_to_an_end)
{
    static char pattern[2002];
    static char text[100001];

    for (size_t i = 0; i < sizeof pattern - 1; i++)
        pattern[i] = i % 2 == 0 ? 'a' : '*';
    pattern[sizeof pattern - 2] = 'b';
    memset(text, 'a', sizeof text - 1);
    ck_assert(!matches(pattern, text));
    text[sizeof text - 2] = 'b';
    ck_assert(matches(pattern, text));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_pattern_takes_what_redis_takes, 0, KEVY_COUNT_OF(examples));
    tcase_add_test(tests, a_lone_star_takes_the_empty_text);
    tcase_add_test(tests, case_can_be_ignored);
    tcase_add_test(tests, a_zero_byte_is_like_any_other);
    tcase_add_test(tests, many_stars_still_come_to_an_end);
}
