#include "commands/zsets/zset_inputs.h"

#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "keyspace/members.h"
#include "keyspace/set.h"
#include "keyspace/zset.h"

#define SCORE_IN_A_SET 1.0

/* In front of an answer that might otherwise pass for an error. */
#define ANSWER_MARK KEVY_BYTES("+")

struct page_request {
    uint64_t cursor;
    uint64_t limit;
};

/* Each of these errands takes one ticket, so their numbers are consecutive. */
enum kevy_status kevy_zset_inputs_measure(struct kevy_call *call, struct kevy_zset_input *inputs,
                                          size_t count)
{
    struct kevy_bytes answer;
    size_t last = 0;

    for (size_t i = 0; i < count; i++)
        KEVY_TRY(kevy_ask_later(call, KEVY_ERRAND(".zsize", inputs[i].key), &last));
    for (size_t i = 0; i < count; i++) {
        KEVY_TRY(kevy_await(call, last - (count - 1 - i), &answer));
        inputs[i].size = (size_t)kevy_answer_number(&answer);
    }
    return KEVY_OK;
}

void kevy_zset_page_free(struct kevy_zset_page *page)
{
    kevy_buffer_free(&page->answer);
    kevy_buffer_free(&page->array);
    kevy_buffer_free(&page->question);
    kevy_buffer_free(&page->scores);
}

enum kevy_status kevy_zset_page_turn(struct kevy_call *call, struct kevy_bytes key, size_t limit,
                                     struct kevy_zset_page *page)
{
    struct page_request request = { page->cursor, limit };
    struct kevy_scored scored;
    struct kevy_bytes answer;

    KEVY_TRY(kevy_ask_into(call, KEVY_ERRAND(".zpage", key, KEVY_BYTES_OF_STRUCT(request)),
                           &page->answer, &answer));
    answer.len -= sizeof page->cursor;
    memcpy(&page->cursor, answer.data + answer.len, sizeof page->cursor);
    struct kevy_reader list = kevy_reader_of(kevy_bytes_after(answer, ANSWER_MARK.len));

    for (page->array.len = 0; kevy_scored_next(&list, &scored);)
        kevy_buffer_put(&page->array, &scored, sizeof scored);
    page->members = KEVY_ITEMS(&page->array, struct kevy_scored);
    page->count = KEVY_ITEM_COUNT(&page->array, struct kevy_scored);
    return page->array.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_zset_page_probe(struct kevy_call *call, struct kevy_bytes key,
                                      struct kevy_zset_page *page, struct kevy_reader *scores_out)
{
    struct kevy_bytes answer;

    page->question.len = 0;
    for (size_t i = 0; i < page->count; i++)
        kevy_put_blob(&page->question, page->members[i].member);
    if (page->question.failed)
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_ask_into(call, KEVY_ERRAND(".zprobe", key, kevy_buffer_bytes(&page->question)),
                           &page->scores, &answer));
    *scores_out = kevy_reader_of(kevy_bytes_after(answer, ANSWER_MARK.len));
    return KEVY_OK;
}

static bool is_set(const struct kevy_key *key)
{
    return kevy_key_type(key) == KEVY_TYPE_SET;
}

static enum kevy_status open_input(struct kevy_call *call, struct kevy_key *key_out)
{
    KEVY_TRY(kevy_open_first(call, key_out));
    if (!kevy_key_exists(key_out) || is_set(key_out) || kevy_key_type(key_out) == KEVY_TYPE_ZSET)
        return KEVY_OK;
    return KEVY_WRONG_TYPE;
}

/* .ZSIZE key */
static enum kevy_status cmd_size(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(open_input(call, &key));
    return kevy_reply_int(call->reply,
                          (int64_t)(is_set(&key) ? kevy_set_count(&key) : kevy_zset_count(&key)));
}

static void list_plain_member(void *list, struct kevy_bytes member, struct kevy_bytes value)
{
    (void)value;
    kevy_scored_put(list, (struct kevy_scored){ member, SCORE_IN_A_SET });
}

/* The cursor is a rank, so that a result often needs no sorting. */
static enum kevy_status list_in_order(const struct kevy_key *key, struct page_request *request,
                                      struct kevy_buffer *list)
{
    size_t left = kevy_zset_count(key) - request->cursor;
    struct kevy_zset_span span = { request->cursor, kevy_min(request->limit, left) };

    request->cursor = span.count < left ? span.first + span.count : 0;
    return kevy_zset_list(key, span, list);
}

/* .ZPAGE key request. Answers with a list and then the next cursor. */
static enum kevy_status cmd_page(struct kevy_call *call)
{
    struct kevy_buffer *out = call->reply->out;
    struct page_request request;
    struct kevy_key key;

    KEVY_TRY(kevy_struct_of(call->argv[2], &request, sizeof request));
    KEVY_TRY(open_input(call, &key));
    kevy_buffer_append(out, ANSWER_MARK);
    if (is_set(&key))
        KEVY_TRY(kevy_set_scan(&key, &request.cursor, request.limit, list_plain_member, out));
    else
        KEVY_TRY(list_in_order(&key, &request, out));
    kevy_buffer_put(out, &request.cursor, sizeof request.cursor);
    return KEVY_OK;
}

static enum kevy_status look_up(const struct kevy_key *key, struct kevy_bytes member,
                                double *score_out)
{
    bool has_member;

    if (!is_set(key))
        return kevy_zset_score(key, member, score_out);
    KEVY_TRY(kevy_set_has(key, member, &has_member));
    *score_out = SCORE_IN_A_SET;
    return has_member ? KEVY_OK : KEVY_NOT_FOUND;
}

/* .ZPROBE key blobs */
static enum kevy_status cmd_probe(struct kevy_call *call)
{
    struct kevy_reader members = kevy_reader_of(call->argv[2]);
    struct kevy_key key;
    uint64_t room;
    double score;

    KEVY_TRY(open_input(call, &key));
    kevy_buffer_append(call->reply->out, ANSWER_MARK);
    for (size_t i = 0; kevy_reader_has_more(&members); i++) {
        kevy_members_look_ahead_in(&key, i, members, 1);
        enum kevy_status status = look_up(&key, kevy_read_blob(&members), &score);

        if (kevy_status_is_failure(status))
            return status;
        kevy_put_blob(call->reply->out,
                      status == KEVY_OK ? kevy_stored_score(score, &room) : KEVY_BYTES(""));
    }
    return KEVY_OK;
}

const struct kevy_command kevy_zset_input_commands[] = {
    { .name = ".zsize",
      .run = cmd_size,
      .arity = 2,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .event = KEVY_EVENT_MISS },
    { .name = ".zpage", .run = cmd_page, .arity = 3, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { .name = ".zprobe", .run = cmd_probe, .arity = 3, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { 0 },
};
