/* string.format(), which LuaJIT has in another form. */
#ifndef KEVY_SCRIPTS_FORMAT_H
#define KEVY_SCRIPTS_FORMAT_H
#include "scripts/parts.h"

/* Its upvalue is LuaJIT's. */
int kevy_string_format(lua_State *lua);
#endif
