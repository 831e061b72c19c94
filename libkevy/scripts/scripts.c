#include "scripts/scripts.h"

#include <stdlib.h>

#include "commands/arguments.h"
#include "scripts/handlers.h"
#include "scripts/own_commands.h"
#include "scripts/vigil.h"
#include "scripts/vm.h"

/* A row has only the name, for whoever is told what a script has done. */
static const struct verb {
    struct kevy_command row;
    kevy_script_handler *handler;
} verbs[KEVY_SCRIPT_VERBS] = {
    [KEVY_EVAL] = { { .name = "eval" }, kevy_eval },
    [KEVY_EVAL_RO] = { { .name = "eval_ro" }, kevy_eval },
    [KEVY_EVALSHA] = { { .name = "evalsha" }, kevy_evalsha },
    [KEVY_EVALSHA_RO] = { { .name = "evalsha_ro" }, kevy_evalsha },
    [KEVY_FCALL] = { { .name = "fcall" }, kevy_fcall },
    [KEVY_FCALL_RO] = { { .name = "fcall_ro" }, kevy_fcall },
    [KEVY_SCRIPT_EXISTS] = { { .name = "script|exists" }, kevy_script_exists },
    [KEVY_SCRIPT_FLUSH] = { { .name = "script|flush" }, kevy_script_flush },
    [KEVY_SCRIPT_LOAD] = { { .name = "script|load" }, kevy_script_load },
    [KEVY_SCRIPT_SHOW] = { { .name = "script|show" }, kevy_script_show },
    [KEVY_FUNCTION_DELETE] = { { .name = "function|delete" }, kevy_function_delete },
    [KEVY_FUNCTION_DUMP] = { { .name = "function|dump" }, kevy_function_dump },
    [KEVY_FUNCTION_FLUSH] = { { .name = "function|flush" }, kevy_function_flush },
    [KEVY_FUNCTION_LIST] = { { .name = "function|list" }, kevy_function_list },
    [KEVY_FUNCTION_LOAD] = { { .name = "function|load" }, kevy_function_load },
    [KEVY_FUNCTION_RESTORE] = { { .name = "function|restore" }, kevy_function_restore },
    [KEVY_FUNCTION_STATS] = { { .name = "function|stats" }, kevy_function_stats },
};

static bool next_setback(struct kevy_bytes *setbacks, struct kevy_setback *setback_out)
{
    if (setbacks->len < sizeof *setback_out)
        return false;
    memcpy(setback_out, setbacks->data, sizeof *setback_out);
    *setbacks = kevy_bytes_after(*setbacks, sizeof *setback_out);
    return true;
}

void kevy_scripts_begin_hold(struct kevy_scripts *scripts, struct kevy_bytes setbacks)
{
    struct kevy_setback setback;

    scripts->setbacks = setbacks;
    scripts->must_lead = false;
    while (next_setback(&setbacks, &setback))
        scripts->must_lead |= kevy_setback_needs_leader(setback.kind);
}

struct kevy_bytes kevy_scripts_take_setback(struct kevy_scripts *scripts)
{
    if (!scripts->has_setback)
        return KEVY_BYTES("");
    scripts->has_setback = false;
    return KEVY_BYTES_OF_STRUCT(scripts->setback);
}

static enum kevy_status refuse_if_stopped(const struct kevy_scripts *scripts,
                                          struct kevy_call *call)
{
    struct kevy_bytes rest = scripts->setbacks;
    struct kevy_setback setback;

    while (next_setback(&rest, &setback)) {
        if (setback.kind == KEVY_SETBACK_STOPPED && setback.serial == scripts->run.terms.serial)
            return KEVY_REFUSE(call, "%.*s", (int)sizeof setback.error, setback.error);
    }
    return KEVY_OK;
}

static bool read_terms(const struct kevy_bytes *argv, struct kevy_script_terms *terms_out)
{
    return kevy_struct_of(argv[1], terms_out, sizeof *terms_out) == KEVY_OK &&
           terms_out->verb < KEVY_SCRIPT_VERBS;
}

struct kevy_request kevy_scripts_unwrap(struct kevy_request request, struct kevy_registered *room)
{
    struct kevy_script_terms terms;

    if (!read_terms(request.argv, &terms))
        return request;
    *room = (struct kevy_registered){ &verbs[terms.verb].row, .id = terms.command_id };
    request.command = room;
    request.argv += KEVY_SCRIPT_WRAPPER_ARGUMENTS;
    request.argc -= KEVY_SCRIPT_WRAPPER_ARGUMENTS;
    return request;
}

/* An EVALSHA behind an EVAL may reach its home first, so the leader runs any that is not stored. */
static unsigned place(struct kevy_interpreter *interpreter, const struct kevy_request *request)
{
    struct kevy_scripts *scripts = (struct kevy_scripts *)interpreter;
    struct kevy_script_terms terms;

    if (!read_terms(request->argv, &terms) || terms.home == KEVY_NO_HOME || scripts->must_lead ||
        (verbs[terms.verb].handler == kevy_eval && !kevy_eval_is_stored(scripts, terms.identity)))
        return scripts->host->shard;
    return terms.home;
}

static enum kevy_status interpret(struct kevy_interpreter *interpreter, struct kevy_call *call)
{
    struct kevy_scripts *scripts = (struct kevy_scripts *)interpreter;
    struct kevy_script_run *run = &scripts->run;

    *run = (struct kevy_script_run){ .call = call, .write_refusal = call->argv[2] };
    if (!read_terms(call->argv, &run->terms))
        return KEVY_INVALID;
    KEVY_TRY(refuse_if_stopped(scripts, call));
    if (scripts->store.memory == NULL &&
        !kevy_script_store_open(&scripts->store, scripts->host->board))
        return KEVY_REFUSE(call, KEVY_SCRIPTS_UNMAPPED);
    call->command = &verbs[run->terms.verb].row;
    call->argv += KEVY_SCRIPT_WRAPPER_ARGUMENTS;
    call->argc -= KEVY_SCRIPT_WRAPPER_ARGUMENTS;
    run->handler = verbs[run->terms.verb].handler;
    return kevy_vm_run(scripts);
}

/* Which script it was does not matter: in a hold that has had a setback, none defers anything. */
static void note_haste(struct kevy_interpreter *interpreter)
{
    kevy_vm_note_setback((struct kevy_scripts *)interpreter, KEVY_SETBACK_HASTY);
}

struct kevy_scripts *kevy_scripts_new(struct kevy_script_host *host)
{
    struct kevy_scripts *scripts = calloc(1, sizeof *scripts);

    if (scripts == NULL)
        return NULL;
    scripts->interpreter = (struct kevy_interpreter){ place, interpret, note_haste };
    scripts->host = host;
    arc4random_buf(scripts->random_state, sizeof scripts->random_state);
    kevy_own_commands_open(scripts);
    kevy_vigil_end(scripts);
    return scripts;
}

void kevy_scripts_free(struct kevy_scripts *scripts)
{
    kevy_vm_close(scripts);
    free(scripts);
}

struct kevy_interpreter *kevy_scripts_interpreter(struct kevy_scripts *scripts)
{
    return &scripts->interpreter;
}
