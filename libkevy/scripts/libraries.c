#include "scripts/libraries.h"

#include <ctype.h>

#include "base/codec.h"
#include "base/hash.h"
#include "commands/arguments.h"
#include "commands/errand.h"
#include "keyspace/db.h"
#include "keyspace/string.h"
#include "scripts/vm.h"

#define KEY_PREFIX "library:"

enum { NO_STAMP = 2 }; /* the numbers of stamps are odd */

static struct kevy_db *system_db(const struct kevy_scripts *scripts)
{
    return kevy_db_sibling(scripts->run.call->db, KEVY_SYSTEM_DB);
}

static struct kevy_library_stamp read_stamp(lua_State *lua)
{
    struct kevy_library_stamp stamp;
    enum kevy_status status = kevy_library_stamp_read(system_db(kevy_scripts_of(lua)), &stamp);

    if (status != KEVY_OK)
        kevy_vm_fail(lua, status);
    return stamp;
}

struct kevy_library_counts kevy_libraries_count(lua_State *lua)
{
    return read_stamp(lua).counts;
}

void kevy_lua_push_lowered(lua_State *lua, struct kevy_bytes text)
{
    luaL_Buffer lowered;

    luaL_buffinit(lua, &lowered);
    for (size_t i = 0; i < text.len; i++) {
        char letter = (char)tolower((unsigned char)text.data[i]);

        luaL_addlstring(&lowered, &letter, 1);
    }
    luaL_pushresult(&lowered);
}

/* Adds those of the library on top to the table at `functions`, unless it has one of them. */
static enum kevy_status index_library(struct kevy_scripts *scripts, int functions, uint64_t *count)
{
    lua_State *lua = scripts->lua;

    lua_rawgeti(lua, -1, KEVY_LIBRARY_FUNCTIONS);
    for (int list = lua_gettop(lua), i = 1; i <= (int)lua_objlen(lua, list); i++, ++*count) {
        lua_rawgeti(lua, list, i);
        lua_rawgeti(lua, -1, KEVY_FUNCTION_NAME);
        struct kevy_bytes name = kevy_lua_bytes(lua, -1);

        kevy_lua_push_lowered(lua, name);
        lua_pushvalue(lua, -1);
        lua_rawget(lua, functions);
        if (!lua_isnil(lua, -1))
            return KEVY_REFUSE(scripts->run.call, "ERR Function " KEVY_WORD " already exists",
                               KEVY_WORD_OF(name));
        lua_copy(lua, list + 1, -1);
        lua_rawset(lua, functions);
        lua_rawgeti(lua, list + 1, KEVY_FUNCTION_FLAGS);
        kevy_script_board_note_reader(scripts->host->board, name,
                                      lua_tointeger(lua, -1) & KEVY_NO_WRITES);
        lua_settop(lua, list);
    }
    lua_pop(lua, 1);
    return KEVY_OK;
}

/* Whether two tables of libraries have the same under the name that is on top. */
static bool is_unchanged(lua_State *lua, int before, int after)
{
    lua_pushvalue(lua, -1);
    lua_rawget(lua, before);
    lua_pushvalue(lua, -2);
    lua_rawget(lua, after);
    bool is_same = lua_rawequal(lua, -1, -2);

    lua_pop(lua, 2);
    return is_same;
}

/* Pushes the table of the functions in the libraries on top. Those that were known come first, so
 * that a refusal has the name as the newcomer spells it. */
static enum kevy_status push_index(struct kevy_scripts *scripts, struct kevy_library_counts *counts)
{
    lua_State *lua = scripts->lua;
    int libraries = lua_gettop(lua);

    lua_newtable(lua);
    kevy_lua_push_slot(lua, KEVY_SLOT_LIBRARIES);
    for (int wants_known = true; wants_known >= 0; wants_known--) {
        for (lua_pushnil(lua); lua_next(lua, libraries); lua_pop(lua, 2)) {
            lua_pushvalue(lua, -2);
            if (is_unchanged(lua, libraries + 2, libraries) != wants_known)
                continue;
            lua_insert(lua, -2);
            KEVY_TRY(index_library(scripts, libraries + 1, &counts->functions));
            counts->libraries++;
        }
    }
    lua_pop(lua, 1);
    return KEVY_OK;
}

/* Pops the libraries, and their functions above them. */
static void install(struct kevy_scripts *scripts, uint64_t stamp)
{
    kevy_lua_pop_to_slot(scripts->lua, KEVY_SLOT_FUNCTIONS);
    kevy_lua_pop_to_slot(scripts->lua, KEVY_SLOT_LIBRARIES);
    scripts->library_stamp = stamp;
}

/* Appends a blob for its name, and one for its code. */
static enum kevy_status gather(void *context, uint64_t place, struct kevy_key *key)
{
    struct kevy_buffer *stored = context;

    (void)place;
    if (!kevy_bytes_start_with(key->name, KEVY_BYTES(KEY_PREFIX)))
        return KEVY_OK;
    size_t len = kevy_string_length(key);

    kevy_put_blob(stored, kevy_bytes_after(key->name, strlen(KEY_PREFIX)));
    kevy_put_varint(stored, len);
    char *room = kevy_buffer_extend(stored, len);

    return room != NULL ? kevy_string_read(key, 0, len, room) : KEVY_NO_MEMORY;
}

