/* The inside of the interpreter, for the files of this folder.
 *
 * Nearly any function of Lua's may raise an error, which leaves through its callers. So whoever
 * calls one owns no memory but what is in struct kevy_scripts, holds no lock, and has no frame of
 * the engine between itself and kevy_vm_run(). */
#ifndef KEVY_SCRIPTS_PARTS_H
#define KEVY_SCRIPTS_PARTS_H
#include <lauxlib.h>
#include <lua.h>

#include "commands/call.h"
#include "protocol/request.h"
#include "scripts/scripts.h"
#include "scripts/spares.h"
#include "scripts/store.h"

/* A client's word in an error. */
#define KEVY_WORD "%.*s"
#define KEVY_WORD_OF(word) (int)kevy_min((word).len, 128), (word).data

/* The keys of Lua's registry. */
enum kevy_lua_slot {
    KEVY_SLOT_FROZEN = 1,      /* for each read-only table, the one with its content */
    KEVY_SLOT_GLOBALS,         /* the content of the globals */
    KEVY_SLOT_LOADING_GLOBALS, /* and of those that a library sees while it loads */
    KEVY_SLOT_GLOBALS_META,
    KEVY_SLOT_KEYS_NAME,
    KEVY_SLOT_ARGV_NAME,
    KEVY_SLOT_BY_SHA, /* compiled scripts */
    KEVY_SLOT_BY_BODY,
    KEVY_SLOT_RECENT,    /* for each of `recent_scripts`, its function and then its name */
    KEVY_SLOT_LIBRARIES, /* see libraries.h */
    KEVY_SLOT_FUNCTIONS,
    KEVY_SLOT_REGISTERED, /* the functions of the library that is loading */
    KEVY_SLOT_BALLAST,
};

/* The first five are in the order of kevy_script_flag_names. */
enum kevy_script_flag {
    KEVY_NO_WRITES = 1 << 0,
    KEVY_ALLOW_OOM = 1 << 1,
    KEVY_HAS_FLAGS = 1 << 5, /* it has declared them, if only none */
    KEVY_SEES_KEYS = 1 << 6, /* the global */
    KEVY_SEES_ARGV = 1 << 7,
};

struct kevy_json_settings {
    int sparse_converts;
    int sparse_ratio;
    int sparse_safe;
    int encode_depth;
    int decode_depth;
    int precision;
    int keeps_buffer;
    int encodes_invalid; /* 2 as null */
    int decodes_invalid;
};

/* A request for the interpreter, whose call has the client's own arguments. */
typedef enum kevy_status kevy_script_handler(struct kevy_scripts *scripts, struct kevy_call *call);

/* The request at hand. */
struct kevy_script_run {
    struct kevy_call *call;
    kevy_script_handler *handler;
    struct kevy_script_terms terms;
    struct kevy_bytes write_refusal;
    enum kevy_status status;

    unsigned flags;
    unsigned db;
    bool resp3;           /* of the replies that the script gets */
    size_t written_bytes; /* roughly */
    bool has_written;     /* or published */
    bool has_deferred;
    bool is_shown;    /* on the board */
    bool is_loading;  /* a library */
    bool is_hurried;  /* that must not take long */
    bool has_stopped; /* with `status`, or else for `stop_reason` */
    const char *stop_reason;
    int64_t start_ms; /* zero until the first look at the clock */
    int64_t time_us;  /* zero until TIME is called */
    const char *stack_start;
    int error_line; /* zero if it is unknown */
};

enum { KEVY_OWN_COMMANDS = 8 };

struct kevy_scripts {
    struct kevy_interpreter interpreter; /* first, so that its functions can find the rest */
    struct kevy_script_host *host;
    struct kevy_script_run run;
    char error_source[LUA_IDSIZE];

    struct kevy_bytes setbacks;
    bool must_lead; /* one of them says so */
    bool has_setback;
    struct kevy_setback setback;

    lua_State *lua; /* NULL until it is needed */
    lua_Alloc allocate;
    void *allocator;
    struct kevy_spares spares;
    size_t used_bytes;
    size_t limit_bytes;
    size_t collected_bytes; /* that were used after the last full collection */

    struct kevy_registered own_commands[KEVY_OWN_COMMANDS];
    struct kevy_script_store store;
    uint64_t cached_generation;
    struct kevy_recent_script {
        uint32_t identity;
        unsigned flags;
        enum kevy_lua_slot cache;
        struct kevy_stored_script stored;
        struct kevy_bytes name; /* its body or SHA, lent by Lua */
    } recent_scripts[1024];
    bool has_lent; /* KEYS or ARGV */
    uint64_t library_stamp;
    unsigned short random_state[3];
    struct kevy_json_settings json;

    /* Scratch, which none keeps while it calls a script's function. */
    struct kevy_buffer text;
    struct kevy_buffer source;
    struct kevy_buffer arguments;
    struct kevy_buffer answer;
    struct kevy_buffer fields;
    struct kevy_parsed words;
    struct kevy_buffer stored_libraries; /* but this one is kept while they load */
};

static inline bool kevy_is_function_call(const struct kevy_script_run *run)
{
    return run->terms.verb == KEVY_FCALL || run->terms.verb == KEVY_FCALL_RO;
}

static inline struct kevy_scripts *kevy_scripts_of(lua_State *lua)
{
    void *scripts;

    lua_getallocf(lua, &scripts);
    return scripts;
}

static inline void kevy_lua_push_slot(lua_State *lua, enum kevy_lua_slot slot)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, slot);
}

static inline void kevy_lua_pop_to_slot(lua_State *lua, enum kevy_lua_slot slot)
{
    lua_rawseti(lua, LUA_REGISTRYINDEX, slot);
}

static inline void kevy_lua_push_bytes(lua_State *lua, struct kevy_bytes bytes)
{
    lua_pushlstring(lua, bytes.data, bytes.len);
}

static inline void kevy_lua_push_list(lua_State *lua, const struct kevy_bytes *words, size_t count)
{
    lua_createtable(lua, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        kevy_lua_push_bytes(lua, words[i]);
        lua_rawseti(lua, -2, (int)i + 1);
    }
}

/* Turns a number into its text, in place. Anything else but a string has no bytes. */
static inline struct kevy_bytes kevy_lua_bytes(lua_State *lua, int index)
{
    struct kevy_bytes bytes;

    bytes.data = lua_tolstring(lua, index, &bytes.len);
    return bytes.data != NULL ? bytes : KEVY_BYTES("");
}

static inline struct kevy_bytes kevy_lua_check_bytes(lua_State *lua, int argument)
{
    struct kevy_bytes bytes;

    bytes.data = luaL_checklstring(lua, argument, &bytes.len);
    return bytes;
}

/* Pushes a field without asking a metatable, and returns its type. `table` counts from the bottom.
 */
static inline int kevy_lua_push_field(lua_State *lua, int table, const char *name)
{
    lua_pushstring(lua, name);
    lua_rawget(lua, table);
    return lua_type(lua, -1);
}

/* Pushes a table with the same fields. `table` counts from the bottom. */
static inline void kevy_lua_push_copy(lua_State *lua, int table)
{
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, table); lua_rawset(lua, -4)) {
        lua_pushvalue(lua, -2);
        lua_insert(lua, -2);
    }
}

/* Cuts off the fraction. What is out of range becomes INT64_MIN, as in Valkey on x86. */
static inline int64_t kevy_truncate(double number)
{
    return number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : INT64_MIN;
}
#endif
