/* The standard functions that the sandbox must guard, or that LuaJIT has in another form. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "scripts/dialect.h"
#include "scripts/format.h"
#include "scripts/sandbox.h"
#include "scripts/vm.h"

static void check_changeable(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (kevy_sandbox_thaw(lua, 1))
        kevy_vm_raise(lua, "ERR " KEVY_READ_ONLY);
}

static int builtin_rawset(lua_State *lua)
{
    check_changeable(lua);
    luaL_checkany(lua, 3);
    lua_settop(lua, 3);
    lua_rawset(lua, 1);
    return 1;
}

static int builtin_rawget(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_checkany(lua, 2);
    lua_settop(lua, 2);
    kevy_sandbox_thaw(lua, 1);
    lua_rawget(lua, 1);
    return 1;
}

static int builtin_setmetatable(lua_State *lua)
{
    check_changeable(lua);
    luaL_argcheck(lua, lua_isnil(lua, 2) || lua_istable(lua, 2), 2, "nil or table expected");
    if (luaL_getmetafield(lua, 1, "__metatable"))
        return luaL_error(lua, "cannot change a protected metatable");
    lua_settop(lua, 2);
    lua_setmetatable(lua, 1);
    return 1;
}

/* A read-only table is walked as a copy, since the script gets what is walked. The upvalue is next,
 * for which LuaJIT has a short way. */
static int builtin_pairs(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 1);
    lua_pushvalue(lua, lua_upvalueindex(1));
    if (kevy_sandbox_thaw(lua, 1))
        kevy_lua_push_copy(lua, 1);
    else
        lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

/* The upvalue is LuaJIT's. */
static int table_insert(lua_State *lua)
{
    check_changeable(lua);
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

/* As in Valkey, an error from a command is caught as its text. */
static int builtin_pcall(lua_State *lua)
{
    luaL_checkany(lua, 1);
    bool is_done = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0) == 0;

    luaL_checkstack(lua, 2, "too many results");
    if (!is_done && lua_istable(lua, 1)) {
        kevy_lua_push_field(lua, 1, "err");
        lua_remove(lua, lua_isstring(lua, 2) ? 1 : 2);
    }
    lua_pushboolean(lua, is_done);
    lua_insert(lua, 1);
    return lua_gettop(lua);
}

/* A handler would run inside the hook that has stopped the script, where nothing could stop it. */
static int handle_unless_stopped(lua_State *lua)
{
    const struct kevy_script_run *run = &kevy_scripts_of(lua)->run;

    if (run->has_stopped)
        return 1;
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, 1);
    return 1;
}

static int builtin_xpcall(lua_State *lua)
{
    luaL_checkany(lua, 2);
    lua_settop(lua, 2);
    lua_pushcclosure(lua, handle_unless_stopped, 1);
    lua_insert(lua, 1);
    bool is_done = lua_pcall(lua, 0, LUA_MULTRET, 1) == 0;

    lua_pushboolean(lua, is_done);
    lua_replace(lua, 1);
    return lua_gettop(lua);
}

static int load_chunk(lua_State *lua, struct kevy_bytes source, const char *name)
{
    if (kevy_lua_compile(lua, source, name))
        return 1;
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

static int builtin_loadstring(lua_State *lua)
{
    struct kevy_bytes source = kevy_lua_check_bytes(lua, 1);

    return load_chunk(lua, source, luaL_optstring(lua, 2, source.data));
}

static int builtin_load(lua_State *lua)
{
    const char *name = luaL_optstring(lua, 2, "=(load)");
    luaL_Buffer source;

    luaL_checktype(lua, 1, LUA_TFUNCTION);
    for (luaL_buffinit(lua, &source);; luaL_addvalue(&source)) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 0, 1);
        if (kevy_lua_bytes(lua, -1).len == 0)
            break;
    }
    lua_pop(lua, 1);
    luaL_pushresult(&source);
    return load_chunk(lua, kevy_lua_bytes(lua, -1), name);
}

