/* Compiles Lua 5.1 with LuaJIT, which would read some sources in another way. */
#ifndef KEVY_SCRIPTS_DIALECT_H
#define KEVY_SCRIPTS_DIALECT_H
#include "scripts/parts.h"

/* Pushes the function, or else the message and returns false. It takes no bytecode. */
bool kevy_lua_compile(lua_State *lua, struct kevy_bytes source, const char *chunk_name);

/* For a C function: true if it is known to have been called as a statement. */
bool kevy_lua_drops_results(lua_State *lua);
#endif
