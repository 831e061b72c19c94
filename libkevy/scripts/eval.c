/* EVAL, EVALSHA and SCRIPT. The store says which scripts there are. A shard compiles those that it
 * runs, and keeps them for as long as the store's generation lasts. */
#include "commands/arguments.h"
#include "scripts/dialect.h"
#include "scripts/handlers.h"
#include "scripts/invoke.h"
#include "scripts/shebang.h"
#include "scripts/vm.h"

#define NO_SCRIPT "NOSCRIPT No matching script."

/* A userdata, whose environment has the function as its only element. */
struct compiled {
    struct kevy_stored_script stored;
    unsigned flags;
};

/* Pushes the script that is cached under this key, if the store still has it. */
static bool push_cached(struct kevy_scripts *scripts, enum kevy_lua_slot cache,
                        struct kevy_bytes key)
{
    lua_State *lua = scripts->lua;

    kevy_lua_push_slot(lua, cache);
    kevy_lua_push_bytes(lua, key);
    lua_rawget(lua, -2);
    const struct compiled *compiled = lua_touserdata(lua, -1);

    return compiled != NULL && kevy_script_store_use(&scripts->store, compiled->stored);
}

static void follow_generation(struct kevy_scripts *scripts)
{
    uint64_t generation = kevy_script_store_generation(&scripts->store);

    if (scripts->cached_generation == generation)
        return;
    lua_newtable(scripts->lua);
    kevy_lua_pop_to_slot(scripts->lua, KEVY_SLOT_BY_SHA);
    lua_newtable(scripts->lua);
    kevy_lua_pop_to_slot(scripts->lua, KEVY_SLOT_BY_BODY);
    lua_newtable(scripts->lua);
    kevy_lua_pop_to_slot(scripts->lua, KEVY_SLOT_RECENT);
    memset(scripts->recent_scripts, 0, sizeof scripts->recent_scripts);
    scripts->cached_generation = generation;
}

/* Leaves the script on top. */
static void cache_top(struct kevy_scripts *scripts, enum kevy_lua_slot cache, struct kevy_bytes key,
                      struct kevy_stored_script stored)
{
    lua_State *lua = scripts->lua;
    struct compiled *compiled = lua_touserdata(lua, -1);

    compiled->stored = stored;
    kevy_script_store_use(&scripts->store, stored);
    follow_generation(scripts);
    kevy_lua_push_slot(lua, cache);
    kevy_lua_push_bytes(lua, key);
    lua_pushvalue(lua, -3);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

static bool mentions(struct kevy_bytes source, const char *word)
{
    return memmem(source.data, source.len, word, strlen(word)) != NULL;
}

/* A script has no way to a global but by its name, through _G, or in code that it loads. One that
 * cannot see a list is not given it. */
static unsigned sight_of(struct kevy_bytes source)
{
    bool sees_all = mentions(source, "_G") || mentions(source, "load");

    return (sees_all || mentions(source, "KEYS") ? KEVY_SEES_KEYS : 0) |
           (sees_all || mentions(source, "ARGV") ? KEVY_SEES_ARGV : 0);
}

static enum kevy_status push_compiled(struct kevy_scripts *scripts, struct kevy_bytes source,
                                      const struct kevy_sha *sha)
{
    lua_State *lua = scripts->lua;
    struct compiled *compiled = lua_newuserdata(lua, sizeof *compiled);

    *compiled = (struct compiled){ 0 };
    KEVY_TRY(kevy_shebang_of_script(scripts, &source, &compiled->flags));
    compiled->flags |= sight_of(source);
    lua_createtable(lua, 1, 0);
    if (!kevy_lua_compile(lua, source, "@user_script"))
        return KEVY_REFUSE(scripts->run.call, "ERR Error compiling script (new function): %s",
                           lua_tostring(lua, -1));
    lua_rawseti(lua, -2, 1);
    lua_setfenv(lua, -2);
    kevy_script_board_note_reader(scripts->host->board, kevy_bytes_of(sha->text),
                                  compiled->flags & KEVY_NO_WRITES);
    return KEVY_OK;
}

/* One that the store has no room for still runs. */
static enum kevy_status push_by_body(struct kevy_scripts *scripts, struct kevy_bytes body)
{
    struct kevy_stored_script stored;