/* The options that tune the collector do nothing, since they would outlast the script. */
static int builtin_collectgarbage(lua_State *lua)
{
    enum { COLLECT, STEP, COUNT };
    static const char *const options[] = { "collect", "step",     "count",      "stop",
                                           "restart", "setpause", "setstepmul", NULL };
    int option = luaL_checkoption(lua, 1, "collect", options);

    if (option == STEP)
        lua_pushboolean(lua, lua_gc(lua, LUA_GCSTEP, luaL_optint(lua, 2, 0)));
    else if (option == COUNT)
        lua_pushnumber(lua, (double)kevy_scripts_of(lua)->used_bytes / KEVY_KIB);
    else
        lua_pushinteger(lua, option == COLLECT ? lua_gc(lua, LUA_GCCOLLECT, 0) : 0);
    return 1;
}

/* With the generator of lrand48(), so that a seed gives the numbers that it gives in Valkey. */
static int math_random(lua_State *lua)
{
    int count = lua_gettop(lua);
    double fraction = (double)(nrand48(kevy_scripts_of(lua)->random_state) % INT32_MAX) / INT32_MAX;

    if (count > 2)
        return luaL_error(lua, "wrong number of arguments");
    if (count > 0) {
        double least = count == 2 ? luaL_checkint(lua, 1) : 1;
        double most = luaL_checkint(lua, count);

        luaL_argcheck(lua, least <= most, count, "interval is empty");
        fraction = floor(fraction * (most - least + 1)) + least;
    }
    lua_pushnumber(lua, fraction);
    return 1;
}

static int math_randomseed(lua_State *lua)
{
    uint64_t state = (uint64_t)luaL_checkint(lua, 1) << 16 | 0x330e;

    memcpy(kevy_scripts_of(lua)->random_state, &state, sizeof kevy_scripts_of(lua)->random_state);
    return 0;
}

static int bit_tohex(lua_State *lua)
{
    uint32_t bits = (uint32_t)kevy_truncate(nearbyint(luaL_checknumber(lua, 1)));
    double width = luaL_optnumber(lua, 2, 8);
    char digits[9];

    snprintf(digits, sizeof digits, width < 0 ? "%08X" : "%08x", bits);
    lua_pushstring(lua, digits + 8 - (int)fmin(fabs(width), 8));
    return 1;
}

static int os_clock(lua_State *lua)
{
    lua_pushnumber(lua, (double)kevy_busy_us() / 1e6);
    return 1;
}

static const struct builtin {
    const char *library; /* NULL for a global */
    const char *name;
    lua_CFunction function; /* NULL for another name of the original */
    const char *original;   /* in the same library, or NULL; the function's upvalue */
} builtins[] = {
    { NULL, "collectgarbage", builtin_collectgarbage, NULL },
    { NULL, "load", builtin_load, NULL },
    { NULL, "loadstring", builtin_loadstring, NULL },
    { NULL, "pairs", builtin_pairs, "next" },
    { NULL, "pcall", builtin_pcall, NULL },
    { NULL, "rawget", builtin_rawget, NULL },
    { NULL, "rawset", builtin_rawset, NULL },
    { NULL, "setmetatable", builtin_setmetatable, NULL },
    { NULL, "xpcall", builtin_xpcall, NULL },
    { "bit", "tohex", bit_tohex, NULL },
    { "math", "mod", NULL, "fmod" },
    { "math", "random", math_random, NULL },
    { "math", "randomseed", math_randomseed, NULL },
    { "os", "clock", os_clock, NULL },
    { "string", "format", kevy_string_format, "format" },
    { "string", "gfind", NULL, "gmatch" },
    { "table", "insert", table_insert, "insert" },
};

void kevy_builtins_replace(lua_State *lua)
{
    for (const struct builtin *own = builtins; own < builtins + KEVY_COUNT_OF(builtins); own++) {
        if (own->library != NULL)
            luaL_findtable(lua, -1, own->library, 0);
        else
            lua_pushvalue(lua, -1);
        if (own->original != NULL)
            lua_getfield(lua, -1, own->original);
        if (own->function != NULL)
            lua_pushcclosure(lua, own->function, own->original != NULL);
        lua_setfield(lua, -2, own->name);
        lua_pop(lua, 1);
    }
}
