/* redis.call() and its like. A command has replied in full before Lua is called again. */
#include <math.h>

#include "base/double.h"
#include "base/number.h"
#include "commands/access/pass.h"
#include "commands/enforcement.h"
#include "commands/errands.h"
#include "commands/witness.h"
#include "keyspace/db.h"
#include "protocol/answer.h"
#include "scripts/api.h"
#include "scripts/convert.h"
#include "scripts/dialect.h"
#include "scripts/own_commands.h"
#include "scripts/vm.h"

#define DENIED "ERR ACL failure in script: "
#define ALLOWED "+OK\r\n" /* see KEVY_DESK_JUDGE */

enum { BYTES_PER_WRITE = 48 }; /* in the log and the journal, beside its arguments */

static char *write_number(char *to, double number)
{
    int64_t whole = kevy_truncate(number);

    if ((double)whole == number)
        return kevy_write_integer(to, whole);
    if (isnan(number))
        return kevy_bytes_copy(to, signbit(number) ? KEVY_BYTES("-nan") : KEVY_BYTES("nan"));
    return kevy_write_double(to, number);
}

static struct kevy_request request_of(struct kevy_scripts *scripts, const struct kevy_bytes *argv,
                                      size_t argc)
{
    const struct kevy_script_run *run = &scripts->run;
    const struct kevy_registered *command = kevy_registry_match(run->call->registry, argv, argc);

    if (command == NULL)
        command = kevy_own_command_named(scripts, argv[0]);
    struct kevy_request request = { command, argv,       argc,
                                    run->db, run->resp3, .pass = run->call->pass };

    kevy_errands_adopt(run->call, &request, KEVY_AS_SCRIPTED);
    return request;
}

/* Makes a request of the function's arguments, or returns the error. It has no `command` if only
 * a router may know that. */
static const char *take_arguments(lua_State *lua, struct kevy_scripts *scripts,
                                  struct kevy_request *request_out)
{
    size_t argc = (size_t)lua_gettop(lua);
    struct kevy_buffer *room = kevy_vm_scratch(scripts, &scripts->arguments);
    struct kevy_bytes *argv =
        kevy_buffer_extend(room, argc * (sizeof *argv + KEVY_DOUBLE_TEXT_MAX));

    kevy_vm_check_buffer(lua, room);
    char *digits = (char *)(argv + argc);

    for (int i = 0; i < (int)argc; i++, digits += KEVY_DOUBLE_TEXT_MAX) {
        int type = lua_type(lua, i + 1);

        if (type == LUA_TSTRING)
            argv[i] = kevy_lua_bytes(lua, i + 1);
        else if (type == LUA_TNUMBER)
            argv[i] = (struct kevy_bytes){
                digits, (size_t)(write_number(digits, lua_tonumber(lua, i + 1)) - digits)
            };
        else
            return "ERR Command arguments must be strings or integers";
        if (argv[i].len > KEVY_MAX_STRING_BYTES)
            return "ERR string exceeds maximum allowed size (proto-max-bulk-len)";
    }
    if (argc == 0)
        return "ERR Please specify at least one argument for this call";
    *request_out = request_of(scripts, argv, argc);
    return NULL;
}

/* Valkey counts these two as writes here, since it may pass them on to replicas. */
static bool counts_as_write(const struct kevy_command *command)
{
    return (command->flags & (KEVY_CMD_WRITE | KEVY_CMD_PUBSUB)) != 0 ||
           strcmp(command->name, "pfcount") == 0;
}

/* Once it has written, a script is let finish whatever the memory. */
static bool lacks_memory_for(const struct kevy_script_run *run, const struct kevy_command *command)
{
    return run->terms.lacks_memory && (command->flags & KEVY_CMD_DENYOOM) != 0 &&
           run->written_bytes == 0 && (run->flags & KEVY_HAS_FLAGS) == 0;
}

/* The error, or nothing. */
static struct kevy_bytes refusal_of(const struct kevy_script_run *run,
                                    const struct kevy_command *command)
{
    if ((command->flags & KEVY_CMD_NO_MULTI) != 0)
        return KEVY_BYTES(KEVY_SCRIPT_NOT_ALLOWED);
    if ((run->flags & KEVY_NO_WRITES) != 0 && counts_as_write(command))
        return KEVY_BYTES("ERR Write commands are not allowed from read-only scripts.");
    if (lacks_memory_for(run, command))
        return KEVY_BYTES(KEVY_MEMORY_REFUSAL);
    return (command->flags & KEVY_CMD_WRITE) != 0 ? run->write_refusal : KEVY_BYTES("");
}

