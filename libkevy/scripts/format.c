/* LuaJIT rounds a half away from zero, and printf(), which Lua 5.1 uses, to the even digit. So each
 * fraction is printed here, and LuaJIT gets it as a string. */
#include "scripts/format.h"

#include <stdio.h>

#include "scripts/vm.h"

/* Two digits of width and of precision, as Lua allows, and the 309 of the largest number. */
enum { LONGEST_FLAGS = 5, LONGEST_DIGITS = 2, LONGEST_TEXT = 512 };

/* The length of the conversion at a "%". If it is malformed, its last byte is no letter. */
static size_t conversion_len(const char *start)
{
    const char *at = start + 1;

    at += kevy_min(strspn(at, "-+ #0"), LONGEST_FLAGS);
    at += kevy_min(strspn(at, "0123456789"), LONGEST_DIGITS);
    if (*at == '.')
        at += 1 + kevy_min(strspn(at + 1, "0123456789"), LONGEST_DIGITS);
    return (size_t)(at - start) + (*at != '\0');
}

static void print_fraction(lua_State *lua, struct kevy_bytes conversion, int argument)
{
    char format[sizeof "%.f" + LONGEST_FLAGS + LONGEST_DIGITS + LONGEST_DIGITS] = "";
    char text[LONGEST_TEXT];

    kevy_bytes_copy(format, conversion);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    snprintf(text, sizeof text, format, luaL_checknumber(lua, argument));
#pragma GCC diagnostic pop
    lua_pushstring(lua, text);
    lua_replace(lua, argument);
}

/* Leaves the format in `out`, with "%s" for each fraction. */
static void print_fractions(lua_State *lua, struct kevy_bytes rest, struct kevy_buffer *out)
{
    int argument = 1;

    for (const char *start; (start = memchr(rest.data, '%', rest.len)) != NULL;) {
        struct kevy_bytes conversion = { start, conversion_len(start) };
        char letter = start[conversion.len - 1];
        bool is_fraction = strchr("eEfgG", letter) != NULL;

        argument += letter != '%';
        if (is_fraction)
            print_fraction(lua, conversion, argument);
        kevy_buffer_put(out, rest.data, (size_t)(start - rest.data));
        kevy_buffer_append(out, is_fraction ? KEVY_BYTES("%s") : conversion);
        rest = kevy_bytes_after(rest, (size_t)(start - rest.data) + conversion.len);
    }
    kevy_buffer_append(out, rest);
}

int kevy_string_format(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    struct kevy_buffer *format = kevy_vm_scratch(scripts, &scripts->text);

    print_fractions(lua, kevy_lua_check_bytes(lua, 1), format);
    kevy_vm_check_buffer(lua, format);
    kevy_lua_push_bytes(lua, kevy_buffer_bytes(format));
    lua_replace(lua, 1);
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}
