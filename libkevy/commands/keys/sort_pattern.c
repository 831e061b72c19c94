#include "commands/keys/sort_pattern.h"

#include "base/limits.h"
#include "commands/call.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "indexes/rows.h"

enum { BATCH_COUNT = 2048, BATCH_BYTES = KEVY_MIB };

struct pattern {
    struct kevy_bytes prefix;
    struct kevy_bytes suffix;
    struct kevy_bytes field; /* empty for strings */
};

struct batch {
    struct kevy_bytes argv[2 + BATCH_COUNT];
    size_t first_key;
    size_t count;
    struct kevy_buffer names;
    struct kevy_buffer room;
};

enum kevy_status kevy_sort_check_size(struct kevy_call *call, size_t bytes)
{
    if (bytes <= KEVY_MAX_REPLY_BYTES)
        return KEVY_OK;
    return KEVY_REFUSE(call, "ERR the reply would be larger than %zu bytes", KEVY_MAX_REPLY_BYTES);
}

static struct pattern parse(struct kevy_bytes text)
{
    size_t star = (size_t)((const char *)memchr(text.data, '*', text.len) - text.data);
    struct pattern pattern = { { text.data, star }, kevy_bytes_after(text, star + 1), { 0 } };
    const char *arrow = memmem(pattern.suffix.data, pattern.suffix.len, "->", 2);

    if (arrow != NULL && arrow + 2 < text.data + text.len) {
        pattern.field = kevy_bytes_after(text, (size_t)(arrow + 2 - text.data));
        pattern.suffix.len = (size_t)(arrow - pattern.suffix.data);
    }
    return pattern;
}

/* Takes as many of the items as make a batch. */
static enum kevy_status name_keys(struct batch *batch, const struct pattern *pattern,
                                  const struct kevy_sort_item *items, size_t count)
{
    struct kevy_bytes *keys = batch->argv + batch->first_key;
    size_t bytes = 0;

    for (batch->count = 0; batch->count < kevy_min(count, BATCH_COUNT) && bytes < BATCH_BYTES;) {
        size_t len = pattern->prefix.len + items[batch->count].element.len + pattern->suffix.len;

        keys[batch->count++].len = len;
        bytes += len;
    }
    char *to = kevy_buffer_reserve(&batch->names, bytes);

    if (to == NULL)
        return KEVY_NO_MEMORY;
    for (size_t i = 0; i < batch->count; i++) {
        keys[i].data = to;
        to = kevy_bytes_copy(to, pattern->prefix);
        to = kevy_bytes_copy(to, items[i].element);
        to = kevy_bytes_copy(to, pattern->suffix);
    }
    return KEVY_OK;
}

static enum kevy_status ask_batch(struct kevy_call *call, struct batch *batch,
                                  struct kevy_buffer *out)
{
    struct kevy_errand errand = { .argv = batch->argv,
                                  .argc = batch->first_key + batch->count,
                                  .event = KEVY_EVENT_MISS };
    struct kevy_bytes answer;

    KEVY_TRY(kevy_ask_into(call, errand, &batch->room, &answer));
    kevy_answer_number(&answer);
    KEVY_TRY(kevy_sort_check_size(call, out->len + answer.len));
    kevy_buffer_append(out, answer);
    return out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_sort_look_up(struct kevy_call *call, struct kevy_bytes pattern,
                                   const struct kevy_sort_item *items, size_t count,
                                   struct kevy_buffer *out)
{
    struct pattern parts = parse(pattern);
    enum kevy_status status = KEVY_OK;
    struct batch batch;

    batch.names = batch.room = (struct kevy_buffer){ 0 };
    batch.argv[0] = parts.field.len > 0 ? KEVY_BYTES(".hpeek") : KEVY_BYTES("mget");
    batch.argv[1] = parts.field;
    batch.first_key = parts.field.len > 0 ? 2 : 1;
    for (size_t done = 0; done < count && status == KEVY_OK; done += batch.count) {
        status = name_keys(&batch, &parts, items + done, count - done);
        if (status == KEVY_OK)
            status = ask_batch(call, &batch, out);
    }
    kevy_buffer_free(&batch.names);
    kevy_buffer_free(&batch.room);
    return status;
}

static enum kevy_status peek(struct kevy_call *call, struct kevy_bytes name)
{
    struct kevy_bytes value;
    struct kevy_key key;

    KEVY_TRY(kevy_key_open_briefly(call->db, name, &key));
    KEVY_TRY(kevy_key_live_field(&key, call->argv[1], &value));
    return value.data != NULL ? kevy_reply_bulk(call->reply, value) : kevy_reply_null(call->reply);
}

/* .HPEEK field key [key ...]: as MGET, for one field of several rows. Cold ones stay so. */
static enum kevy_status cmd_hpeek(struct kevy_call *call)
{
    kevy_reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        KEVY_TRY(peek(call, call->argv[i]));
        KEVY_TRY(kevy_sort_check_size(call, kevy_reply_mark(call->reply) - call->reply_start));
    }
    return KEVY_OK;
}

const struct kevy_command kevy_sort_pattern_commands[] = {
    { .name = ".hpeek",
      .run = cmd_hpeek,
      .merge = kevy_merge_by_key,
      .arity = -3,
      .keys = KEVY_KEYS(2, -1, KEVY_KEY_RO),
      .event = KEVY_EVENT_MISS },
    { 0 },
};
