/* cmsgpack: MessagePack without its binary and extension types, as Valkey has it. */
#include "base/codec.h"
#include "scripts/fields.h"
#include "scripts/packing.h"
#include "scripts/vm.h"

/* A deeper table is packed as nil. */
enum { STACK_PER_LEVEL = 3 };

/* The first byte of a value. After one that ends in a size come those for twice the size. */
enum {
    SHORT_MAP = 0x80,
    SHORT_ARRAY = 0x90,
    SHORT_STRING = 0xa0,
    NIL = 0xc0,
    FALSE = 0xc2,
    TRUE = 0xc3,
    FLOAT_4 = 0xca,
    UNSIGNED_1 = 0xcc,
    SIGNED_1 = 0xd0,
    SIGNED_8 = 0xd3,
    STRING_1 = 0xd9,
    ARRAY_2 = 0xdc,
    MAP_2 = 0xde,
    SHORT_NEGATIVE = 0xe0,
};

static void put_head(struct kevy_buffer *out, unsigned kind, uint64_t bits, size_t size)
{
    kevy_put_ordered(out, kind, 1, true);
    kevy_put_ordered(out, bits, size, true);
}

/* In the fewest bytes, from `size` up, that hold `magnitude`. */
static void put_sized(struct kevy_buffer *out, unsigned kind, size_t size, uint64_t bits,
                      uint64_t magnitude)
{
    for (; size < sizeof bits && magnitude >> 8 * size != 0; size *= 2)
        kind++;
    put_head(out, kind, bits, size);
}

static void put_number(struct kevy_buffer *out, double number)
{
    int64_t whole = kevy_truncate(number);
    size_t float_size = (float)number == number ? sizeof(float) : sizeof(double);

    if ((double)whole != number)
        put_head(out, FLOAT_4 + float_size / 8, kevy_float_bits(number, float_size), float_size);
    else if (whole >= SHORT_NEGATIVE - 256 && whole < SHORT_MAP)
        put_head(out, (uint8_t)whole, 0, 0);
    else if (whole > 0)
        put_sized(out, UNSIGNED_1, 1, (uint64_t)whole, (uint64_t)whole);
    else
        put_sized(out, SIGNED_1, 1, (uint64_t)whole, ~(uint64_t)whole << 1);
}

static void put_string(struct kevy_buffer *out, struct kevy_bytes string)
{
    if (string.len < NIL - SHORT_STRING)
        put_head(out, SHORT_STRING + string.len, 0, 0);
    else
        put_sized(out, STRING_1, 1, string.len, string.len);
    kevy_buffer_append(out, string);
}

static void put_count(struct kevy_buffer *out, unsigned short_kind, unsigned kind, size_t count)
{
    if (count < SHORT_ARRAY - SHORT_MAP)
        put_head(out, short_kind + count, 0, 0);
    else
        put_sized(out, kind, 2, count, count);
}

static void put_value(lua_State *lua, struct kevy_buffer *out, int depth);

static void put_map(lua_State *lua, struct kevy_buffer *out, int depth)
{
    struct kevy_field_walk walk = kevy_fields_begin(lua);

    put_count(out, SHORT_MAP, MAP_2, walk.count);
    while (kevy_fields_next(lua, &walk)) {
        lua_insert(lua, -2);
        put_value(lua, out, depth);
        put_value(lua, out, depth);
    }
}

static void put_table(lua_State *lua, struct kevy_buffer *out, int depth)
{
    struct kevy_table_shape shape = kevy_fields_shape(lua);

    if (!shape.has_only_indexes || shape.highest != shape.count) {
        put_map(lua, out, depth);
        return;
    }
    put_count(out, SHORT_ARRAY, ARRAY_2, shape.count);
    for (size_t i = 1; i <= shape.count; i++) {
        lua_rawgeti(lua, -1, (int)i);
        put_value(lua, out, depth);
    }
}

/* Pops it. */
static void put_value(lua_State *lua, struct kevy_buffer *out, int depth)
{
    int type = lua_type(lua, -1);

    if (type == LUA_TSTRING)
        put_string(out, kevy_lua_bytes(lua, -1));
    else if (type == LUA_TNUMBER)
        put_number(out, lua_tonumber(lua, -1));
    else if (type == LUA_TTABLE && depth < KEVY_MAX_MSGPACK_DEPTH)
        put_table(lua, out, depth + 1);
    else
        put_head(out, type == LUA_TBOOLEAN ? FALSE + lua_toboolean(lua, -1) : NIL, 0, 0);
    kevy_vm_check_buffer(lua, out);
    lua_pop(lua, 1);
}

static int msgpack_pack(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    struct kevy_buffer *out = kevy_vm_scratch(scripts, &scripts->text);
    int count = lua_gettop(lua);

    luaL_argcheck(lua, count > 0, 0, "MessagePack pack needs input.");
    kevy_vm_scratch(scripts, &scripts->fields);
    for (int i = 1; i <= count; i++) {
        lua_pushvalue(lua, i);
        put_value(lua, out, 0);
    }
    kevy_lua_push_bytes(lua, kevy_buffer_bytes(out));
    return 1;
}

