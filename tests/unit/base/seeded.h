/* For tests that draw their steps from a seed. Check's own report names the seed: it is the number
 * of the loop test's round. */
#ifndef TESTS_UNIT_BASE_SEEDED_H
#define TESTS_UNIT_BASE_SEEDED_H
#include "base/hash.h"
#include "base/limits.h"
#include "tests/unit/main.h"

/* Like ck_assert(), which costs a system call even when it holds. */
#define require(condition) ((condition) ? (void)0 : ck_abort_msg("%s does not hold", #condition))

#define NOISE_BYTES_MAX KEVY_MIB

static inline size_t random_below(uint64_t *random, size_t bound)
{
    return kevy_scale(kevy_random(random), bound);
}

static inline bool random_one_in(uint64_t *random, size_t odds)
{
    return random_below(random, odds) == 0;
}

/* Any bytes, at most NOISE_BYTES_MAX of them. They last for good, so a model need keep no copy. */
static inline struct kevy_bytes random_bytes(uint64_t *random, size_t len)
{
    static uint64_t noise[2 * NOISE_BYTES_MAX / sizeof(uint64_t)];

    if (noise[0] == 0) {
        for (uint64_t i = 0, state = 0; i < KEVY_COUNT_OF(noise); i++)
            noise[i] = kevy_random(&state);
    }
    return (struct kevy_bytes){ (const char *)noise + random_below(random, NOISE_BYTES_MAX), len };
}
#endif
