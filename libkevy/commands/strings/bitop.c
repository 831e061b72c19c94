/* BITOP works through its strings in windows that stay in the processor's cache. Each shard folds
 * the sources that it has, so a window takes one round trip however many there are. A window of the
 * result depends only on the same window of the sources, so it may overwrite one of them. */
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "keyspace/bitmap.h"
#include "keyspace/string.h"

#define WINDOW_BYTES (256 * KEVY_KIB)

enum { FIRST_SOURCE = 3 };

struct window {
    uint64_t operation; /* AND, OR or XOR */
    uint64_t offset;
};

/* Starts the reply to .BITFOLD. The window's bytes follow, as far as the longest source goes. */
struct fold_head {
    uint64_t operation;
    uint64_t longest;
};

static size_t len_within(struct window window, size_t string_len)
{
    return string_len > window.offset ? kevy_min(string_len - window.offset, WINDOW_BYTES) : 0;
}

/* Makes the bytes from `start` of `out` ready for an operand of `len`. Whichever of the two is
 * shorter goes on with zeros. Returns where they are, or NULL. */
static char *align_with(struct kevy_buffer *out, size_t start, uint64_t operation, size_t len)
{
    size_t folded = out->len - start;

    if (len > folded && kevy_buffer_extend(out, len - folded) == NULL)
        return NULL;
    if (len > folded)
        memset(out->data + start + folded, 0, len - folded);
    else if (operation == KEVY_BITS_AND)
        memset(out->data + start + len, 0, folded - len);
    return out->data + start;
}

static enum kevy_status fold_key(const struct kevy_key *key, struct window window, bool is_first,
                                 struct kevy_buffer *out, size_t start)
{
    size_t len = len_within(window, kevy_string_length(key));
    char *to =
        is_first ? kevy_buffer_extend(out, len) : align_with(out, start, window.operation, len);

    if (to == NULL)
        return KEVY_NO_MEMORY;
    if (is_first && len > 0)
        return kevy_string_read(key, window.offset, len, to);
    return kevy_bitmap_combine(key, window.operation, window.offset, len, to);
}

/* .BITFOLD window key [key ...] */
static enum kevy_status cmd_bitfold(struct kevy_call *call)
{
    struct kevy_buffer *out = call->reply->out;
    struct window window;

    KEVY_TRY(kevy_struct_of(call->argv[1], &window, sizeof window));
    struct fold_head head = { .operation = window.operation };

    kevy_buffer_put(out, &head, sizeof head);
    for (size_t i = 2, start = out->len; i < call->argc; i++) {
        struct kevy_key key;

        KEVY_TRY(kevy_key_open_as(call->db, call->argv[i], KEVY_TYPE_STRING, &key));
        KEVY_TRY(fold_key(&key, window, i == 2, out, start));
        head.longest = kevy_max(head.longest, kevy_string_length(&key));
    }
    memcpy(out->data + call->reply_start, &head, sizeof head);
    return KEVY_OK;
}

static struct fold_head take_head(struct kevy_bytes *fold)
{
    struct fold_head head;

    memcpy(&head, fold->data, sizeof head);
    *fold = kevy_bytes_after(*fold, sizeof head);
    return head;
}

static void merge_folds(struct kevy_merge *merge)
{
    struct kevy_buffer *out = merge->reply->out;
    struct fold_head head = take_head(&merge->parts[0]);
    size_t start = out->len + sizeof head;

    for (size_t i = 1; i < merge->part_count; i++)
        head.longest = kevy_max(head.longest, take_head(&merge->parts[i]).longest);
    kevy_buffer_put(out, &head, sizeof head);
    kevy_buffer_append(out, merge->parts[0]);
    for (size_t i = 1; i < merge->part_count && !out->failed; i++) {
        char *to = align_with(out, start, head.operation, merge->parts[i].len);

        if (to != NULL)
            kevy_bits_combine(head.operation, to, merge->parts[i]);
    }
}

struct job {
    struct kevy_bytes target;
    bool is_in_place; /* the target is a source */
    bool inverts;
    struct window window;
    size_t len;
    struct kevy_buffer room;
};

