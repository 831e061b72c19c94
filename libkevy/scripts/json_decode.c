/* cjson.decode(). The text is a string of Lua's, so a zero byte follows it. */
#include <ctype.h>
#include <stdlib.h>

#include "base/hex.h"
#include "base/utf8.h"
#include "scripts/json.h"
#include "scripts/vm.h"

enum { STACK_PER_LEVEL = 3 };

/* A symbol stands for itself. A string's, a number's or a literal's value has been pushed. */
enum token { END = '\0', STRING = '"', NUMBER = '0', BOOLEAN = 't', NOTHING = 'n' };

struct decoder {
    lua_State *lua;
    const struct kevy_json_settings *settings;
    struct kevy_buffer *scratch;
    const char *start;
    const char *at;
    const char *token_start;
    const char *expected; /* in place of the token that is being read */
    int depth;
};

static void refuse(const struct decoder *decoder, const char *found, const char *place)
{
    luaL_error(decoder->lua, "Expected %s but found %s at character %d", decoder->expected, found,
               (int)(place - decoder->start) + 1);
}

static void refuse_token(const struct decoder *decoder, int token)
{
    static const char *const names[] = {
        [END] = "T_END",      [STRING] = "T_STRING", [NUMBER] = "T_NUMBER", [BOOLEAN] = "T_BOOLEAN",
        [NOTHING] = "T_NULL", ['{'] = "T_OBJ_BEGIN", ['}'] = "T_OBJ_END",   ['['] = "T_ARR_BEGIN",
        [']'] = "T_ARR_END",  [':'] = "T_COLON",     [','] = "T_COMMA",
    };

    refuse(decoder, names[token], decoder->token_start);
}

/* Of "\uXXXX", or -1. */
static long code_unit_at(const char *text)
{
    return text[0] == '\\' && text[1] == 'u' ? kevy_hex_number(text + 2, 4) : -1;
}

static void take_unicode_escape(struct decoder *decoder)
{
    enum { HIGH = 0xd800, LOW = 0xdc00, SURROGATES = 0x400, ESCAPE_LEN = 6 };
    long unit = code_unit_at(decoder->at);
    bool is_pair = unit >= HIGH && unit < LOW + SURROGATES;
    long low = is_pair ? code_unit_at(decoder->at + ESCAPE_LEN) : LOW;

    if (unit < 0 || (is_pair && unit >= LOW) || low < LOW || low >= LOW + SURROGATES)
        refuse(decoder, "invalid unicode escape code", decoder->at);
    kevy_utf8_put(decoder->scratch,
                  is_pair ? 0x10000 + (unit - HIGH) * SURROGATES + low - LOW : unit);
    decoder->at += is_pair ? 2 * ESCAPE_LEN : ESCAPE_LEN;
}

static void take_escape(struct decoder *decoder)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *known = memchr(letters, decoder->at[1], sizeof letters - 1);

    if (known != NULL) {
        kevy_buffer_put(decoder->scratch, &meanings[known - letters], 1);
        decoder->at += 2;
    } else if (decoder->at[1] == 'u') {
        take_unicode_escape(decoder);
    } else {
        refuse(decoder, "invalid escape code", decoder->at);
    }
}

static int take_string(struct decoder *decoder)
{
    decoder->scratch->len = 0;
    for (decoder->at++;; take_escape(decoder)) {
        size_t plain_len = strcspn(decoder->at, "\"\\");

        kevy_buffer_put(decoder->scratch, decoder->at, plain_len);
        decoder->at += plain_len;
        if (*decoder->at == '"')
            break;
        if (*decoder->at == '\0')
            refuse(decoder, "unexpected end of string", decoder->at);
    }
    decoder->at++;
    kevy_vm_check_buffer(decoder->lua, decoder->scratch);
    kevy_lua_push_bytes(decoder->lua, kevy_buffer_bytes(decoder->scratch));
    return STRING;
}

/* Whether strtod() would take what JSON does not: a plus, hex, a leading zero, or a word. */
static bool is_invalid_number(const char *text)
{
    if (*text == '+')
        return true;
    text += *text == '-';
    if (*text == '0')
        return tolower((unsigned char)text[1]) == 'x' || isdigit((unsigned char)text[1]);
    return strncasecmp(text, "inf", 3) == 0 || strncasecmp(text, "nan", 3) == 0;
}