/* Adds a library that is loaded already to the table on top, if it has this code. */
static bool keep_loaded(lua_State *lua, struct kevy_bytes name, struct kevy_bytes code)
{
    int libraries = lua_gettop(lua);
    bool is_same = false;

    kevy_lua_push_slot(lua, KEVY_SLOT_LIBRARIES);
    kevy_lua_push_bytes(lua, name);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, libraries + 1);
    if (lua_istable(lua, -1)) {
        lua_rawgeti(lua, -1, KEVY_LIBRARY_CODE);
        is_same = kevy_bytes_equal(kevy_lua_bytes(lua, -1), code);
        lua_pop(lua, 1);
    }
    if (is_same)
        lua_rawset(lua, libraries);
    lua_settop(lua, libraries);
    return is_same;
}

/* Unless it loads them, each library is only `true`. */
static enum kevy_status push_stored(struct kevy_scripts *scripts, bool loads)
{
    struct kevy_buffer *stored = kevy_vm_scratch(scripts, &scripts->stored_libraries);
    uint64_t cursor = 0;

    stored->limit = 0;
    KEVY_TRY(kevy_db_scan_all(system_db(scripts), &cursor, SIZE_MAX, gather, stored));
    lua_newtable(scripts->lua);
    for (struct kevy_reader rest = kevy_reader_of(kevy_buffer_bytes(stored));
         kevy_reader_has_more(&rest);) {
        struct kevy_bytes name = kevy_read_blob(&rest);
        struct kevy_bytes code = kevy_read_blob(&rest);

        if (!loads) {
            kevy_lua_push_bytes(scripts->lua, name);
            lua_pushboolean(scripts->lua, true);
            lua_rawset(scripts->lua, -3);
        } else if (!keep_loaded(scripts->lua, name, code)) {
            KEVY_TRY(kevy_library_load(scripts, code, true, false, &name));
        }
    }
    return KEVY_OK;
}

enum kevy_status kevy_libraries_refresh(struct kevy_scripts *scripts)
{
    struct kevy_library_stamp stamp = read_stamp(scripts->lua);

    if (stamp.number == scripts->library_stamp)
        return KEVY_OK;
    KEVY_TRY(push_stored(scripts, true));
    KEVY_TRY(push_index(scripts, &stamp.counts));
    install(scripts, stamp.number);
    return KEVY_OK;
}

enum kevy_status kevy_libraries_push_draft(struct kevy_scripts *scripts)
{
    KEVY_TRY(kevy_libraries_refresh(scripts));
    kevy_lua_push_slot(scripts->lua, KEVY_SLOT_LIBRARIES);
    kevy_lua_push_copy(scripts->lua, lua_gettop(scripts->lua));
    return KEVY_OK;
}

enum kevy_status kevy_libraries_push_empty_draft(struct kevy_scripts *scripts)
{
    KEVY_TRY(push_stored(scripts, false));
    lua_newtable(scripts->lua);
    install(scripts, NO_STAMP);
    lua_newtable(scripts->lua);
    return KEVY_OK;
}

static enum kevy_status tell_all(struct kevy_call *call, struct kevy_errand errand)
{
    struct kevy_bytes answers[KEVY_MAX_SHARDS];

    return kevy_ask_each(call, errand, answers);
}

/* Stores the library whose name is on top, or erases it if the draft has none. */
static enum kevy_status store(struct kevy_scripts *scripts, int draft)
{
    lua_State *lua = scripts->lua;

    lua_pushfstring(lua, KEY_PREFIX "%s", lua_tostring(lua, -1));
    struct kevy_bytes key = kevy_lua_bytes(lua, -1);

    lua_pushvalue(lua, -2);
    lua_rawget(lua, draft);
    if (lua_isnil(lua, -1))
        return tell_all(scripts->run.call, KEVY_ERRAND(".system-set", key));
    lua_rawgeti(lua, -1, KEVY_LIBRARY_CODE);
    return tell_all(scripts->run.call, KEVY_ERRAND(".system-set", key, kevy_lua_bytes(lua, -1)));
}

/* Of the libraries whose names the table at `named` has. */
static enum kevy_status store_changes(struct kevy_scripts *scripts, int before, int draft,
                                      int named)
{
    lua_State *lua = scripts->lua;
    int name = lua_gettop(lua) + 1;

    for (lua_pushnil(lua); lua_next(lua, named); lua_settop(lua, name)) {
        lua_pop(lua, 1);
        if (!is_unchanged(lua, before, draft))
            KEVY_TRY(store(scripts, draft));
    }
    return KEVY_OK;
}

enum kevy_status kevy_libraries_commit(struct kevy_scripts *scripts)
{
    struct kevy_library_stamp stamp = { .number =
                                            kevy_random(scripts->run.call->random_state) | 1 };
    int draft = lua_gettop(scripts->lua);
    int before = draft + 2;

    KEVY_TRY(push_index(scripts, &stamp.counts));
    kevy_lua_push_slot(scripts->lua, KEVY_SLOT_LIBRARIES);
    scripts->run.has_written = true;
    KEVY_TRY(store_changes(scripts, before, draft, before));
    KEVY_TRY(store_changes(scripts, before, draft, draft));
    KEVY_TRY(
        tell_all(scripts->run.call, KEVY_ERRAND(".system-set", KEVY_BYTES(KEVY_LIBRARY_STAMP_KEY),
                                                KEVY_BYTES_OF_STRUCT(stamp))));
    lua_settop(scripts->lua, draft + 1);
    install(scripts, stamp.number);
    return KEVY_OK;
}
