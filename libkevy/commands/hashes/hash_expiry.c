/* The commands that list fields after the word FIELDS, nearly all of them about deadlines. */
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/set_options.h"
#include "keyspace/hash.h"

/* What a reply says of one field. */
enum { NO_FIELD = -2, NO_DEADLINE = -1, UNCHANGED = 0, CHANGED = 1, DELETED = 2 };

struct job {
    struct kevy_call *call;
    struct kevy_key key;
    struct kevy_field_change change;
    unsigned conditions;
    enum kevy_time_form form;
    size_t value_bytes;
};

/* Where the word FIELDS is, with a count after it; or the number of arguments. */
static size_t find_list(const struct kevy_call *call, size_t first)
{
    for (size_t i = first; i + 1 < call->argc; i++) {
        if (kevy_bytes_is(call->argv[i], "FIELDS"))
            return i;
    }
    return call->argc;
}

/* KEVY_SYNTAX if the count is not that of the fields. */
static enum kevy_status read_list(struct job *job, size_t at)
{
    const struct kevy_call *call = job->call;
    size_t step = job->change.has_values ? 2 : 1;
    int64_t count;

    if (at == call->argc)
        return KEVY_SYNTAX;
    KEVY_TRY(kevy_integer_of(call->argv[at + 1], &count));
    job->change.names = call->argv + at + 2;
    job->change.count = (size_t)count;
    return count > 0 && job->change.count * step == call->argc - at - 2 ? KEVY_OK : KEVY_SYNTAX;
}

static enum kevy_status parse_list(struct job *job, size_t at)
{
    enum kevy_status status = read_list(job, at);

    if (status != KEVY_SYNTAX)
        return status;
    return KEVY_REFUSE(job->call, "ERR numfields should be greater than 0 and match the provided "
                                  "number of fields");
}

static enum kevy_status open_key(struct job *job)
{
    return kevy_open_first_as(job->call, KEVY_TYPE_HASH, &job->key);
}

static enum kevy_status parse_time(struct job *job, struct kevy_bytes text,
                                   enum kevy_time_form form)
{
    KEVY_TRY(kevy_deadline_parse_unsigned(job->call, text, form, &job->change.deadline_ms));
    if (kevy_deadline_is_due(job->call, job->change.deadline_ms))
        job->change.fate = KEVY_FIELD_EXPIRED;
    if (job->change.deadline_ms == KEVY_NO_DEADLINE)
        job->change.deadline_ms = 1; /* as long past, but still a deadline */
    return KEVY_OK;
}

static enum kevy_status change_fields(struct job *job, kevy_field_chooser *choose)
{
    size_t changed;

    job->change.choose = choose;
    job->change.context = job;
    return kevy_hash_change(&job->key, &job->change, &changed);
}

/* `choose` writes an element for each field. */
static enum kevy_status answer_for_each(struct job *job, kevy_field_chooser *choose)
{
    kevy_reply_array(job->call->reply, job->change.count);
    return change_fields(job, choose);
}

static bool answer(const struct job *job, int64_t outcome)
{
    kevy_reply_int(job->call->reply, outcome);
    return outcome >= CHANGED;
}

static bool choose_by_conditions(void *context, const struct kevy_field *field)
{
    const struct job *job = context;

    if (field == NULL)
        return answer(job, NO_FIELD);
    if (!kevy_deadline_may_change(job->conditions, field->deadline_ms, job->change.deadline_ms))
        return answer(job, UNCHANGED);
    return answer(job, job->change.fate == KEVY_FIELD_EXPIRED ? DELETED : CHANGED);
}

static enum kevy_status set_deadlines(struct kevy_call *call, enum kevy_time_form form)
{
    struct job job = { .call = call, .change.fate = KEVY_FIELD_RETIMED };
    size_t list_at = find_list(call, 3);

    if (list_at < call->argc)
        KEVY_TRY(kevy_deadline_parse_conditions(call, 3, list_at, &job.conditions));
    KEVY_TRY(parse_list(&job, list_at));
    KEVY_TRY(parse_time(&job, call->argv[2], form));
    KEVY_TRY(open_key(&job));
    return answer_for_each(&job, choose_by_conditions);
}

static enum kevy_status cmd_hexpire(struct kevy_call *call)
{
    return set_deadlines(call, KEVY_TIME_EX);
}

static enum kevy_status cmd_hpexpire(struct kevy_call *call)
{
    return set_deadlines(call, KEVY_TIME_PX);
}

static enum kevy_status cmd_hexpireat(struct kevy_call *call)
{
    return set_deadlines(call, KEVY_TIME_EXAT);
}

static enum kevy_status cmd_hpexpireat(struct kevy_call *call)
{
    return set_deadlines(call, KEVY_TIME_PXAT);
}

