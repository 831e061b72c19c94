/* Runs each target over its seeds and findings, with any compiler. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/target.h"
#include "tests/unit/main.h"

enum { LONGEST_SWEPT_BYTES = 400 };

struct replay {
    struct sink sink;
    const struct target *target;
    size_t count;
};

static void run(struct sink *sink, struct kevy_bytes input)
{
    struct replay *replay = (struct replay *)sink;
    struct kevy_bytes copy = exact_copy(input);

    replay->target->run(copy);
    replay->count++;
    free((void *)copy.data);
}

/* "make check" says in the environment where the sources are. */
static void replay_inputs(struct replay *replay)
{
    const char *sources = getenv("srcdir");
    char inputs[PATH_MAX];

    snprintf(inputs, sizeof inputs, "%s/tests/fuzz/inputs", sources != NULL ? sources : ".");
    target_each_input(replay->target, inputs, &replay->sink);
}

START_TEST(a_target_survives_its_inputs)
{
    struct replay replay = { { run }, .target = targets[_i] };

    replay_inputs(&replay);
    ck_assert_msg(replay.count > 0, "%s has no input", replay.target->name);
}
END_TEST

static void run_with_each_byte_changed(struct sink *sink, struct kevy_bytes input)
{
    for (size_t at = 0; input.len <= LONGEST_SWEPT_BYTES && at < input.len; at++) {
        struct kevy_bytes copy = exact_copy(input);

        ((uint8_t *)copy.data)[at] ^= 1 << at % 8;
        run(sink, copy);
        free((void *)copy.data);
    }
}

START_TEST(a_value_with_any_byte_changed_is_refused_or_can_be_used)
{
    struct replay replay = { { run_with_each_byte_changed }, .target = &values_target };

    replay_inputs(&replay);
    ck_assert_uint_gt(replay.count, 1000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_target_survives_its_inputs, 0, (int)target_count);
    tcase_add_test(tests, a_value_with_any_byte_changed_is_refused_or_can_be_used);
}