/* Replies if it refuses. */
static bool admit(const struct kevy_script_run *run, const struct kevy_request *request,
                  struct kevy_reply *reply)
{
    struct kevy_bytes refusal = refusal_of(run, request->command->command);
    struct kevy_error denial;

    if (!kevy_command_takes(request->command->command, request->argc))
        kevy_reply_error(reply, KEVY_SCRIPT_WRONG_ARITY);
    else if (kevy_pass_check(run->call, request, &denial) != KEVY_OK)
        kevy_reply_error(reply, DENIED "%s", denial.message);
    else if (refusal.len > 0)
        kevy_reply_error(reply, "%.*s", (int)refusal.len, refusal.data);
    else
        return true;
    return false;
}

static enum kevy_status run_own(lua_State *lua, const struct kevy_request *request,
                                struct kevy_reply *reply)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    struct kevy_call call = *scripts->run.call;

    call.command = request->command->command;
    call.argv = request->argv;
    call.argc = request->argc;
    call.reply = reply;
    call.host = scripts;
    if ((call.command->flags & KEVY_CMD_PUBSUB) != 0 && call.errands->peers == NULL)
        kevy_vm_set_back(lua, KEVY_SETBACK_PUBLISHES);
    return kevy_call_run(&call);
}

/* A script is on probation if, and only if, it has come with all shards. */
static bool would_evade_constraint(const struct kevy_call *call, const struct kevy_request *request)
{
    const struct kevy_catalog *catalog = kevy_catalog_of(call->db);

    return catalog->constraints.count > 0 && !catalog->constraints.is_noting &&
           kevy_coverage_here(call, request) == KEVY_COVERED;
}

/* Until the script ends its writes pile up in memory, even if they all change one key. */
static void note_write(lua_State *lua, struct kevy_script_run *run,
                       const struct kevy_request *request)
{
    run->written_bytes += BYTES_PER_WRITE;
    for (size_t i = 1; i < request->argc; i++)
        run->written_bytes += request->argv[i].len;
    if (run->written_bytes > KEVY_MAX_TRANSACTION_GIB * KEVY_GIB)
        kevy_vm_stop(lua, "ERR Script stopped: its writes would be larger than " KEVY_DIGITS_OF(
                              KEVY_MAX_TRANSACTION_GIB) " GiB.");
}

/* A wrong guess costs a second try, which a transaction's watches would not outlast. */
static bool may_defer(const struct kevy_scripts *scripts)
{
    const struct kevy_call *call = scripts->run.call;

    return scripts->run.terms.home == KEVY_NO_HOME && scripts->setbacks.len == 0 &&
           kevy_db_asker(call->db)->role == KEVY_AS_MEMBER &&
           kevy_catalog_of(call->db)->constraints.count == 0;
}

/* A command on another shard costs a round trip, unless the script can go on without its reply. */
static enum kevy_status run_errand(lua_State *lua, struct kevy_scripts *scripts,
                                   const struct kevy_request *request, struct kevy_reply *reply)
{
    struct kevy_call *call = scripts->run.call;

    if (!may_defer(scripts) || !kevy_errands_can_defer(call, request) ||
        !kevy_lua_drops_results(lua))
        return kevy_errands_run(call, request, reply->out);
    scripts->run.has_deferred = true;
    kevy_reply_int(reply, 0);
    return kevy_errands_defer(call, request);
}

static void run_known(lua_State *lua, struct kevy_scripts *scripts,
                      const struct kevy_request *request, struct kevy_reply *reply)
{
    struct kevy_script_run *run = &scripts->run;
    unsigned flags = request->command->command->flags;

    if (would_evade_constraint(run->call, request))
        kevy_vm_set_back(lua, KEVY_SETBACK_ROAMS);
    run->has_written |= (flags & (KEVY_CMD_WRITE | KEVY_CMD_PUBSUB)) != 0;
    if ((flags & KEVY_CMD_WRITE) != 0)
        note_write(lua, run, request);
    enum kevy_status status = request->command->of_host ? run_own(lua, request, reply)
                                                        : run_errand(lua, scripts, request, reply);

    if (status == KEVY_NOT_FOUND)
        kevy_vm_set_back(lua, KEVY_SETBACK_ROAMS);
    if (status != KEVY_OK)
        kevy_vm_fail(lua, status);
}

