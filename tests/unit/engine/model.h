/* What an engine should hold, kept in plain arrays, and the means to compare the two. */
#ifndef TESTS_UNIT_ENGINE_MODEL_H
#define TESTS_UNIT_ENGINE_MODEL_H
#include "protocol/reply.h"
#include "tests/unit/engine/host.h"
#include "values/type.h"

/* Enough keys for several pages of the table. The first few get the large values. */
enum { MODEL_DBS = 3, MODEL_KEYS = 4000, LARGE_KEYS = 8, SMALL_FIELDS = 6, LARGE_FIELDS = 600 };

struct model_key {
    enum kevy_type type;
    int64_t deadline_ms;
    struct kevy_buffer string;
    struct kevy_bytes *fields; /* by number; a missing one has no data */
    size_t field_count;
};

struct model {
    struct host host;
    uint64_t random;
    struct model_key keys[MODEL_DBS][MODEL_KEYS];
    unsigned db;

    /* The request being put together, and the reply that it should get. */
    struct kevy_buffer argv;
    char numbers[2][24];
    struct kevy_buffer expected_bytes;
    struct kevy_reply expected;
};

struct model *model_new(uint64_t seed);
void model_free(struct model *model);

void model_select(struct model *model, unsigned db);

/* A key of the selected database; of no type if it is missing or past its deadline. */
struct model_key *model_key(struct model *model, size_t number);
void model_remove(struct model_key *key);
void model_empty(struct model *model, unsigned db);

static inline size_t model_field_limit(size_t key_number)
{
    return key_number < LARGE_KEYS ? LARGE_FIELDS : SMALL_FIELDS;
}

/* Begin a request, add its other words, write the reply to `expected`, and send. */
void model_begin(struct model *model, const char *command, size_t key_number);
void model_add(struct model *model, struct kevy_bytes word);
void model_add_number(struct model *model, int64_t number);
void model_send(struct model *model);

void model_compare_key(struct model *model, size_t number);

/* Walks the selected database with SCAN. */
void model_compare_names(struct model *model);

/* Every key, and the counts once the expired keys are swept. */
void model_compare_all(struct model *model);
#endif