static struct kevy_bytes take(lua_State *lua, struct kevy_reader *input, uint64_t len)
{
    struct kevy_bytes bytes = kevy_read_bytes(input, len);

    if (input->failed)
        luaL_error(lua, "Missing bytes in input.");
    return bytes;
}

static uint64_t take_bits(lua_State *lua, struct kevy_reader *input, size_t size)
{
    return kevy_ordered_bits(take(lua, input, size), true);
}

static void push_value(lua_State *lua, struct kevy_reader *input);

/* The count is only a claim, so it reserves little. */
static void push_table(lua_State *lua, struct kevy_reader *input, uint64_t count, bool is_map)
{
    int reserved = (int)kevy_min(count, 16);

    lua_createtable(lua, is_map ? 0 : reserved, is_map ? reserved : 0);
    for (uint64_t i = 1; i <= count; i++) {
        if (is_map)
            push_value(lua, input);
        else
            lua_pushnumber(lua, (lua_Number)i);
        push_value(lua, input);
        lua_rawset(lua, -3);
    }
}

static void push_number(lua_State *lua, struct kevy_reader *input, unsigned kind)
{
    size_t size = (size_t)1 << kind % 4;
    uint64_t bits = take_bits(lua, input, size);

    if (kind < UNSIGNED_1)
        lua_pushnumber(lua, kevy_float_of_bits(bits, size));
    else
        lua_pushnumber(lua, (lua_Number)kevy_sign_extended(bits, kind < SIGNED_1 ? 8 : size));
}

static void push_value(lua_State *lua, struct kevy_reader *input)
{
    unsigned kind = (unsigned)take_bits(lua, input, 1);

    luaL_checkstack(lua, STACK_PER_LEVEL, "too many values, or too deeply nested ones");
    if (kind < SHORT_MAP || kind >= SHORT_NEGATIVE)
        lua_pushinteger(lua, kevy_sign_extended(kind, 1));
    else if (kind < SHORT_STRING)
        push_table(lua, input, kind % 16, kind < SHORT_ARRAY);
    else if (kind < NIL)
        kevy_lua_push_bytes(lua, take(lua, input, kind - SHORT_STRING));
    else if (kind == NIL)
        lua_pushnil(lua);
    else if (kind == FALSE || kind == TRUE)
        lua_pushboolean(lua, kind == TRUE);
    else if (kind >= FLOAT_4 && kind <= SIGNED_8)
        push_number(lua, input, kind);
    else if (kind >= ARRAY_2)
        push_table(lua, input, take_bits(lua, input, 2 << kind % 2), kind >= MAP_2);
    else if (kind >= STRING_1)
        kevy_lua_push_bytes(lua, take(lua, input, take_bits(lua, input, 1 << (kind - STRING_1))));
    else
        luaL_error(lua, "Bad data format in input.");
}

/* With neither a limit nor an offset it returns all the values. Otherwise the next offset comes in
 * front of them, or -1 at the end. */
static int unpack_some(lua_State *lua, int limit, int offset)
{
    struct kevy_bytes data = kevy_lua_check_bytes(lua, 1);
    bool is_whole = limit == 0 && offset == 0;

    if (offset < 0 || limit < 0)
        luaL_error(lua, "Invalid request to unpack with offset of %d and limit of %d.", offset,
                   (int)data.len);
    if ((size_t)offset > data.len)
        luaL_error(lua, "Start offset %d greater than input length %d.", offset, (int)data.len);
    struct kevy_reader input = kevy_reader_of(kevy_bytes_after(data, (size_t)offset));

    lua_settop(lua, 1);
    for (int i = 0; kevy_reader_has_more(&input) && (is_whole || i < limit); i++)
        push_value(lua, &input);
    lua_pushinteger(lua, kevy_reader_has_more(&input) ? input.at - data.data : -1);
    lua_replace(lua, 1);
    return lua_gettop(lua) - is_whole;
}

static int msgpack_unpack(lua_State *lua)
{
    return unpack_some(lua, 0, 0);
}

static int msgpack_unpack_one(lua_State *lua)
{
    return unpack_some(lua, 1, luaL_optint(lua, 2, 0));
}

static int msgpack_unpack_limit(lua_State *lua)
{
    int limit = luaL_checkint(lua, 2);

    return unpack_some(lua, limit, luaL_optint(lua, 3, 0));
}

void kevy_msgpack_push(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        { "pack", msgpack_pack },
        { "unpack", msgpack_unpack },
        { "unpack_limit", msgpack_unpack_limit },
        { "unpack_one", msgpack_unpack_one },
        { 0 },
    };

    luaL_newlib(lua, functions);
}