    if (push_cached(scripts, KEVY_SLOT_BY_BODY, body))
        return KEVY_OK;
    struct kevy_sha sha = kevy_sha_of(body);

    KEVY_TRY(push_compiled(scripts, body, &sha));
    if (kevy_script_store_add(&scripts->store, &sha, body, false, &stored))
        cache_top(scripts, KEVY_SLOT_BY_BODY, body, stored);
    return KEVY_OK;
}

/* The body is lent from the scripts' `text`. */
static enum kevy_status fetch(struct kevy_scripts *scripts, const struct kevy_sha *sha,
                              struct kevy_bytes *body_out, struct kevy_stored_script *stored_out)
{
    struct kevy_buffer *body = kevy_vm_scratch(scripts, &scripts->text);

    if (!kevy_script_store_find(&scripts->store, sha, body, stored_out))
        return KEVY_REFUSE(scripts->run.call, NO_SCRIPT);
    kevy_vm_check_buffer(scripts->lua, body);
    *body_out = kevy_buffer_bytes(body);
    return KEVY_OK;
}

/* Only the lower-case form is cached, or a client could fill the cache with one script. */
static enum kevy_status push_by_sha(struct kevy_scripts *scripts, struct kevy_bytes text)
{
    struct kevy_stored_script stored;
    struct kevy_bytes body;
    struct kevy_sha sha;

    if (push_cached(scripts, KEVY_SLOT_BY_SHA, text))
        return KEVY_OK;
    kevy_sha_parse(text, &sha);
    text.data = sha.text;
    if (push_cached(scripts, KEVY_SLOT_BY_SHA, text))
        return KEVY_OK;
    KEVY_TRY(fetch(scripts, &sha, &body, &stored));
    KEVY_TRY(push_compiled(scripts, body, &sha));
    cache_top(scripts, KEVY_SLOT_BY_SHA, text, stored);
    return KEVY_OK;
}

static struct kevy_recent_script *recent_of(struct kevy_scripts *scripts, uint32_t identity)
{
    return &scripts->recent_scripts[identity % KEVY_COUNT_OF(scripts->recent_scripts)];
}

static int index_of(const struct kevy_scripts *scripts, const struct kevy_recent_script *recent)
{
    return 2 * (int)(recent - scripts->recent_scripts) + 1;
}

static bool is_recent(struct kevy_scripts *scripts, enum kevy_lua_slot cache, uint32_t identity)
{
    const struct kevy_recent_script *recent = recent_of(scripts, identity);

    return recent->identity == identity && recent->cache == cache &&
           kevy_script_store_use(&scripts->store, recent->stored);
}

bool kevy_eval_is_stored(struct kevy_scripts *scripts, uint32_t identity)
{
    return is_recent(scripts, KEVY_SLOT_BY_BODY, identity);
}

/* Pushes the function of the script on top, and returns its flags. */
static unsigned make_recent(struct kevy_scripts *scripts, enum kevy_lua_slot cache,
                            struct kevy_bytes name)
{
    lua_State *lua = scripts->lua;
    const struct compiled *compiled = lua_touserdata(lua, -1);
    uint32_t identity = scripts->run.terms.identity;
    struct kevy_recent_script *recent = recent_of(scripts, identity);

    lua_getfenv(lua, -1);
    lua_rawgeti(lua, -1, 1);
    if (compiled->stored.place == 0)
        return compiled->flags;
    *recent = (struct kevy_recent_script){ 0 };
    kevy_lua_push_slot(lua, KEVY_SLOT_RECENT);
    lua_pushvalue(lua, -2);
    lua_rawseti(lua, -2, index_of(scripts, recent));
    kevy_lua_push_bytes(lua, name);
    name = kevy_lua_bytes(lua, -1);
    lua_rawseti(lua, -2, index_of(scripts, recent) + 1);
    lua_pop(lua, 1);
    *recent =
        (struct kevy_recent_script){ identity, compiled->flags, cache, compiled->stored, name };
    return compiled->flags;
}

/* The router has hashed the name already, so a script in use is found without doing that again. */
static enum kevy_status push_function(struct kevy_scripts *scripts, enum kevy_lua_slot cache,
                                      struct kevy_bytes name, unsigned *flags_out)
{
    uint32_t identity = scripts->run.terms.identity;
    const struct kevy_recent_script *recent = recent_of(scripts, identity);

