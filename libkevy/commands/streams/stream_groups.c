/* XGROUP. */
#include "commands/describe.h"
#include "commands/groups.h"
#include "commands/streams/stream_text.h"

enum { FIRST_OPTION = 5 };

/* `may_create_out` is NULL for a subcommand that does not take MKSTREAM. */
static enum kevy_status read_options(struct kevy_call *call, int64_t *read_count_out,
                                     bool *may_create_out)
{
    *read_count_out = KEVY_STREAM_UNKNOWN;
    for (size_t i = FIRST_OPTION; i < call->argc; i++) {
        if (may_create_out != NULL && kevy_bytes_is(call->argv[i], "MKSTREAM"))
            *may_create_out = true;
        else if (i + 1 < call->argc && kevy_bytes_is(call->argv[i], "ENTRIESREAD"))
            KEVY_TRY(kevy_integer_of(call->argv[++i], read_count_out));
        else
            return kevy_refuse_subcommand_syntax(call, "XGROUP");
        if (*read_count_out < KEVY_STREAM_UNKNOWN)
            return KEVY_REFUSE(call, "ERR value for ENTRIESREAD must be positive or -1");
    }
    return KEVY_OK;
}

static enum kevy_status open_stream(struct kevy_call *call, bool may_be_missing,
                                    struct kevy_key *key_out)
{
    KEVY_TRY(kevy_key_open_as(call->db, call->argv[2], KEVY_TYPE_STREAM, key_out));
    if (may_be_missing || kevy_key_exists(key_out))
        return KEVY_OK;
    return KEVY_REFUSE(call, "ERR The XGROUP subcommand requires the key to exist. Note that for "
                             "CREATE you may want to use the MKSTREAM option to create an empty "
                             "stream automatically.");
}

static enum kevy_status open_group(struct kevy_call *call, struct kevy_key *key_out,
                                   struct kevy_party *group_out)
{
    KEVY_TRY(open_stream(call, false, key_out));
    return kevy_find_group_of_subcommand(call, key_out, group_out);
}

static bool starts_at_the_end(const struct kevy_call *call)
{
    return kevy_bytes_equal(call->argv[4], KEVY_BYTES("$"));
}

static enum kevy_status create_unless_taken(struct kevy_call *call, struct kevy_key *key,
                                            struct kevy_group_progress progress)
{
    struct kevy_party group;
    enum kevy_status status = kevy_party_find(key, NULL, call->argv[3], &group);

    if (status == KEVY_OK)
        return KEVY_REFUSE(call, "BUSYGROUP Consumer Group name already exists");
    return status == KEVY_NOT_FOUND ? kevy_group_create(key, call->argv[3], progress) : status;
}

static enum kevy_status cmd_create(struct kevy_call *call)
{
    struct kevy_group_progress progress;
    struct kevy_key key;
    bool may_create = false;

    KEVY_TRY(read_options(call, &progress.read_count, &may_create));
    KEVY_TRY(open_stream(call, may_create, &key));
    if (call->argc > FIRST_OPTION + 3)
        return kevy_refuse_subcommand_syntax(call, "XGROUP");
    progress.last_id = kevy_stream_history_of(&key).last_id;
    if (!starts_at_the_end(call))
        KEVY_TRY(kevy_id_of(call, call->argv[4], &progress.last_id));
    KEVY_TRY(create_unless_taken(call, &key, progress));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_setid(struct kevy_call *call)
{
    struct kevy_party group;
    struct kevy_key key;
    int64_t read_count;

    KEVY_TRY(read_options(call, &read_count, NULL));
    KEVY_TRY(open_group(call, &key, &group));
    if (call->argc > FIRST_OPTION + 2)
        return kevy_refuse_subcommand_syntax(call, "XGROUP");
    group.progress =
        (struct kevy_group_progress){ kevy_stream_history_of(&key).last_id, read_count };
    if (!starts_at_the_end(call))
        KEVY_TRY(kevy_id_or_end_of(call, call->argv[4], &group.progress.last_id));
    KEVY_TRY(kevy_group_set(&key, &group));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_destroy(struct kevy_call *call)
{
    struct kevy_party group;
    struct kevy_key key;

    KEVY_TRY(open_stream(call, false, &key));
    enum kevy_status status = kevy_party_find(&key, NULL, call->argv[3], &group);

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? kevy_reply_int(call->reply, 0) : status;
    KEVY_TRY(kevy_group_destroy(&key, &group));
    return kevy_reply_int(call->reply, 1);
}

/* KEVY_NOT_FOUND if only the consumer is missing. */
static enum kevy_status open_consumer(struct kevy_call *call, struct kevy_key *key_out,
                                      struct kevy_party *group_out, struct kevy_party *consumer_out)
{
    KEVY_TRY(open_group(call, key_out, group_out));
    return kevy_party_find(key_out, group_out, call->argv[4], consumer_out);
}

static enum kevy_status cmd_createconsumer(struct kevy_call *call)
{
    struct kevy_party group;
    struct kevy_party consumer;
    struct kevy_key key;
    enum kevy_status status = open_consumer(call, &key, &group, &consumer);

    if (status != KEVY_NOT_FOUND)
        return status == KEVY_OK ? kevy_reply_int(call->reply, 0) : status;
    KEVY_TRY(kevy_consumer_create(&key, &group, call->argv[4], call->now_ms, &consumer));
    return kevy_reply_int(call->reply, 1);
}

static enum kevy_status cmd_delconsumer(struct kevy_call *call)
{
    struct kevy_party group;
    struct kevy_party consumer;
    struct kevy_key key;
    uint64_t pending_count;
    enum kevy_status status = open_consumer(call, &key, &group, &consumer);

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? kevy_reply_int(call->reply, 0) : status;
    KEVY_TRY(kevy_pending_count(&key, &consumer, &pending_count));
    KEVY_TRY(kevy_consumer_delete(&key, &group, &consumer));
    return kevy_reply_int(call->reply, (int64_t)pending_count);
}

static const struct kevy_command subcommands[] = {
    { .name = "xgroup|create",
      .run = cmd_create,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]",
      .summary = "Makes a group, which will be given the entries after an id." },
    { .name = "xgroup|setid",
      .run = cmd_setid,
      .arity = -5,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key group <id | $> [ENTRIESREAD entries-read]",
      .summary = "Sets the id after which a group reads on." },
    { .name = "xgroup|destroy",
      .run = cmd_destroy,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key group",
      .summary = "Deletes a group with its consumers and pending entries." },
    { .name = "xgroup|createconsumer",
      .run = cmd_createconsumer,
      .arity = 5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key group consumer",
      .summary = "Adds a consumer to a group." },
    { .name = "xgroup|delconsumer",
      .run = cmd_delconsumer,
      .arity = 5,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key group consumer",
      .summary = "Deletes a consumer, and counts the pending entries that go with it." },
    { .name = "xgroup|help",
      .run = kevy_command_help,
      .arity = 2,
      .syntax = "",
      .summary = "Lists these subcommands." },
    { 0 },
};

const struct kevy_command kevy_stream_group_commands[] = {
    { .name = "xgroup",
      .arity = -2,
      .subcommands = subcommands,
      .summary = "Manages the groups of a stream and their consumers." },
    { 0 },
};
