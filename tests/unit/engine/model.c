#include "tests/unit/engine/model.h"

#include <inttypes.h>

#include "base/number.h"
#include "tests/unit/base/names.h"
#include "tests/unit/base/seeded.h"

struct model *model_new(uint64_t seed)
{
    struct model *model = calloc(1, sizeof *model);

    host_open(&model->host, seed);
    model->random = seed;
    model->expected.out = &model->expected_bytes;
    return model;
}

void model_free(struct model *model)
{
    for (unsigned db = 0; db < MODEL_DBS; db++)
        model_empty(model, db);
    host_close(&model->host);
    kevy_buffer_free(&model->argv);
    kevy_buffer_free(&model->expected_bytes);
    free(model);
}

/* The engine's first, last and one between. */
void model_select(struct model *model, unsigned db)
{
    model->db = db;
    model->host.db = db * (KEVY_DATABASES - 1) / (MODEL_DBS - 1);
}

struct model_key *model_key(struct model *model, size_t number)
{
    struct model_key *key = &model->keys[model->db][number];

    if (key->deadline_ms != 0 && key->deadline_ms < model->host.now_ms)
        model_remove(key);
    return key;
}

void model_remove(struct model_key *key)
{
    kevy_buffer_free(&key->string);
    free(key->fields);
    *key = (struct model_key){ 0 };
}

void model_empty(struct model *model, unsigned db)
{
    for (size_t number = 0; number < MODEL_KEYS; number++)
        model_remove(&model->keys[db][number]);
}

void model_add(struct model *model, struct kevy_bytes word)
{
    kevy_buffer_put(&model->argv, &word, sizeof word);
}

void model_begin(struct model *model, const char *command, size_t key_number)
{
    model_add(model, kevy_bytes_of(command));
    model_add(model, name_of(key_number));
}

/* A request has at most two numbers, and they are neighbours. */
void model_add_number(struct model *model, int64_t number)
{
    char *room = model->numbers[KEVY_ITEM_COUNT(&model->argv, struct kevy_bytes) % 2];

    model_add(model,
              (struct kevy_bytes){ room, (size_t)(kevy_write_integer(room, number) - room) });
}

void model_send(struct model *model)
{
    const struct kevy_bytes *argv = KEVY_ITEMS(&model->argv, struct kevy_bytes);
    struct kevy_bytes expected = kevy_buffer_bytes(&model->expected_bytes);
    struct kevy_bytes got =
        host_run(&model->host, argv, KEVY_ITEM_COUNT(&model->argv, struct kevy_bytes));

    if (!kevy_bytes_equal(got, expected))
        ck_abort_msg("%s of key %zu in database %u gave \"%.*s\", not \"%.*s\"", argv[0].data,
                     number_of(argv[1]), model->host.db, (int)kevy_min(got.len, 60), got.data,
                     (int)kevy_min(expected.len, 60), expected.data);
    model->argv.len = 0;
    model->expected_bytes.len = 0;
}

static void compare_string(struct model *model, size_t number, const struct model_key *key)
{
    model_begin(model, "GET", number);
    if (key->type == KEVY_TYPE_STRING)
        kevy_reply_bulk(&model->expected, kevy_buffer_bytes(&key->string));
    else
        kevy_reply_null(&model->expected);
    model_send(model);
}

static void compare_hash(struct model *model, size_t number, const struct model_key *key)
{
    model_begin(model, "HLEN", number);
    kevy_reply_int(&model->expected, (int64_t)key->field_count);
    model_send(model);

    model_begin(model, "HMGET", number);
    kevy_reply_array(&model->expected, model_field_limit(number));
    for (size_t field = 0; field < model_field_limit(number); field++) {
        model_add(model, name_of(field));
        if (key->fields[field].data != NULL)
            kevy_reply_bulk(&model->expected, key->fields[field]);
        else
            kevy_reply_null(&model->expected);
    }
    model_send(model);
}

void model_compare_key(struct model *model, size_t number)
{
    const struct model_key *key = model_key(model, number);
    int64_t without_deadline = key->type == KEVY_TYPE_NONE ? -2 : -1;

    if (key->type == KEVY_TYPE_HASH)
        compare_hash(model, number, key);
    else
        compare_string(model, number, key);
    model_begin(model, "PEXPIRETIME", number);
    kevy_reply_int(&model->expected, key->deadline_ms != 0 ? key->deadline_ms : without_deadline);
    model_send(model);
}

/* The number in a line such as "*2" or "$5". */
static size_t read_header(const char **at)
{
    char *end;
    size_t number = strtoul(*at + 1, &end, 10);

    *at = end + 2;
    return number;
}

static size_t read_numeral(const char **at)
{
    size_t len = read_header(at);
    struct kevy_bytes numeral = { *at, len };

    *at += len + 2;
    return number_of(numeral);
}

/* Returns the next cursor. */
static uint64_t scan_once(struct model *model, uint64_t cursor, unsigned *times_seen)
{
    char line[64];

    snprintf(line, sizeof line, "SCAN %" PRIu64 " COUNT %zu", cursor,
             1 + random_below(&model->random, 300));
    const char *at = host_run_line(&model->host, line).data;

    require(read_header(&at) == 2);
    cursor = read_numeral(&at);
    for (size_t left = read_header(&at); left > 0; left--)
        times_seen[read_numeral(&at)]++;
    return cursor;
}

void model_compare_names(struct model *model)
{
    unsigned times_seen[MODEL_KEYS] = { 0 };

    for (uint64_t cursor = scan_once(model, 0, times_seen); cursor != 0;)
        cursor = scan_once(model, cursor, times_seen);
    for (size_t number = 0; number < MODEL_KEYS; number++)
        require(times_seen[number] == (model_key(model, number)->type != KEVY_TYPE_NONE));
}

static void compare_db(struct model *model)
{
    uint64_t keys = 0;
    uint64_t expiring = 0;

    for (size_t number = 0; number < MODEL_KEYS; number++) {
        model_compare_key(model, number);
        keys += model_key(model, number)->type != KEVY_TYPE_NONE;
        expiring += model_key(model, number)->deadline_ms != 0;
    }
    ck_assert_uint_eq(host_stats(&model->host).dbs[model->host.db].keys, keys);
    ck_assert_uint_eq(host_stats(&model->host).dbs[model->host.db].expiring, expiring);
}

void model_compare_all(struct model *model)
{
    for (unsigned db = 0; db < MODEL_DBS; db++) {
        model_select(model, db);
        model_compare_names(model);
        compare_db(model);
    }
}
