/* Commands that give a value another name or database. */
#include "commands/access/needs.h"
#include "commands/arguments.h"
#include "commands/call.h"
#include "commands/errand.h"
#include "commands/foresight.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "indexes/catalog.h"
#include "keyspace/db.h"
#include "keyspace/parcel.h"

/* .PACK key. A parcel starts with its encoding, which is never '-'. */
static enum kevy_status cmd_pack(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first(call, &key));
    return kevy_parcel_pack(&key, call->reply->out);
}

/* .UNPACK key parcel */
static enum kevy_status cmd_unpack(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first(call, &key));
    KEVY_TRY(kevy_parcel_unpack(&key, call->argv[2]));
    return kevy_reply_ok(call->reply);
}

struct transfer {
    struct kevy_bytes source;
    struct kevy_bytes target;
    struct kevy_db *target_db;
    bool may_replace;
    const char *source_event; /* NULL if the source stays */
    const char *target_event;
};

enum outcome { DONE, NO_SOURCE, TARGET_EXISTS };

static struct kevy_errand in_db(struct kevy_db *db, struct kevy_errand errand)
{
    errand.db = db;
    return errand;
}

static enum kevy_status check_keys(struct kevy_call *call, const struct transfer *transfer,
                                   enum outcome *outcome_out)
{
    struct kevy_bytes source;
    struct kevy_bytes target;
    size_t ticket;

    KEVY_TRY(kevy_ask_later(call,
                            kevy_errand_as(transfer->source_event == NULL ? KEVY_EVENT_MISS : NULL,
                                           KEVY_ERRAND("exists", transfer->source)),
                            &ticket));
    KEVY_TRY(kevy_ask(call, in_db(transfer->target_db, KEVY_ERRAND("exists", transfer->target)),
                      &target));
    KEVY_TRY(kevy_await(call, ticket, &source));
    if (kevy_answer_number(&source) == 0)
        *outcome_out = NO_SOURCE;
    else
        *outcome_out =
            kevy_answer_number(&target) == 0 || transfer->may_replace ? DONE : TARGET_EXISTS;
    return KEVY_OK;
}

static bool goes_nowhere(const struct kevy_call *call, const struct transfer *transfer)
{
    return transfer->target_db == call->db && kevy_bytes_equal(transfer->source, transfer->target);
}

static enum kevy_status carry_over(struct kevy_call *call, const struct transfer *transfer,
                                   struct kevy_buffer *room)
{
    struct kevy_bytes parcel;

    KEVY_TRY(kevy_ask_into(call, KEVY_ERRAND(".pack", transfer->source), room, &parcel));
    struct kevy_errand del = KEVY_ERRAND("del", transfer->source);
    struct kevy_errand unpack = KEVY_ERRAND(".unpack", transfer->target, parcel);

    if (transfer->source_event != NULL)
        KEVY_TRY(kevy_tell(call, kevy_errand_as(transfer->source_event, del)));
    return kevy_tell(call,
                     kevy_errand_as(transfer->target_event, in_db(transfer->target_db, unpack)));
}

static enum kevy_status carry_out(struct kevy_call *call, const struct transfer *transfer,
                                  enum outcome *outcome_out)
{
    char memory[512];
    struct kevy_buffer room = kevy_buffer_over(memory, sizeof memory);

    KEVY_TRY(check_keys(call, transfer, outcome_out));
    if (*outcome_out != DONE || goes_nowhere(call, transfer))
        return KEVY_OK;
    enum kevy_status status = carry_over(call, transfer, &room);

    kevy_buffer_free(&room);
    return status;
}

static enum kevy_status foresee_rename(struct kevy_call *call)
{
    KEVY_TRY(kevy_foresee(call, KEVY_ERRAND("exists", call->argv[1]), KEVY_UNTIL_NAMED));
    return kevy_foresee(call, KEVY_ERRAND("exists", call->argv[2]), KEVY_UNTIL_NAMED);
}

static enum kevy_status rename_key(struct kevy_call *call, bool may_replace)
{
    struct transfer transfer = { call->argv[1], call->argv[2], call->db,
                                 may_replace,   "rename_from", "rename_to" };
    enum outcome outcome;

    KEVY_TRY(kevy_look_ahead(call, foresee_rename));
    KEVY_TRY(carry_out(call, &transfer, &outcome));
    if (outcome == NO_SOURCE)
        return KEVY_NOT_FOUND;
    return may_replace ? kevy_reply_ok(call->reply) : kevy_reply_int(call->reply, outcome == DONE);
}