static bool choose_timed(void *context, const struct kevy_field *field)
{
    if (field == NULL)
        return answer(context, NO_FIELD);
    return answer(context, field->deadline_ms == KEVY_NO_DEADLINE ? NO_DEADLINE : CHANGED);
}

static bool show_deadline(void *context, const struct kevy_field *field)
{
    const struct job *job = context;

    if (field == NULL || field->deadline_ms == KEVY_NO_DEADLINE)
        return choose_timed(context, field);
    answer(job, kevy_deadline_express(job->call, field->deadline_ms, job->form));
    return false;
}

/* Where no option can come first, Valkey takes any word for FIELDS. */
static enum kevy_status get_deadlines(struct kevy_call *call, enum kevy_time_form form)
{
    struct job job = { .call = call, .form = form };

    KEVY_TRY(read_list(&job, 2));
    KEVY_TRY(open_key(&job));
    return answer_for_each(&job, show_deadline);
}

static enum kevy_status cmd_httl(struct kevy_call *call)
{
    return get_deadlines(call, KEVY_TIME_EX);
}

static enum kevy_status cmd_hpttl(struct kevy_call *call)
{
    return get_deadlines(call, KEVY_TIME_PX);
}

static enum kevy_status cmd_hexpiretime(struct kevy_call *call)
{
    return get_deadlines(call, KEVY_TIME_EXAT);
}

static enum kevy_status cmd_hpexpiretime(struct kevy_call *call)
{
    return get_deadlines(call, KEVY_TIME_PXAT);
}

static enum kevy_status run_without_options(struct kevy_call *call, enum kevy_field_fate fate,
                                            kevy_field_chooser *choose)
{
    struct job job = { .call = call, .change.fate = fate };

    KEVY_TRY(parse_list(&job, 2));
    KEVY_TRY(open_key(&job));
    return answer_for_each(&job, choose);
}

static enum kevy_status cmd_hpersist(struct kevy_call *call)
{
    return run_without_options(call, KEVY_FIELD_RETIMED, choose_timed);
}

static bool show_value(void *context, const struct kevy_field *field)
{
    struct kevy_reply *reply = ((const struct job *)context)->call->reply;

    if (field != NULL)
        kevy_reply_bulk(reply, field->value);
    else
        kevy_reply_null(reply);
    return false;
}

static bool take_value(void *context, const struct kevy_field *field)
{
    show_value(context, field);
    return true;
}

static enum kevy_status cmd_hgetdel(struct kevy_call *call)
{
    return run_without_options(call, KEVY_FIELD_DELETED, take_value);
}

static enum kevy_status open_with_options(struct job *job, unsigned accepted,
                                          struct kevy_set_options *options_out)
{
    const struct kevy_call *call = job->call;
    size_t list_at = find_list(call, 2);
    size_t option_words = list_at < call->argc ? list_at - 2 : 0;

    KEVY_TRY(kevy_set_options_read(call->argv + 2, option_words, accepted, options_out));
    KEVY_TRY(parse_list(job, list_at));
    return open_key(job);
}

static bool show_and_retime(void *context, const struct kevy_field *field)
{
    const struct job *job = context;

    show_value(context, field);
    return field != NULL &&
           (field->deadline_ms != KEVY_NO_DEADLINE || job->change.deadline_ms != KEVY_NO_DEADLINE);
}

static bool measure_value(void *context, const struct kevy_field *field)
{
    struct job *job = context;

    job->value_bytes += field != NULL ? field->value.len : 0;
    return false;
}

/* Nothing cuts the reply of a write short, and repeated names can make this one of any size. */
static enum kevy_status check_reply_size(struct job *job)
{
    if (job->change.count > 1)
        KEVY_TRY(change_fields(job, measure_value));
    if (job->value_bytes <= KEVY_MAX_REPLY_BYTES)
        return KEVY_OK;
    kevy_reply_oversized(job->call->reply, KEVY_MAX_REPLY_BYTES);
    return KEVY_INVALID;
}

static enum kevy_status cmd_hgetex(struct kevy_call *call)
{
    struct job job = { .call = call, .change.fate = KEVY_FIELD_RETIMED };
    struct kevy_set_options options;

    KEVY_TRY(open_with_options(&job, KEVY_SET_TIME | KEVY_SET_PERSIST, &options));
    kevy_name_event(call->db, options.given & KEVY_SET_TIME ? "hexpire" : "hpersist");
    if (options.given & KEVY_SET_TIME)
        KEVY_TRY(parse_time(&job, options.time, options.time_form));
    if (job.change.fate == KEVY_FIELD_EXPIRED)
        return answer_for_each(&job, take_value);
    KEVY_TRY(check_reply_size(&job));
    return answer_for_each(&job, options.given != 0 ? show_and_retime : show_value);
}

