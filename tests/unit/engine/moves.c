#include "tests/unit/engine/moves.h"

#include "tests/unit/base/names.h"
#include "tests/unit/base/seeded.h"
#include "values/entry.h"

static size_t below(struct model *model, size_t bound)
{
    return random_below(&model->random, bound);
}

static struct kevy_bytes draw_string(struct model *model, size_t number)
{
    size_t lengths[] = { below(model, 100), KEVY_ENTRY_VALUE_MAX - 2 + below(model, 5),
                         below(model, 70000) };

    return random_bytes(&model->random, lengths[number < LARGE_KEYS ? below(model, 3) : 0]);
}

/* Some pass within a few commands, some between restarts, and some never. */
static int64_t draw_deadline(struct model *model)
{
    static const size_t spans_ms[] = { 20, 5000, 100000000 };

    return model->host.now_ms + 1 + (int64_t)below(model, spans_ms[below(model, 3)]);
}

/* The key, created if need be; or NULL, with the refusal expected, if it has another type. */
static struct model_key *open_as(struct model *model, size_t number, enum kevy_type type)
{
    struct model_key *key = model_key(model, number);

    if (key->type != KEVY_TYPE_NONE && key->type != type) {
        kevy_reply_error(&model->expected,
                         "WRONGTYPE Operation against a key holding the wrong kind of value");
        return NULL;
    }
    if (key->type == KEVY_TYPE_NONE && type == KEVY_TYPE_HASH)
        key->fields = calloc(model_field_limit(number), sizeof *key->fields);
    key->type = type;
    return key;
}

/* Adds the value to the request too. */
static struct model_key *replace(struct model *model, size_t number)
{
    struct model_key *key = model_key(model, number);
    struct kevy_bytes value = draw_string(model, number);

    model_remove(key);
    key->type = KEVY_TYPE_STRING;
    kevy_buffer_append(&key->string, value);
    model_add(model, value);
    return key;
}

static void set(struct model *model, size_t number)
{
    int64_t old_deadline_ms = model_key(model, number)->deadline_ms;

    model_begin(model, "SET", number);
    struct model_key *key = replace(model, number);

    if (below(model, 4) == 0) {
        key->deadline_ms = draw_deadline(model);
        model_add(model, KEVY_BYTES("PX"));
        model_add_number(model, key->deadline_ms - model->host.now_ms);
    } else if (below(model, 4) == 0) {
        key->deadline_ms = old_deadline_ms;
        model_add(model, KEVY_BYTES("KEEPTTL"));
    }
    kevy_reply_ok(&model->expected);
}

static void set_several(struct model *model, size_t number)
{
    model_begin(model, "MSET", number);
    replace(model, number);
    for (size_t left = below(model, 4); left > 0; left--) {
        number = below(model, MODEL_KEYS);
        model_add(model, name_of(number));
        replace(model, number);
    }
    kevy_reply_ok(&model->expected);
}

static void overwrite(struct model *model, size_t number, size_t offset, struct kevy_bytes bytes)
{
    struct model_key *key = open_as(model, number, KEVY_TYPE_STRING);

    model_add(model, bytes);
    if (key == NULL)
        return;
    size_t growth = kevy_max(offset + bytes.len, key->string.len) - key->string.len;

    memset(kevy_buffer_extend(&key->string, growth), 0, growth);
    kevy_bytes_copy(key->string.data + offset, bytes);
    kevy_reply_int(&model->expected, (int64_t)key->string.len);
}

static void append(struct model *model, size_t number)
{
    model_begin(model, "APPEND", number);
    overwrite(model, number, model_key(model, number)->string.len, draw_string(model, number));
}

/* A far offset leaves pieces without bytes, and more of them than are freed at once. */
static void set_range(struct model *model, size_t number)
{
    size_t large_reach = below(model, 30) == 0 ? 1200000 : 60000;
    size_t offset = below(model, number < LARGE_KEYS ? large_reach : 100);

    model_begin(model, "SETRANGE", number);
    model_add_number(model, (int64_t)offset);
    overwrite(model, number, offset, random_bytes(&model->random, 1 + below(model, 50)));
}