/* A NaN's bits could pass for a value of another type in LuaJIT, but lua_pushnumber() clears them.
 */
static int take_number(struct decoder *decoder)
{
    char *end;

    lua_pushnumber(decoder->lua, strtod(decoder->at, &end));
    if (end == decoder->at ||
        (!decoder->settings->decodes_invalid && is_invalid_number(decoder->at)))
        refuse(decoder, "invalid number", decoder->at);
    decoder->at = end;
    return NUMBER;
}

static bool take_word(struct decoder *decoder, const char *word)
{
    bool is_next = strncmp(decoder->at, word, strlen(word)) == 0;

    decoder->at += is_next ? strlen(word) : 0;
    return is_next;
}

static int take_literal(struct decoder *decoder)
{
    if (take_word(decoder, "null")) {
        lua_pushlightuserdata(decoder->lua, NULL);
        return NOTHING;
    }
    if (take_word(decoder, "true") || take_word(decoder, "false")) {
        lua_pushboolean(decoder->lua, *decoder->token_start == 't');
        return BOOLEAN;
    }
    if (!decoder->settings->decodes_invalid || !is_invalid_number(decoder->at))
        refuse(decoder, "invalid token", decoder->at);
    return take_number(decoder);
}

static int take_token(struct decoder *decoder, const char *expected)
{
    decoder->at += strspn(decoder->at, " \t\r\n");
    decoder->token_start = decoder->at;
    decoder->expected = expected;
    char first = *decoder->at;

    if (first == '"')
        return take_string(decoder);
    if (first == '-' || isdigit((unsigned char)first))
        return take_number(decoder);
    if (strchr("{}[]:,", first) == NULL)
        return take_literal(decoder);
    decoder->at += first != END;
    return first;
}

static void expect(const struct decoder *decoder, int token, int wanted)
{
    if (token != wanted)
        refuse_token(decoder, token);
}

static void finish_value(struct decoder *decoder, int token);

static void finish_object(struct decoder *decoder)
{
    int token = take_token(decoder, "object key string");

    if (token == '}')
        return;
    for (;; token = take_token(decoder, "object key string")) {
        expect(decoder, token, STRING);
        expect(decoder, take_token(decoder, "colon"), ':');
        finish_value(decoder, take_token(decoder, "value"));
        lua_rawset(decoder->lua, -3);
        token = take_token(decoder, "comma or object end");
        if (token == '}')
            return;
        expect(decoder, token, ',');
    }
}

static void finish_array(struct decoder *decoder)
{
    int token = take_token(decoder, "value");

    if (token == ']')
        return;
    for (int index = 1;; index++, token = take_token(decoder, "value")) {
        finish_value(decoder, token);
        lua_rawseti(decoder->lua, -2, index);
        token = take_token(decoder, "comma or array end");
        if (token == ']')
            return;
        expect(decoder, token, ',');
    }
}

/* Leaves the value that starts with this token on top. */
static void finish_value(struct decoder *decoder, int token)
{
    if (token == STRING || token == NUMBER || token == BOOLEAN || token == NOTHING)
        return;
    if (token != '{')
        expect(decoder, token, '[');
    if (++decoder->depth > decoder->settings->decode_depth ||
        !lua_checkstack(decoder->lua, STACK_PER_LEVEL))
        luaL_error(decoder->lua, "Found too many nested data structures (%d) at character %d",
                   decoder->depth, (int)(decoder->at - decoder->start));
    lua_newtable(decoder->lua);
    if (token == '{')
        finish_object(decoder);
    else
        finish_array(decoder);
    decoder->depth--;
}

int kevy_json_decode(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);

    luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
    struct kevy_bytes text = kevy_lua_check_bytes(lua, 1);
    struct decoder decoder = { lua, kevy_json_settings_of(lua),
                               kevy_vm_scratch(scripts, &scripts->text), text.data,
                               .at = text.data };

    if (text.len >= 2 && (text.data[0] == '\0' || text.data[1] == '\0'))
        return luaL_error(lua, "JSON parser does not support UTF-16 or UTF-32");
    finish_value(&decoder, take_token(&decoder, "value"));
    expect(&decoder, take_token(&decoder, "the end"), END);
    return 1;
}
