#include "base/buffer.h"
#include "base/glob.h"
#include "base/hash.h"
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

/* Trying each start in turn would take minutes. */
START_TEST(a_long_run_that_nearly_matches_everywhere_comes_to_an_end)
{
    static char pattern[300001];
    static char text[2 * sizeof pattern];

    memset(pattern, 'a', sizeof pattern - 1);
    memset(text, 'a', sizeof text - 1);
    pattern[0] = '*';
    pattern[sizeof pattern - 2] = 'b';
    ck_assert(!matches(pattern, text));
    text[sizeof text - 2] = 'b';
    ck_assert(matches(pattern, text));
}
END_TEST

static bool matches_at_some_start(struct kevy_bytes rest_of_pattern, struct kevy_bytes text)
{
    for (size_t start = 0; start < text.len; start++) {
        if (kevy_glob_match(rest_of_pattern, kevy_bytes_after(text, start), true))
            return true;
    }
    return false;
}

START_TEST(a_run_is_found_where_trying_each_start_finds_it)
{
    static const char *const elements[] = { "a", "A", "?", "[^b]", "[c-A]", "[xa]", "\\a" };
    char memory[1024];
    char text[9000];
    struct kevy_buffer pattern = kevy_buffer_over(memory, sizeof memory);
    uint64_t state = (uint64_t)_i;

    kevy_buffer_printf(&pattern, "*");
    for (uint64_t left = 30 + kevy_random(&state) % 150; left > 0; left--)
        kevy_buffer_printf(&pattern, "%s", elements[kevy_random(&state) % KEVY_COUNT_OF(elements)]);
    kevy_buffer_printf(&pattern, "b%s", _i % 3 == 0 ? "" : "*");
    memset(text, 'a', sizeof text);
    for (size_t at = kevy_random(&state) % sizeof text; at < sizeof text; at += 25)
        text[at] = 'B';
    text[sizeof text - 1] = _i % 2 == 0 ? 'b' : 'a';
    struct kevy_bytes whole = kevy_buffer_bytes(&pattern);
    struct kevy_bytes name = { text, sizeof text };

    ck_assert(kevy_glob_match(whole, name, true) ==
              matches_at_some_start(kevy_bytes_after(whole, 1), name));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_pattern_takes_what_redis_takes, 0, KEVY_COUNT_OF(examples));
    tcase_add_test(tests, a_lone_star_takes_the_empty_text);
    tcase_add_test(tests, case_can_be_ignored);
    tcase_add_test(tests, a_zero_byte_is_like_any_other);
    tcase_add_test(tests, many_stars_still_come_to_an_end);
    tcase_add_test(tests, a_long_run_that_nearly_matches_everywhere_comes_to_an_end);
    tcase_add_loop_test(tests, a_run_is_found_where_trying_each_start_finds_it, 0, 18);
}
