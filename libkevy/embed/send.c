#include "embed/send.h"

#include <math.h>

#include "embed/draft.h"
#include "embed/task.h"
#include "protocol/answer.h"

struct kevy_bytes kevy_float_text(char room[KEVY_DOUBLE_TEXT_MAX], double number)
{
    if (isnan(number))
        return KEVY_BYTES("nan"); /* for the command to refuse */
    return (struct kevy_bytes){ room, (size_t)(kevy_write_double(room, number) - room) };
}

static enum kevy_status run_checked(struct kevy_task *task)
{
    struct kevy_request *request = &task->request;

    task->out = kevy_session_next_reply(task->session);
    request->command =
        kevy_registry_resolve(task->db->database->registry, request->argv, request->argc,
                              &(struct kevy_reply){ task->out, request->resp3 });
    if (request->command == NULL)
        return task->out->failed ? kevy_session_no_memory(task->session) : KEVY_OK;
    task->flags = request->command->command->flags;
    return kevy_task_run(task);
}

/* A zeroed struct kevy_bytes is a natural empty string, but the engine passes its words to libc. */
KEVY_RARE static enum kevy_status run_without_nulls(struct kevy_task *task)
{
    struct kevy_request *request = &task->request;
    struct kevy_draft draft;

    kevy_draft_begin(&draft);
    for (size_t i = 0; i < request->argc; i++)
        kevy_draft_word(&draft, request->argv[i].len > 0 ? request->argv[i] : KEVY_BYTES(""));
    request->argv = kevy_draft_end(&draft).argv;
    enum kevy_status status = kevy_draft_check(&draft, task->session);

    if (status == KEVY_OK)
        status = run_checked(task);
    kevy_draft_free(&draft);
    return status;
}

static enum kevy_status check_and_run(struct kevy_task *task)
{
    const struct kevy_request *request = &task->request;
    size_t total_bytes = 0;
    bool has_null = false;

    if (request->argv == NULL || request->argc == 0)
        return kevy_session_say(task->session, KEVY_INVALID, "there is no command");
    if (request->argc > KEVY_MAX_ARGUMENTS)
        return kevy_session_say(task->session, KEVY_TOO_BIG, "there are too many arguments");
    for (size_t i = 0; i < request->argc; i++) {
        struct kevy_bytes word = request->argv[i];

        KEVY_TRY(kevy_session_check_word(task->session, word));
        total_bytes += word.len;
        has_null |= word.data == NULL;
    }
    if (total_bytes > KEVY_MAX_REQUEST_BYTES)
        return kevy_session_fail(task->session, KEVY_TOO_BIG, "the arguments may have %d GB in all",
                                 (int)(KEVY_MAX_REQUEST_BYTES / KEVY_GIB));
    return has_null ? run_without_nulls(task) : run_checked(task);
}

static enum kevy_status terminate(const struct kevy_task *task)
{
    char *end = kevy_buffer_reserve(task->out, 0);

    if (end == NULL)
        return kevy_session_no_memory(task->session);
    *end = '\0';
    return KEVY_OK;
}

enum kevy_status kevy_send_raw(struct kevy *db, struct kevy_sentence sentence, bool resp3,
                               struct kevy_bytes *reply_out)
{
    struct kevy_task task = {
        .db = db, .request = { .argv = sentence.argv, .argc = sentence.argc, .resp3 = resp3 }
    };
    enum kevy_status status = kevy_enter(db, &task.session);

    if (status == KEVY_OK && sentence.draft != NULL)
        status = kevy_draft_check(sentence.draft, task.session);
    if (status == KEVY_OK) {
        task.request.db = db->number;
        status = check_and_run(&task);
    }
    if (status == KEVY_OK)
        status = terminate(&task);
    if (sentence.draft != NULL)
        kevy_draft_free(sentence.draft);
    *reply_out = status == KEVY_OK ? kevy_buffer_bytes(task.out) : (struct kevy_bytes){ 0 };
    return status;
}

