/* The globals that scripts see. Lua has no read-only tables, so each is an empty one that stands in
 * front of its content. */
#ifndef KEVY_SCRIPTS_SANDBOX_H
#define KEVY_SCRIPTS_SANDBOX_H
#include "scripts/parts.h"

#define KEVY_READ_ONLY "Attempt to modify a readonly table"

/* Fills the registry, and replaces the globals. */
int kevy_sandbox_open(lua_State *lua);

/* Makes a list of the words the global whose name is in the slot: KEYS or ARGV. */
void kevy_sandbox_lend(lua_State *lua, enum kevy_lua_slot name, const struct kevy_bytes *words,
                       size_t count);

/* Removes both. */
void kevy_sandbox_take_back(lua_State *lua);

/* Has the globals show the content in this slot. */
void kevy_sandbox_show(lua_State *lua, enum kevy_lua_slot globals);

/* Replaces a read-only table with its content, and returns whether it was one. */
bool kevy_sandbox_thaw(lua_State *lua, int index);

/* In builtins.c: puts our own functions in the place of Lua's, in the table of globals on top. */
void kevy_builtins_replace(lua_State *lua);
#endif
