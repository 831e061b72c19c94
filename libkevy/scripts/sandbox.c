#include "scripts/sandbox.h"

#include <lualib.h>

#include "scripts/api.h"
#include "scripts/json.h"
#include "scripts/packing.h"

/* What is kept of LuaJIT's libraries, each name between blanks. */
#define KEPT_GLOBALS                                                                            \
    " _VERSION assert bit coroutine error gcinfo getmetatable ipairs math next rawequal select" \
    " string table tonumber tostring type unpack "

static const struct library {
    const char *name;
    const char *kept;
} libraries[] = {
    { "bit", " arshift band bnot bor bswap bxor lshift rol ror rshift tobit " },
    { "coroutine", " create resume running status wrap yield " },
    { "math", " abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log"
              " log10 max min modf pi pow rad sin sinh sqrt tan tanh " },
    { "string", " byte char dump find format gmatch gsub len lower match rep reverse sub upper " },
    { "table", " concat foreach foreachi getn insert maxn remove sort " },
};

/* In the table on top. */
static void keep_only(lua_State *lua, const char *kept)
{
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 2)) {
        if (strstr(kept, lua_pushfstring(lua, " %s ", lua_tostring(lua, -2))) != NULL)
            continue;
        lua_pushvalue(lua, -3);
        lua_pushnil(lua);
        lua_rawset(lua, -6);
    }
}

static void push_standard_globals(lua_State *lua)
{
    static const lua_CFunction openers[] = { luaopen_base, luaopen_bit, luaopen_math,
                                             luaopen_string, luaopen_table };

    for (size_t i = 0; i < KEVY_COUNT_OF(openers); i++) {
        lua_pushcfunction(lua, openers[i]);
        lua_call(lua, 0, 0);
    }
    for (size_t i = 0; i < KEVY_COUNT_OF(libraries); i++) {
        lua_getglobal(lua, libraries[i].name);
        keep_only(lua, libraries[i].kept);
        lua_pop(lua, 1);
    }
    lua_pushvalue(lua, LUA_GLOBALSINDEX);
    keep_only(lua, KEPT_GLOBALS);
    kevy_builtins_replace(lua);
}

static int refuse_change(lua_State *lua)
{
    return luaL_error(lua, KEVY_READ_ONLY);
}

static int refuse_unknown(lua_State *lua)
{
    return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'",
                      lua_isstring(lua, 2) ? lua_tostring(lua, 2) : luaL_typename(lua, 2));
}

/* Makes it an error to read what the table on top lacks. */
static void make_strict(lua_State *lua)
{
    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, refuse_unknown);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

/* Replaces the table on top with a read-only one, whose metatable scripts cannot see. */
static void freeze(lua_State *lua)
{
    int content = lua_gettop(lua);

    lua_newtable(lua);
    lua_createtable(lua, 0, 3);
    lua_pushvalue(lua, content);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_change);
    lua_setfield(lua, -2, "__newindex");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    kevy_lua_push_slot(lua, KEVY_SLOT_FROZEN);
    lua_pushvalue(lua, -2);
    lua_pushvalue(lua, content);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
    lua_replace(lua, content);
}

bool kevy_sandbox_thaw(lua_State *lua, int index)
{
    if (!lua_getmetatable(lua, index))
        return false;
    kevy_lua_push_slot(lua, KEVY_SLOT_FROZEN);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);
    bool is_frozen = !lua_isnil(lua, -1);

    if (is_frozen)
        lua_copy(lua, -1, index);
    lua_pop(lua, 3);
    return is_frozen;
}

/* Of the table on top. */
static void freeze_fields(lua_State *lua)
{
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        if (!lua_istable(lua, -1))
            continue;
        freeze(lua);
        lua_pushvalue(lua, -2);
        lua_pushvalue(lua, -2);
        lua_rawset(lua, -5);
    }
}