static enum kevy_status status_of_error(const char *text)
{
    static const struct {
        const char *start;
        enum kevy_status status;
    } known[] = {
        { "WRONGTYPE", KEVY_WRONG_TYPE },
        { "INDEXBUILDING", KEVY_BUSY },
        { "INDEXOVERBUDGET", KEVY_FULL },
        { "OOM", KEVY_FULL },
        { "FEEDRESYNC", KEVY_RESYNC },
        { "MISCONF", KEVY_IO },
        { "the feed cannot be read:", KEVY_IO },
        { "READONLY", KEVY_READ_ONLY },
        { "no such ", KEVY_NOT_FOUND },
        { "Path '", KEVY_NOT_FOUND },
        { "could not perform this operation on a key that", KEVY_NOT_FOUND },
        { "TSDB: the key does not exist", KEVY_NOT_FOUND },
        { "the walk ", KEVY_TOO_BIG },
        { "syntax error", KEVY_SYNTAX },
        { "wrong number of arguments", KEVY_WRONG_ARITY },
        { "value is not an integer", KEVY_NOT_INTEGER },
        { "hash value is not an integer", KEVY_NOT_INTEGER },
        { "value is not a valid float", KEVY_NOT_FLOAT },
        { "hash value is not a float", KEVY_NOT_FLOAT },
        { "string exceeds", KEVY_TOO_BIG },
        { "the reply would be larger", KEVY_TOO_BIG },
    };

    for (size_t i = 0; i < KEVY_COUNT_OF(known); i++) {
        if (strncmp(text, known[i].start, strlen(known[i].start)) == 0)
            return known[i].status;
    }
    return KEVY_INVALID;
}

KEVY_RARE static enum kevy_status refuse(struct kevy *db, struct kevy_decoder *reply)
{
    struct kevy_bytes text = kevy_decode_string(reply);
    struct kevy_session *session;

    KEVY_TRY(kevy_enter(db, &session));
    if (kevy_bytes_start_with(text, KEVY_BYTES("ERR ")))
        text = kevy_bytes_after(text, strlen("ERR "));
    return kevy_session_fail(session, status_of_error(text.data), "%s", text.data);
}

enum kevy_status kevy_send(struct kevy *db, struct kevy_sentence sentence,
                           struct kevy_decoder *reply_out)
{
    *reply_out = (struct kevy_decoder){ 0 };
    KEVY_TRY(kevy_send_raw(db, sentence, false, &reply_out->rest));
    return kevy_answer_is_error(reply_out->rest) ? refuse(db, reply_out) : KEVY_OK;
}

enum kevy_status kevy_say_absent(struct kevy *db)
{
    return kevy_refuse_call(db, KEVY_NOT_FOUND, kevy_status_text(KEVY_NOT_FOUND));
}

static enum kevy_status send_for_value(struct kevy *db, struct kevy_sentence sentence,
                                       struct kevy_decoder *reply_out)
{
    KEVY_TRY(kevy_send(db, sentence, reply_out));
    return kevy_decoder_is_at_null(reply_out) ? kevy_say_absent(db) : KEVY_OK;
}

enum kevy_status kevy_send_only(struct kevy *db, struct kevy_sentence sentence)
{
    struct kevy_decoder reply;

    return send_for_value(db, sentence, &reply);
}

enum kevy_status kevy_send_for_integer(struct kevy *db, struct kevy_sentence sentence,
                                       int64_t *number_out)
{
    struct kevy_decoder reply;
    enum kevy_status status = send_for_value(db, sentence, &reply);

    if (number_out != NULL)
        *number_out = status == KEVY_OK ? kevy_decode_integer(&reply) : 0;
    return status;
}

enum kevy_status kevy_send_for_flag(struct kevy *db, struct kevy_sentence sentence, bool *flag_out)
{
    int64_t number;
    enum kevy_status status = kevy_send_for_integer(db, sentence, &number);

    if (flag_out != NULL)
        *flag_out = number != 0;
    return status;
}

enum kevy_status kevy_send_for_float(struct kevy *db, struct kevy_sentence sentence,
                                     double *number_out)
{
    struct kevy_decoder reply;
    enum kevy_status status = send_for_value(db, sentence, &reply);

    if (number_out != NULL)
        *number_out = status == KEVY_OK ? kevy_decode_float(&reply) : 0;
    return status;
}

enum kevy_status kevy_send_for_string(struct kevy *db, struct kevy_sentence sentence,
                                      struct kevy_bytes *string_out)
{
    struct kevy_decoder reply;
    enum kevy_status status = send_for_value(db, sentence, &reply);

    if (string_out != NULL)
        *string_out = status == KEVY_OK ? kevy_decode_string(&reply) : (struct kevy_bytes){ 0 };
    return status;
}

enum kevy_status kevy_send_for_owned(struct kevy *db, struct kevy_sentence sentence,
                                     struct kevy_decoding decoding, void *pointer_out)
{
    struct kevy_decoder reply;

    kevy_hand_over(NULL, pointer_out);
    KEVY_TRY(kevy_send(db, sentence, &reply));
    return kevy_decode_owned(db, reply.rest, decoding, pointer_out);
}