static enum kevy_status cmd_rename(struct kevy_call *call)
{
    return rename_key(call, true);
}

static enum kevy_status cmd_renamenx(struct kevy_call *call)
{
    return rename_key(call, false);
}

static enum kevy_status parse_db(struct kevy_call *call, struct kevy_bytes text,
                                 struct kevy_db **db_out)
{
    unsigned index;

    KEVY_TRY(kevy_db_index_of(call, text, &index));
    *db_out = kevy_db_sibling(call->db, index);
    return KEVY_OK;
}

static enum kevy_status count_transfer(struct kevy_call *call, const struct transfer *transfer)
{
    enum outcome outcome;

    if (goes_nowhere(call, transfer))
        return KEVY_REFUSE(call, "ERR source and destination objects are the same");
    KEVY_TRY(carry_out(call, transfer, &outcome));
    return kevy_reply_int(call->reply, outcome == DONE);
}

static enum kevy_status cmd_copy(struct kevy_call *call)
{
    struct transfer transfer = { call->argv[1], call->argv[2], call->db,
                                 .target_event = "copy_to" };

    for (size_t i = 3; i < call->argc; i++) {
        if (kevy_bytes_is(call->argv[i], "REPLACE"))
            transfer.may_replace = true;
        else if (kevy_bytes_is(call->argv[i], "DB") && i + 1 < call->argc)
            KEVY_TRY(parse_db(call, call->argv[++i], &transfer.target_db));
        else
            return KEVY_SYNTAX;
    }
    return count_transfer(call, &transfer);
}

static enum kevy_status cmd_move(struct kevy_call *call)
{
    struct transfer transfer = { .source = call->argv[1],
                                 .target = call->argv[1],
                                 .source_event = "move_from",
                                 .target_event = "move_to" };

    KEVY_TRY(parse_db(call, call->argv[2], &transfer.target_db));
    return count_transfer(call, &transfer);
}

static bool parse_index(struct kevy_bytes text, int64_t *index_out)
{
    return kevy_parse_integer(text, index_out) && *index_out == (int32_t)*index_out;
}

static enum kevy_status cmd_swapdb(struct kevy_call *call)
{
    int64_t first;
    int64_t second;

    if (!parse_index(call->argv[1], &first))
        return KEVY_REFUSE(call, "ERR invalid first DB index");
    if (!parse_index(call->argv[2], &second))
        return KEVY_REFUSE(call, "ERR invalid second DB index");
    if ((uint64_t)first >= KEVY_DATABASES || (uint64_t)second >= KEVY_DATABASES)
        return KEVY_REFUSE(call, "ERR DB index is out of range");
    if (!KEVY_SMALL && (first == 0) != (second == 0) &&
        kevy_catalog_of(call->db)->constraints.count > 0)
        return KEVY_REFUSE(call, "ERR database 0 cannot be swapped while an index has ENFORCE");
    KEVY_TRY(kevy_db_swap(kevy_db_sibling(call->db, (unsigned)first),
                          kevy_db_sibling(call->db, (unsigned)second)));
    return kevy_reply_ok(call->reply);
}

const struct kevy_command kevy_key_moving_commands[] = {
    { .name = ".pack", .run = cmd_pack, .arity = 2, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { .name = ".unpack",
      .run = cmd_unpack,
      .arity = 3,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW) },
    { .name = "rename",
      .run = cmd_rename,
      .arity = 3,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .syntax = "key newkey",
      .summary = "Gives a value another name, in place of whatever had it." },
    { .name = "renamenx",
      .run = cmd_renamenx,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_OW | KEVY_KEY_INSERT),
      .syntax = "key newkey",
      .summary = "Gives a value another name, unless that is taken." },
    { .name = "copy",
      .run = cmd_copy,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .permits = kevy_needs_of_copy,
      .syntax = "source destination [DB destination-db] [REPLACE]",
      .summary = "Copies a value and its deadline to another key." },
    { .name = "move",
      .run = cmd_move,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .permits = kevy_needs_of_move,
      .syntax = "key db",
      .summary = "Moves a key to another database, unless that has it." },
    { .name = "swapdb",
      .run = cmd_swapdb,
      .merge = kevy_merge_same,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST | KEVY_CMD_DANGEROUS | KEVY_CMD_ALL_SHARDS,
      .permits = kevy_needs_named_dbs,
      .syntax = "index1 index2",
      .summary = "Exchanges the keys of two databases." },
    { 0 },
};