/* The answer is lent until the next command. */
static struct kevy_bytes ask_router(struct kevy_scripts *scripts, enum kevy_desk_task task,
                                    const struct kevy_request *request)
{
    scripts->answer.len = 0;
    scripts->host->ask_router(scripts->host, scripts->run.terms.router, task, request,
                              &(struct kevy_reply){ &scripts->answer, request->resp3 });
    return kevy_buffer_bytes(&scripts->answer);
}

/* Those that a router runs for scripts have no keys or channels to be denied. */
static void run_on_router(struct kevy_scripts *scripts, const struct kevy_request *request,
                          struct kevy_reply *reply)
{
    struct kevy_bytes verdict =
        request->pass != NULL ? ask_router(scripts, KEVY_DESK_JUDGE, request) : KEVY_BYTES(ALLOWED);
    struct kevy_denial denial = { .reason = KEVY_DENIED_COMMAND };
    struct kevy_error error;

    if (kevy_bytes_equal(verdict, KEVY_BYTES(ALLOWED))) {
        ask_router(scripts, KEVY_DESK_RUN, request);
    } else if (!kevy_answer_is_error(verdict)) {
        kevy_answer_string(&verdict, &denial.object);
        kevy_pass_refuse(scripts->run.call, denial, &error);
        reply->out->len = 0;
        kevy_reply_error(reply, DENIED "%s", error.message);
    }
}

static void run_request(lua_State *lua, struct kevy_scripts *scripts, struct kevy_reply *reply)
{
    struct kevy_witness *witness = scripts->run.call->errands->witness;
    struct kevy_request request;
    const char *error = take_arguments(lua, scripts, &request);

    if (error != NULL) {
        kevy_reply_error(reply, "%s", error);
        return;
    }
    bool is_admitted = request.command != NULL && admit(&scripts->run, &request, reply);

    if (is_admitted)
        run_known(lua, scripts, &request, reply);
    else if (request.command == NULL)
        run_on_router(scripts, &request, reply);
    if (witness != NULL)
        witness->note_scripted(witness, &request, is_admitted, kevy_buffer_bytes(reply->out));
}

/* Pushes the reply, and returns whether it is an error. */
static bool call_command(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    struct kevy_reply reply = { &scripts->answer, scripts->run.resp3 };

    if (scripts->run.has_stopped)
        kevy_vm_stop(lua, NULL);
    reply.out->len = 0;
    run_request(lua, scripts, &reply);
    if (reply.out->failed)
        kevy_vm_fail(lua, KEVY_NO_MEMORY);
    struct kevy_bytes answer = kevy_buffer_bytes(reply.out);
    bool is_error = kevy_answer_is_error(answer);

    kevy_lua_push_answer(lua, &answer);
    return is_error;
}

int kevy_api_call(lua_State *lua)
{
    return call_command(lua) ? lua_error(lua) : 1;
}

int kevy_api_pcall(lua_State *lua)
{
    call_command(lua);
    return 1;
}

static bool router_allows(lua_State *lua, const struct kevy_request *request)
{
    struct kevy_bytes verdict = ask_router(kevy_scripts_of(lua), KEVY_DESK_JUDGE, request);

    if (kevy_bytes_start_with(verdict, KEVY_BYTES("-" KEVY_SCRIPT_UNKNOWN)))
        kevy_vm_raise(lua, "ERR Invalid command passed to server.acl_check_cmd()");
    return request->pass == NULL || kevy_bytes_equal(verdict, KEVY_BYTES(ALLOWED));
}

/* Rules cannot be applied to a request with the wrong number of arguments, so they allow none. */
int kevy_api_acl_check_cmd(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    struct kevy_request request;
    const char *error = take_arguments(lua, scripts, &request);

    if (error != NULL)
        kevy_vm_raise(lua, "%s", error);
    if (request.command == NULL)
        lua_pushboolean(lua, router_allows(lua, &request));
    else if (kevy_command_takes(request.command->command, request.argc))
        lua_pushboolean(lua, kevy_pass_allows(scripts->run.call, &request));
    else
        lua_pushboolean(lua, request.pass == NULL);
    return 1;
}
