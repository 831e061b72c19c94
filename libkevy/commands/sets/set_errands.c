#include "commands/sets/set_errands.h"

#include "commands/arguments.h"
#include "commands/groups.h"
#include "keyspace/members.h"
#include "keyspace/set.h"

enum {
    PAGE_SIZE_MAX = 4096,

    /* What comes with the counts is kept until the request ends, so it is bounded. */
    SMALL_SET_COUNT = 512,
    SMALL_SET_BYTES = 4096,
    SMALL_SETS_MAX = 1024,
};

/* Every answer is a '+', a number and members. */
enum { HEAD_BYTES = 1 + sizeof(uint64_t) };

static void start_answer(struct kevy_call *call)
{
    static const char head[HEAD_BYTES] = "+";

    kevy_buffer_put(call->reply->out, head, sizeof head);
}

static enum kevy_status end_answer(struct kevy_call *call, uint64_t number)
{
    if (!call->reply->out->failed)
        memcpy(call->reply->out->data + call->reply_start + 1, &number, sizeof number);
    return KEVY_OK;
}

/* Leaves the members. */
static uint64_t take_head(struct kevy_bytes *answer)
{
    uint64_t number;

    memcpy(&number, answer->data + 1, sizeof number);
    *answer = kevy_bytes_after(*answer, HEAD_BYTES);
    return number;
}

static void put_member(void *out, struct kevy_bytes member, struct kevy_bytes value)
{
    (void)value;
    kevy_put_blob(out, member);
}

/* .SGLANCE key [MEMBERS]: the count, and if asked the members of a small set. */
static enum kevy_status cmd_sglance(struct kevy_call *call)
{
    char memory[SMALL_SET_BYTES];
    struct kevy_buffer members = kevy_buffer_over(memory, sizeof memory);
    struct kevy_key key;

    members.limit = sizeof memory - 1; /* so that it never moves to the heap */
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    if (call->argc > 2 && kevy_set_count(&key) <= SMALL_SET_COUNT)
        KEVY_TRY(kevy_set_scan(&key, &(uint64_t){ 0 }, SIZE_MAX, put_member, &members));
    start_answer(call);
    if (!members.failed)
        kevy_buffer_append(call->reply->out, kevy_buffer_bytes(&members));
    return end_answer(call, kevy_set_count(&key));
}

enum kevy_status kevy_set_sources_survey(struct kevy_call *call, struct kevy_set_source *sources,
                                         size_t count, bool wants_members)
{
    for (size_t i = 0; i < count; i++) {
        struct kevy_errand errand = KEVY_ERRAND(".sglance", sources[i].key, KEVY_BYTES("MEMBERS"));

        errand.argc -= !wants_members || i >= SMALL_SETS_MAX;
        KEVY_TRY(kevy_ask_later(call, errand, &sources[i].ticket));
    }
    for (size_t i = 0; i < count; i++) {
        KEVY_TRY(kevy_await(call, sources[i].ticket, &sources[i].members));
        sources[i].count = take_head(&sources[i].members);
    }
    return KEVY_OK;
}

/* .SPAGE key cursor size: the next cursor and the members. */
static enum kevy_status cmd_spage(struct kevy_call *call)
{
    struct kevy_key key;
    uint64_t cursor;
    size_t size;

    KEVY_TRY(kevy_struct_of(call->argv[2], &cursor, sizeof cursor));
    KEVY_TRY(kevy_struct_of(call->argv[3], &size, sizeof size));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    start_answer(call);
    KEVY_TRY(kevy_set_scan(&key, &cursor, size, put_member, call->reply->out));
    return end_answer(call, cursor);
}

enum kevy_status kevy_set_pager_next(struct kevy_call *call, struct kevy_set_pager *pager,
                                     struct kevy_buffer *room, struct kevy_bytes *members_out)
{
    *members_out = pager->source->members;
    if (members_out->len == 0 && pager->source->count > 0) {
        pager->page_size = kevy_min(pager->page_size, PAGE_SIZE_MAX);
        struct kevy_errand errand =
            KEVY_ERRAND(".spage", pager->source->key, KEVY_BYTES_OF_STRUCT(pager->cursor),
                        KEVY_BYTES_OF_STRUCT(pager->page_size));

        KEVY_TRY(kevy_ask_into(call, errand, room, members_out));
        pager->cursor = take_head(members_out);
        pager->page_size *= 2;
    }
    pager->is_done = pager->cursor == 0;
    return KEVY_OK;
}

/* .SSIFT key keeps-members members */
static enum kevy_status cmd_ssift(struct kevy_call *call)
{
    struct kevy_reader rest = kevy_reader_of(call->argv[3]);
    struct kevy_key key;
    bool keeps_members;
    bool has;

    KEVY_TRY(kevy_struct_of(call->argv[2], &keeps_members, sizeof keeps_members));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    start_answer(call);
    for (size_t i = 0; kevy_reader_has_more(&rest); i++) {
        kevy_members_look_ahead_in(&key, i, rest, 1);
        struct kevy_bytes member = kevy_read_blob(&rest);

        KEVY_TRY(kevy_set_has(&key, member, &has));
        if (has == keeps_members)
            kevy_put_blob(call->reply->out, member);
    }
    return KEVY_OK;
}

enum kevy_status kevy_set_sift(struct kevy_call *call, struct kevy_bytes key, bool keeps_members,
                               struct kevy_buffer *room, struct kevy_bytes *members)
{
    KEVY_TRY(kevy_ask_into(
        call, KEVY_ERRAND(".ssift", key, KEVY_BYTES_OF_STRUCT(keeps_members), *members), room,
        members));
    take_head(members);
    return KEVY_OK;
}

const struct kevy_command kevy_set_errand_commands[] = {
    { .name = ".sglance",
      .run = cmd_sglance,
      .arity = -2,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .event = KEVY_EVENT_MISS },
    { .name = ".spage", .run = cmd_spage, .arity = 4, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { .name = ".ssift", .run = cmd_ssift, .arity = 4, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { 0 },
};