static enum kevy_status fold_window(struct kevy_call *call, struct job *job,
                                    struct kevy_bytes *bytes_out)
{
    struct kevy_errand errand = KEVY_ERRAND(".bitfold", KEVY_BYTES_OF_STRUCT(job->window));

    errand.event = job->window.offset == 0 ? KEVY_EVENT_MISS : NULL;
    KEVY_TRY(kevy_ask_with_rest(call, errand, FIRST_SOURCE, &job->room, bytes_out));
    job->len = take_head(bytes_out).longest;
    if (job->inverts)
        kevy_bits_combine(KEVY_BITS_NOT, (char *)bytes_out->data, *bytes_out);
    return KEVY_OK;
}

/* Zeros in the middle of a new string are left as a hole. */
static enum kevy_status store_window(struct kevy_call *call, const struct job *job,
                                     struct kevy_bytes bytes)
{
    char text[KEVY_INTEGER_TEXT_MAX];
    uint64_t offset = job->window.offset;
    struct kevy_bytes offset_text = { text, (size_t)(kevy_write_unsigned(text, offset) - text) };
    bool is_last = offset + bytes.len == job->len;

    if (job->len == 0)
        return kevy_tell(call, KEVY_ERRAND("del", job->target));
    if (offset == 0 && (is_last || !job->is_in_place))
        return kevy_tell(call, KEVY_ERRAND("set", job->target, bytes));
    if (offset == 0)
        KEVY_TRY(
            kevy_tell(call, kevy_errand_as(KEVY_NO_EVENT, KEVY_ERRAND("persist", job->target))));
    if (!job->is_in_place && !is_last && kevy_bits_span(bytes, 0) == bytes.len)
        return KEVY_OK;
    return kevy_tell(call,
                     kevy_errand_as(offset == 0 ? "set" : KEVY_NO_EVENT,
                                    KEVY_ERRAND("setrange", job->target, offset_text, bytes)));
}

static enum kevy_status run_job(struct kevy_call *call, struct job *job)
{
    do {
        struct kevy_bytes bytes;

        KEVY_TRY(fold_window(call, job, &bytes));
        KEVY_TRY(store_window(call, job, bytes));
        job->window.offset += WINDOW_BYTES;
    } while (job->window.offset < job->len);
    return kevy_reply_int(call->reply, (int64_t)job->len);
}

static enum kevy_status parse_job(struct kevy_call *call, struct job *job)
{
    job->inverts = kevy_bytes_is(call->argv[1], "NOT");
    if (kevy_bytes_is(call->argv[1], "AND"))
        job->window.operation = KEVY_BITS_AND;
    else if (kevy_bytes_is(call->argv[1], "OR") || job->inverts)
        job->window.operation = KEVY_BITS_OR;
    else if (kevy_bytes_is(call->argv[1], "XOR"))
        job->window.operation = KEVY_BITS_XOR;
    else
        return KEVY_SYNTAX;
    if (job->inverts && call->argc != FIRST_SOURCE + 1)
        return KEVY_REFUSE(call, "ERR BITOP NOT must be called with a single source key.");
    job->target = call->argv[2];
    for (size_t i = FIRST_SOURCE; i < call->argc; i++)
        job->is_in_place |= kevy_bytes_equal(call->argv[i], job->target);
    return KEVY_OK;
}

static enum kevy_status cmd_bitop(struct kevy_call *call)
{
    char room[4 * KEVY_KIB];
    struct job job = { .room = kevy_buffer_over(room, sizeof room) };

    KEVY_TRY(parse_job(call, &job));
    enum kevy_status status = run_job(call, &job);

    kevy_buffer_free(&job.room);
    return status;
}

const struct kevy_command kevy_bitop_commands[] = {
    { .name = ".bitfold",
      .run = cmd_bitfold,
      .merge = merge_folds,
      .arity = -3,
      .keys = KEVY_KEYS(2, -1, KEVY_KEY_RO) },
    { .name = "bitop",
      .run = cmd_bitop,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_KEYS(FIRST_SOURCE, -1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "<AND | OR | XOR | NOT> destkey key [key ...]",
      .summary = "Combines strings bit by bit, and stores the result." },
    { 0 },
};