static void set_field(struct model *model, size_t number, struct model_key *key)
{
    size_t field = below(model, model_field_limit(number));
    bool is_long = below(model, number < LARGE_KEYS ? 40 : 400) == 0;
    struct kevy_bytes value = random_bytes(&model->random, below(model, is_long ? 20000 : 60));

    model_add(model, name_of(field));
    model_add(model, value);
    if (key == NULL)
        return;
    key->field_count += key->fields[field].data == NULL;
    key->fields[field] = value;
}

static void set_fields(struct model *model, size_t number)
{
    struct model_key *key = open_as(model, number, KEVY_TYPE_HASH);
    size_t count_before = key != NULL ? key->field_count : 0;

    model_begin(model, "HSET", number);
    for (size_t left = 1 + below(model, model_field_limit(number) / 3); left > 0; left--)
        set_field(model, number, key);
    if (key != NULL)
        kevy_reply_int(&model->expected, (int64_t)(key->field_count - count_before));
}

static void delete_fields(struct model *model, size_t number)
{
    struct model_key *key = open_as(model, number, KEVY_TYPE_HASH);
    size_t first = below(model, model_field_limit(number));
    size_t removed = 0;

    model_begin(model, "HDEL", number);
    for (size_t left = 1 + below(model, model_field_limit(number)); left > 0; left--) {
        size_t field = (first + left) % model_field_limit(number);

        model_add(model, name_of(field));
        if (key != NULL && key->fields[field].data != NULL) {
            key->fields[field].data = NULL;
            removed++;
        }
    }
    if (key == NULL)
        return;
    kevy_reply_int(&model->expected, (int64_t)removed);
    key->field_count -= removed;
    if (key->field_count == 0)
        model_remove(key);
}

static void delete_key(struct model *model, size_t number)
{
    struct model_key *key = model_key(model, number);

    model_begin(model, "DEL", number);
    kevy_reply_int(&model->expected, key->type != KEVY_TYPE_NONE);
    model_remove(key);
}

static void expire(struct model *model, size_t number)
{
    struct model_key *key = model_key(model, number);
    int64_t deadline_ms = draw_deadline(model);

    model_begin(model, "PEXPIREAT", number);
    model_add_number(model, deadline_ms);
    kevy_reply_int(&model->expected, key->type != KEVY_TYPE_NONE);
    if (key->type != KEVY_TYPE_NONE)
        key->deadline_ms = deadline_ms;
}

static void persist(struct model *model, size_t number)
{
    struct model_key *key = model_key(model, number);

    model_begin(model, "PERSIST", number);
    kevy_reply_int(&model->expected, key->deadline_ms != 0);
    key->deadline_ms = 0;
}

typedef void move(struct model *model, size_t number);

/* A large value should live through many changes, so it is seldom replaced whole. */
void move_at_random(struct model *model, size_t key_number)
{
    static move *const whole[] = { set, set, set_several, delete_key, delete_key, expire, persist };
    static move *const partial[] = { append, set_range, set_fields, set_fields, delete_fields };

    if (below(model, key_number < LARGE_KEYS ? 8 : 2) == 0)
        whole[below(model, KEVY_COUNT_OF(whole))](model, key_number);
    else
        partial[below(model, KEVY_COUNT_OF(partial))](model, key_number);
    model_send(model);
}

void move_flush(struct model *model)
{
    bool is_for_all = below(model, 4) == 0;
    struct kevy_bytes reply = host_run_line(&model->host, is_for_all ? "FLUSHALL" : "FLUSHDB");

    ck_assert_bytes_eq(reply, "+OK\r\n");
    for (unsigned db = 0; db < MODEL_DBS; db++) {
        if (is_for_all || db == model->db)
            model_empty(model, db);
    }
}