/* Has getmetatable() of a value give a read-only stand-in, with this table as its `__index`. */
static void disguise_metatable(lua_State *lua, int value, int index_table)
{
    lua_getmetatable(lua, value);
    lua_createtable(lua, 0, 1);
    lua_pushvalue(lua, index_table);
    lua_setfield(lua, -2, "__index");
    freeze(lua);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
}

/* Takes the table on top, with the API in it as `server`. Leaves it there, and in the slot. */
static void finish_globals(lua_State *lua, enum kevy_lua_slot slot)
{
    freeze_fields(lua);
    lua_getfield(lua, -1, "server");
    lua_setfield(lua, -2, "redis");
    make_strict(lua);
    lua_pushvalue(lua, -1);
    kevy_lua_pop_to_slot(lua, slot);
}

static void push_globals(lua_State *lua)
{
    push_standard_globals(lua);
    kevy_api_push(lua);
    lua_setfield(lua, -2, "server");
    kevy_json_push(lua);
    lua_setfield(lua, -2, "cjson");
    kevy_msgpack_push(lua);
    lua_setfield(lua, -2, "cmsgpack");
    kevy_struct_push(lua);
    lua_setfield(lua, -2, "struct");
    finish_globals(lua, KEVY_SLOT_GLOBALS);
}

static void make_loading_globals(lua_State *lua)
{
    lua_newtable(lua);
    kevy_api_push_for_loading(lua);
    make_strict(lua);
    lua_setfield(lua, -2, "server");
    finish_globals(lua, KEVY_SLOT_LOADING_GLOBALS);
    lua_pop(lua, 1);
}

static void fill_slots(lua_State *lua)
{
    for (int slot = KEVY_SLOT_FROZEN; slot <= KEVY_SLOT_REGISTERED; slot++) {
        lua_newtable(lua);
        kevy_lua_pop_to_slot(lua, slot);
    }
    lua_pushliteral(lua, "KEYS");
    kevy_lua_pop_to_slot(lua, KEVY_SLOT_KEYS_NAME);
    lua_pushliteral(lua, "ARGV");
    kevy_lua_pop_to_slot(lua, KEVY_SLOT_ARGV_NAME);
}

int kevy_sandbox_open(lua_State *lua)
{
    enum { CONTENT = 1, GLOBALS, ANY_STRING, STRING_LIBRARY };

    lua_settop(lua, 0);
    fill_slots(lua);
    make_loading_globals(lua);
    push_globals(lua);
    lua_pushvalue(lua, CONTENT);
    freeze(lua);
    lua_pushliteral(lua, "");
    lua_getfield(lua, CONTENT, "string");
    disguise_metatable(lua, ANY_STRING, STRING_LIBRARY);
    disguise_metatable(lua, GLOBALS, GLOBALS);
    lua_getmetatable(lua, GLOBALS);
    kevy_lua_pop_to_slot(lua, KEVY_SLOT_GLOBALS_META);
    lua_pushvalue(lua, GLOBALS);
    lua_setfield(lua, CONTENT, "_G");
    lua_settop(lua, GLOBALS);
    lua_replace(lua, LUA_GLOBALSINDEX);
    return 0;
}

void kevy_sandbox_lend(lua_State *lua, enum kevy_lua_slot name, const struct kevy_bytes *words,
                       size_t count)
{
    kevy_lua_push_slot(lua, KEVY_SLOT_GLOBALS);
    kevy_lua_push_slot(lua, name);
    kevy_lua_push_list(lua, words, count);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

void kevy_sandbox_take_back(lua_State *lua)
{
    kevy_lua_push_slot(lua, KEVY_SLOT_GLOBALS);
    for (int name = KEVY_SLOT_KEYS_NAME; name <= KEVY_SLOT_ARGV_NAME; name++) {
        kevy_lua_push_slot(lua, name);
        lua_pushnil(lua);
        lua_rawset(lua, -3);
    }
    lua_pop(lua, 1);
}

void kevy_sandbox_show(lua_State *lua, enum kevy_lua_slot globals)
{
    kevy_lua_push_slot(lua, KEVY_SLOT_GLOBALS_META);
    kevy_lua_push_slot(lua, globals);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
}