    if (is_recent(scripts, cache, identity) && kevy_bytes_equal(recent->name, name)) {
        kevy_lua_push_slot(scripts->lua, KEVY_SLOT_RECENT);
        lua_rawgeti(scripts->lua, -1, index_of(scripts, recent));
        *flags_out = recent->flags;
        return KEVY_OK;
    }
    KEVY_TRY(cache == KEVY_SLOT_BY_SHA ? push_by_sha(scripts, name) : push_by_body(scripts, name));
    *flags_out = make_recent(scripts, cache, name);
    return KEVY_OK;
}

static enum kevy_status run(struct kevy_scripts *scripts, struct kevy_call *call,
                            enum kevy_lua_slot cache)
{
    int64_t key_count;
    unsigned flags;

    KEVY_TRY(kevy_integer_of(call->argv[2], &key_count));
    KEVY_TRY(kevy_check_key_count(call, key_count));
    KEVY_TRY(push_function(scripts, cache, call->argv[1], &flags));
    return kevy_invoke(scripts, (size_t)key_count, flags);
}

/* EVAL script numkeys [key ...] [argument ...] */
enum kevy_status kevy_eval(struct kevy_scripts *scripts, struct kevy_call *call)
{
    return run(scripts, call, KEVY_SLOT_BY_BODY);
}

/* EVALSHA sha1 numkeys [key ...] [argument ...] */
enum kevy_status kevy_evalsha(struct kevy_scripts *scripts, struct kevy_call *call)
{
    if (call->argv[1].len != KEVY_SHA_LEN)
        return KEVY_REFUSE(call, NO_SCRIPT);
    return run(scripts, call, KEVY_SLOT_BY_SHA);
}

/* SCRIPT LOAD script */
enum kevy_status kevy_script_load(struct kevy_scripts *scripts, struct kevy_call *call)
{
    struct kevy_sha sha = kevy_sha_of(call->argv[2]);
    struct kevy_stored_script stored;

    if (!kevy_script_store_find(&scripts->store, &sha, NULL, &stored))
        KEVY_TRY(push_compiled(scripts, call->argv[2], &sha));
    if (!kevy_script_store_add(&scripts->store, &sha, call->argv[2], true, &stored))
        return KEVY_REFUSE(call,
                           "OOM the loaded scripts would take more than %zu MiB; SCRIPT FLUSH "
                           "removes them",
                           KEVY_MAX_SCRIPT_STORE_BYTES / KEVY_MIB);
    return kevy_reply_text(call->reply, sha.text);
}

/* SCRIPT EXISTS sha1 [sha1 ...] */
enum kevy_status kevy_script_exists(struct kevy_scripts *scripts, struct kevy_call *call)
{
    struct kevy_stored_script stored;
    struct kevy_sha sha;

    kevy_reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        kevy_reply_int(call->reply,
                       kevy_sha_parse(call->argv[i], &sha) &&
                           kevy_script_store_find(&scripts->store, &sha, NULL, &stored));
    return KEVY_OK;
}

/* SCRIPT SHOW sha1 */
enum kevy_status kevy_script_show(struct kevy_scripts *scripts, struct kevy_call *call)
{
    struct kevy_stored_script stored;
    struct kevy_bytes body;
    struct kevy_sha sha;

    if (!kevy_sha_parse(call->argv[2], &sha))
        return KEVY_REFUSE(call, NO_SCRIPT);
    KEVY_TRY(fetch(scripts, &sha, &body, &stored));
    return kevy_reply_bulk(call->reply, body);
}

/* SCRIPT FLUSH [ASYNC | SYNC] */
enum kevy_status kevy_script_flush(struct kevy_scripts *scripts, struct kevy_call *call)
{
    if (call->argc > 3 || (call->argc == 3 && !kevy_is_flush_mode(call->argv[2])))
        return KEVY_REFUSE(call, "ERR SCRIPT FLUSH only support SYNC|ASYNC option");
    kevy_script_store_flush(&scripts->store);
    follow_generation(scripts);
    return kevy_reply_ok(call->reply);
}