/* KEVY_NOT_FOUND unless all the fields exist, or else none does. */
static enum kevy_status check_fields(const struct job *job, bool must_exist)
{
    struct kevy_bytes value;

    for (size_t i = 0; i < job->change.count; i++) {
        enum kevy_status status = kevy_hash_get(&job->key, job->change.names[2 * i], &value);

        if (kevy_status_is_failure(status))
            return status;
        if ((status == KEVY_OK) != must_exist)
            return KEVY_NOT_FOUND;
    }
    return KEVY_OK;
}

/* KEVY_NOT_FOUND if a condition is not met. */
static enum kevy_status set_fields(struct job *job, const struct kevy_set_options *options)
{
    struct kevy_field_change *change = &job->change;
    size_t added;

    if (options->given & (kevy_key_exists(&job->key) ? KEVY_SET_NX : KEVY_SET_XX))
        return KEVY_NOT_FOUND;
    if (options->given & KEVY_SET_TIME)
        KEVY_TRY(parse_time(job, options->time, options->time_form));
    if (options->given & KEVY_SET_KEEPTTL)
        change->deadline_ms = KEVY_SAME_DEADLINE;
    if (options->given & KEVY_SET_FIELD_CONDITIONS)
        KEVY_TRY(check_fields(job, (options->given & KEVY_SET_FXX) != 0));
    KEVY_TRY(kevy_hash_set(&job->key, change->names, change->count, change->deadline_ms, &added));
    return change->fate == KEVY_FIELD_EXPIRED ? change_fields(job, NULL) : KEVY_OK;
}

static enum kevy_status cmd_hsetex(struct kevy_call *call)
{
    unsigned accepted =
        KEVY_SET_NX | KEVY_SET_XX | KEVY_SET_FIELD_CONDITIONS | KEVY_SET_TIME | KEVY_SET_KEEPTTL;
    struct job job = { .call = call, .change = { .has_values = true, .fate = KEVY_FIELD_RETIMED } };
    struct kevy_set_options options;

    KEVY_TRY(open_with_options(&job, accepted, &options));
    enum kevy_status status = set_fields(&job, &options);

    if (status != KEVY_OK && status != KEVY_NOT_FOUND)
        return status;
    return kevy_reply_int(call->reply, status == KEVY_OK);
}

const struct kevy_command kevy_hash_expiry_commands[] = {
    { .name = "hexpire",
      .run = cmd_hexpire,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
      .summary = "Has fields go after so many seconds." },
    { .name = "hpexpire",
      .run = cmd_hpexpire,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = "hexpire",
      .syntax = "key milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
      .summary = "Has fields go after so many milliseconds." },
    { .name = "hexpireat",
      .run = cmd_hexpireat,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = "hexpire",
      .syntax = "key unix-time-seconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
      .summary = "Has fields go at a time in Unix seconds." },
    { .name = "hpexpireat",
      .run = cmd_hpexpireat,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = "hexpire",
      .syntax = "key unix-time-milliseconds [NX | XX | GT | LT] FIELDS numfields field [field ...]",
      .summary = "Has fields go at a time in Unix milliseconds." },
    { .name = "httl",
      .run = cmd_httl,
      .arity = -5,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key FIELDS numfields field [field ...]",
      .summary = "Tells how many seconds fields have left." },
    { .name = "hpttl",
      .run = cmd_hpttl,
      .arity = -5,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key FIELDS numfields field [field ...]",
      .summary = "Tells how many milliseconds fields have left." },
    { .name = "hexpiretime",
      .run = cmd_hexpiretime,
      .arity = -5,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key FIELDS numfields field [field ...]",
      .summary = "Tells when fields go, in Unix seconds." },
    { .name = "hpexpiretime",
      .run = cmd_hpexpiretime,
      .arity = -5,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key FIELDS numfields field [field ...]",
      .summary = "Tells when fields go, in Unix milliseconds." },
    { .name = "hpersist",
      .run = cmd_hpersist,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key FIELDS numfields field [field ...]",
      .summary = "Removes the deadlines of fields." },
    { .name = "hgetdel",
      .run = cmd_hgetdel,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key FIELDS numfields field [field ...]",
      .summary = "Reads fields and deletes them." },
    { .name = "hgetex",
      .run = cmd_hgetex,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS),
      .event = KEVY_EVENT_MISS,
      .syntax = "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
                "unix-time-milliseconds | PERSIST] FIELDS numfields field [field ...]",
      .summary = "Reads fields, and sets or removes their deadlines." },
    { .name = "hsetex",
      .run = cmd_hsetex,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .event = "hset",
      .syntax =
          "key [NX | XX] [FNX | FXX] [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
          "unix-time-milliseconds | KEEPTTL] FIELDS numfields field value [field value ...]",
      .summary = "Stores fields with a deadline, if the conditions hold." },
    { 0 },
};
