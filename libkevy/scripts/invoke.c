#include "scripts/invoke.h"

#include "keyspace/db.h"
#include "scripts/convert.h"
#include "scripts/json.h"
#include "scripts/sandbox.h"

enum kevy_status kevy_check_key_count(struct kevy_call *call, int64_t count)
{
    if (count < 0)
        return KEVY_REFUSE(call, "ERR Number of keys can't be negative");
    if ((size_t)count > call->argc - KEVY_SCRIPT_FIRST_KEY)
        return KEVY_REFUSE(call, "ERR Number of keys can't be greater than number of args");
    return KEVY_OK;
}

static bool must_only_read(enum kevy_script_verb verb)
{
    return verb == KEVY_EVAL_RO || verb == KEVY_EVALSHA_RO || verb == KEVY_FCALL_RO;
}

/* One that has declared its flags is refused as a whole, and any other when it comes to write. */
static enum kevy_status admit(const struct kevy_script_run *run, unsigned flags)
{
    struct kevy_bytes refusal = run->write_refusal;

    if ((flags & (KEVY_HAS_FLAGS | KEVY_NO_WRITES)) != KEVY_HAS_FLAGS)
        return KEVY_OK;
    if (kevy_bytes_start_with(refusal, KEVY_BYTES("READONLY ")))
        return KEVY_REFUSE(run->call,
                           "READONLY Can not run script with write flag on readonly replica");
    if (refusal.len > 0)
        return KEVY_REFUSE(run->call, "%.*s", (int)refusal.len, refusal.data);
    if (must_only_read(run->terms.verb))
        return KEVY_REFUSE(run->call,
                           "ERR Can not execute a script with write flag using *_ro command.");
    if (run->terms.lacks_memory && (flags & KEVY_ALLOW_OOM) == 0)
        return KEVY_REFUSE(run->call, KEVY_MEMORY_REFUSAL);
    return KEVY_OK;
}

/* A script gets them as globals, and a function as arguments. Returns the count of those. */
static int pass_words(struct kevy_scripts *scripts, size_t key_count)
{
    const struct kevy_script_run *run = &scripts->run;
    const struct kevy_bytes *keys = run->call->argv + KEVY_SCRIPT_FIRST_KEY;
    size_t other_count = run->call->argc - KEVY_SCRIPT_FIRST_KEY - key_count;
    lua_State *lua = scripts->lua;

    if (scripts->has_lent && kevy_is_function_call(run))
        kevy_sandbox_take_back(lua);
    scripts->has_lent = !kevy_is_function_call(run);
    if ((run->flags & KEVY_SEES_KEYS) != 0)
        kevy_sandbox_lend(lua, KEVY_SLOT_KEYS_NAME, keys, key_count);
    if ((run->flags & KEVY_SEES_ARGV) != 0)
        kevy_sandbox_lend(lua, KEVY_SLOT_ARGV_NAME, keys + key_count, other_count);
    if (scripts->has_lent)
        return 0;
    kevy_lua_push_list(lua, keys, key_count);
    kevy_lua_push_list(lua, keys + key_count, other_count);
    return 2;
}

enum kevy_status kevy_invoke(struct kevy_scripts *scripts, size_t key_count, unsigned flags)
{
    struct kevy_script_run *run = &scripts->run;
    const struct kevy_call *call = run->call;
    lua_State *lua = scripts->lua;

    KEVY_TRY(admit(run, flags));
    run->flags = flags | (must_only_read(run->terms.verb) ? KEVY_NO_WRITES : 0);
    run->db = kevy_db_index(call->db);
    scripts->json = kevy_json_defaults;
    lua_call(lua, pass_words(scripts, key_count), 1);
    kevy_reply_lua_value(lua, call->reply);
    return KEVY_OK;
}
