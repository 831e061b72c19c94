/* DUMP and RESTORE, in Redis's format. */
#include "rdb/dump.h"

#include "commands/arguments.h"
#include "commands/deadline.h"
#include "commands/groups.h"
#include "keyspace/parcel.h"
#include "keyspace/usage.h"
#include "rdb/payload.h"

enum { USUAL_VALUE_BYTES = 1024, NOT_GIVEN = -1 };

static enum kevy_status reply_payload(struct kevy_call *call, const struct kevy_key *key,
                                      struct kevy_buffer *payload)
{
    KEVY_TRY(kevy_rdb_dump(key, payload));
    return kevy_reply_bulk(call->reply, kevy_buffer_bytes(payload));
}

/* DUMP key */
static enum kevy_status cmd_dump(struct kevy_call *call)
{
    char memory[USUAL_VALUE_BYTES];
    struct kevy_buffer payload = kevy_buffer_over(memory, sizeof memory);
    struct kevy_key key;

    KEVY_TRY(kevy_open_first(call, &key));
    if (!kevy_key_exists(&key))
        return kevy_reply_null(call->reply);
    enum kevy_status status = reply_payload(call, &key, &payload);

    kevy_buffer_free(&payload);
    return status;
}

struct restoring {
    bool may_replace;
    enum kevy_time_form time_form;
    int64_t idle_seconds;
    int64_t frequency;
    int64_t deadline_ms;
    struct kevy_key key;
};

static enum kevy_status parse_usage(struct kevy_call *call, size_t at, struct restoring *job)
{
    if (kevy_bytes_is(call->argv[at], "IDLETIME") && job->frequency == NOT_GIVEN) {
        KEVY_TRY(kevy_integer_of(call->argv[at + 1], &job->idle_seconds));
        if (job->idle_seconds < 0)
            return KEVY_REFUSE(call, "ERR Invalid IDLETIME value, must be >= 0");
        return KEVY_OK;
    }
    if (!kevy_bytes_is(call->argv[at], "FREQ") || job->idle_seconds != NOT_GIVEN)
        return KEVY_SYNTAX;
    KEVY_TRY(kevy_integer_of(call->argv[at + 1], &job->frequency));
    if (job->frequency < 0 || job->frequency > KEVY_FREQUENCY_MAX)
        return KEVY_REFUSE(call, "ERR Invalid FREQ value, must be >= 0 and <= 255");
    return KEVY_OK;
}

static enum kevy_status parse_options(struct kevy_call *call, struct restoring *job)
{
    for (size_t i = 4; i < call->argc; i++) {
        if (kevy_bytes_is(call->argv[i], "REPLACE"))
            job->may_replace = true;
        else if (kevy_bytes_is(call->argv[i], "ABSTTL"))
            job->time_form = KEVY_TIME_PXAT;
        else if (i + 1 < call->argc)
            KEVY_TRY(parse_usage(call, i++, job));
        else
            return KEVY_SYNTAX;
    }
    return KEVY_OK;
}

static enum kevy_status parse_deadline(struct kevy_call *call, struct restoring *job)
{
    int64_t time_ms;

    KEVY_TRY(kevy_integer_of(call->argv[2], &time_ms));
    if (time_ms < 0)
        return KEVY_REFUSE(call, "ERR Invalid TTL value, must be >= 0");
    if (time_ms == 0)
        return KEVY_OK;
    return kevy_deadline_parse(call, call->argv[2], job->time_form, &job->deadline_ms);
}

static enum kevy_status make_parcel(struct kevy_call *call, const struct restoring *job,
                                    struct kevy_buffer *parcel)
{
    struct kevy_error error;

    if (!kevy_rdb_is_sealed(call->argv[3]))
        return KEVY_REFUSE(call, "ERR DUMP payload version or checksum are wrong");
    enum kevy_status status =
        kevy_rdb_make_parcel(call->db, call->argv[3], job->deadline_ms, parcel, &error);

    if (status == KEVY_INVALID)
        return KEVY_REFUSE(call, "ERR Bad data format: %s", error.message);
    return status == KEVY_CORRUPT ? KEVY_REFUSE(call, "ERR Bad data format") : status;
}

static enum kevy_status restore(struct kevy_call *call, struct restoring *job,
                                struct kevy_buffer *parcel)
{
    KEVY_TRY(parse_options(call, job));
    KEVY_TRY(kevy_key_open_blind(call->db, call->argv[1], &job->key));
    if (kevy_key_exists(&job->key) && !job->may_replace)
        return KEVY_REFUSE(call, "BUSYKEY Target key name already exists.");
    KEVY_TRY(parse_deadline(call, job));
    KEVY_TRY(make_parcel(call, job, parcel));
    if (parcel->len == 0 ||
        (job->deadline_ms != KEVY_NO_DEADLINE && kevy_deadline_is_due(call, job->deadline_ms)))
        return kevy_key_delete(&job->key);
    KEVY_TRY(kevy_parcel_unpack(&job->key, kevy_buffer_bytes(parcel)));
    kevy_usage_start_over(&job->key, job->idle_seconds, job->frequency);
    return KEVY_OK;
}

/* RESTORE key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency] */
static enum kevy_status cmd_restore(struct kevy_call *call)
{
    char memory[USUAL_VALUE_BYTES];
    struct kevy_buffer parcel = kevy_buffer_over(memory, sizeof memory);
    struct restoring job = { .time_form = KEVY_TIME_PX,
                             .idle_seconds = NOT_GIVEN,
                             .frequency = NOT_GIVEN };
    enum kevy_status status = restore(call, &job, &parcel);

    kevy_buffer_free(&parcel);
    return status == KEVY_OK ? kevy_reply_ok(call->reply) : status;
}

const struct kevy_command kevy_dump_commands[] = {
    { .name = "dump",
      .run = cmd_dump,
      .arity = 2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Gives a value as bytes that RESTORE takes, here or in Redis." },
    { .name = "restore",
      .run = cmd_restore,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_DANGEROUS | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .syntax = "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
      .summary = "Makes a key from what DUMP gave, here or in Redis." },
    { 0 },
};
