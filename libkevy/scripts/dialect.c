/* One pass over the tokens mends the source:
 *
 * - An escape that Lua 5.1 does not know, such as "\." or "\x41", loses its backslash.
 * - A number such as 1LL or 2i, for which LuaJIT would load its FFI, is made malformed.
 * - A call of a built-in function straight after "return" is wrapped. As a tail call it would leave
 *   no frame, and its errors would have no line.
 * - A redis.call() that is a whole statement is made through a local of a special name. Lua tells a
 *   function the name that it was called by, but not whether its results are wanted.
 * - A blank goes in front, so that nothing counts as bytecode, or as a line to skip. */
#include "scripts/dialect.h"

#include <ctype.h>

#include "scripts/vm.h"

/* Lua 5.1 takes no such name, so no script has it. */
#define DROPPER "call\x80"

enum { MARKED_DEPTHS = 64 };

/* The globals that are C functions, or tables of them, and may raise errors. */
static const char *const builtins[] = {
    "assert", "bit",    "cjson",  "cmsgpack", "error", "math",     "redis",
    "select", "server", "string", "struct",   "table", "tonumber", "unpack",
};

/* After any other word, a name can only be the start of a statement. */
static const char *const leading_words[] = {
    "and",   "elseif", "for", "function", "goto",  "if",    "in",
    "local", "not",    "or",  "return",   "until", "while",
};

struct scanner {
    struct kevy_bytes source;
    size_t at;
    size_t copied;
    struct kevy_buffer *out;
    size_t depth;          /* of parentheses */
    uint64_t added_depths; /* a bit for each at which one has been added, and is still open */

    bool marks_calls;
    bool is_between_statements; /* if a name comes next */
    bool is_after_marked;
    bool has_misread;
    size_t brace_depth;
    uint64_t marked_depths;
    struct kevy_bytes last_word;
    unsigned char last_start; /* the first byte of the token before */
    struct kevy_bytes alias;  /* the latest name that redis.call was given */
};

/* Zero past the end. */
static unsigned char peek(const struct scanner *scanner, size_t ahead)
{
    size_t at = scanner->at + ahead;

    return at < scanner->source.len ? (unsigned char)scanner->source.data[at] : 0;
}

static bool has_more(const struct scanner *scanner)
{
    return scanner->at < scanner->source.len;
}

static bool is_at_line_end(const struct scanner *scanner)
{
    return !has_more(scanner) || peek(scanner, 0) == '\n' || peek(scanner, 0) == '\r';
}

static void insert(struct scanner *scanner, const char *text)
{
    size_t end = kevy_min(scanner->at, scanner->source.len);

    kevy_buffer_put(scanner->out, scanner->source.data + scanner->copied, end - scanner->copied);
    kevy_buffer_append(scanner->out, kevy_bytes_of(text));
    scanner->copied = end;
}

/* The length of "[==[" or "]==]", or zero. */
static size_t long_bracket_len(const struct scanner *scanner, unsigned char bracket)
{
    size_t len = 1;

    if (peek(scanner, 0) != bracket)
        return 0;
    while (peek(scanner, len) == '=')
        len++;
    return peek(scanner, len) == bracket ? len + 1 : 0;
}

static bool skip_long_string(struct scanner *scanner)
{
    size_t len = long_bracket_len(scanner, '[');

    if (len == 0)
        return false;
    while (has_more(scanner) && long_bracket_len(scanner, ']') != len)
        scanner->at++;
    scanner->at += len;
    return true;
}

static void skip_comment(struct scanner *scanner)
{
    scanner->at += 2;
    if (skip_long_string(scanner))
        return;
    while (!is_at_line_end(scanner))
        scanner->at++;
}

static void mend_escape(struct scanner *scanner)
{
    static const char known[] = "abfnrtv\\\"'\n\r0123456789";

    if (scanner->at + 1 < scanner->source.len &&
        memchr(known, peek(scanner, 1), sizeof known - 1) == NULL) {
        insert(scanner, "");
        scanner->copied++;
    }
    scanner->at++;
}

/* One that a line's end leaves unfinished is an error, so what follows it does not matter. */
static void mend_string(struct scanner *scanner)
{
    unsigned char quote = peek(scanner, 0);

    for (scanner->at++; has_more(scanner) && peek(scanner, 0) != quote; scanner->at++) {
        if (peek(scanner, 0) == '\\')
            mend_escape(scanner);
    }
    scanner->at++;
}

static struct kevy_bytes take_word(struct scanner *scanner, bool has_dots)
{
    size_t start = scanner->at;

    while (isalnum(peek(scanner, 0)) || peek(scanner, 0) == '_' ||
           (has_dots && peek(scanner, 0) == '.'))
        scanner->at++;
    return (struct kevy_bytes){ scanner->source.data + start, scanner->at - start };
}

static void mend_number(struct scanner *scanner)
{
    struct kevy_bytes number = take_word(scanner, true);

    if (strchr("iIlLuU", number.data[number.len - 1]) != NULL)
        insert(scanner, "_");
}

static bool is_builtin(struct kevy_bytes name)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(builtins); i++) {
        if (kevy_bytes_start_with(name, kevy_bytes_of(builtins[i])) &&
            (name.len == strlen(builtins[i]) || name.data[strlen(builtins[i])] == '.'))
            return true;
    }
    return false;
}

static bool is_leading(struct kevy_bytes word)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(leading_words); i++) {
        if (kevy_bytes_equal(word, kevy_bytes_of(leading_words[i])))
            return true;
    }
    return false;
}

static bool is_redis_call(struct kevy_bytes name)
{
    return kevy_bytes_equal(name, KEVY_BYTES("redis.call")) ||
           kevy_bytes_equal(name, KEVY_BYTES("server.call"));
}

/* Parentheses alone are cheaper, but keep only one result. */
static void mend_return(struct scanner *scanner)
{
    while (isspace(peek(scanner, 0)))
        scanner->at++;
    struct scanner ahead = *scanner;
    struct kevy_bytes name = take_word(&ahead, true);

    if (peek(&ahead, 0) != '(' || !is_builtin(name) || scanner->depth >= MARKED_DEPTHS ||
        memmem(name.data, name.len, "..", 2) != NULL)
        return;
    insert(scanner, is_redis_call(name) ? "(" : "(function(...) return ... end)(");
    scanner->added_depths |= (uint64_t)1 << scanner->depth;
}

/* This changes the meaning of no call, so it does no harm if the name is of another function. */
static void mark_call(struct scanner *scanner, size_t name_len)
{
    insert(scanner, "do local " DROPPER "=");
    scanner->at += name_len;
    insert(scanner, " " DROPPER);
    scanner->marked_depths |= (uint64_t)1 << scanner->depth;
}

/* Returns whether it has taken the name that is next. */
static bool mend_call(struct scanner *scanner)
{
    struct scanner ahead = *scanner;
    struct kevy_bytes name = take_word(&ahead, true);
    bool is_called = peek(&ahead, 0) == '(';

    if (!is_called && is_redis_call(name) && scanner->last_start == '=')
        scanner->alias = scanner->last_word;
    if (!is_called || !scanner->marks_calls || !scanner->is_between_statements ||
        scanner->depth >= MARKED_DEPTHS ||
        !(is_redis_call(name) || kevy_bytes_equal(name, scanner->alias)))
        return false;
    mark_call(scanner, name.len);
    return true;
}

static void mend_word(struct scanner *scanner)
{
    if (scanner->last_start != '.' && mend_call(scanner))
        return;
    struct kevy_bytes word = take_word(scanner, false);

    scanner->is_between_statements = !is_leading(word);
    scanner->last_word = word;
    if (kevy_bytes_equal(word, KEVY_BYTES("return")))
        mend_return(scanner);
}

static void close_parenthesis(struct scanner *scanner)
{
    uint64_t bit = --scanner->depth < MARKED_DEPTHS ? (uint64_t)1 << scanner->depth : 0;

    if ((scanner->added_depths & bit) != 0)
        insert(scanner, ")");
    scanner->is_after_marked = (scanner->marked_depths & bit) != 0;
    if (scanner->is_after_marked)
        insert(scanner, " end ");
    scanner->added_depths &= ~bit;
    scanner->marked_depths &= ~bit;
}

static void mend_symbol(struct scanner *scanner)
{
    unsigned char symbol = peek(scanner, 0);

    scanner->at++;
    scanner->depth += symbol == '(';
    scanner->brace_depth += (size_t)(symbol == '{') - (symbol == '}');
    scanner->is_between_statements = symbol == ')' || symbol == ']' || symbol == '}' ||
                                     (symbol == ';' && scanner->brace_depth == 0);
    if (symbol == ')')
        close_parenthesis(scanner);
}

/* Returns whether a number or a string was next. */
static bool mend_literal(struct scanner *scanner)
{
    unsigned char first = peek(scanner, 0);

    if (isdigit(first))
        mend_number(scanner);
    else if (first == '"' || first == '\'')
        mend_string(scanner);
    else
        return skip_long_string(scanner);
    return true;
}

/* A call was no whole statement after all if its result is indexed or called. */
static void mend_token(struct scanner *scanner)
{
    unsigned char first = peek(scanner, 0);

    scanner->has_misread |= scanner->is_after_marked && strchr(".:[({\"'", first) != NULL;
    scanner->is_after_marked = false;
    if (isalpha(first) || first == '_')
        mend_word(scanner);
    else if (mend_literal(scanner))
        scanner->is_between_statements = true;
    else
        mend_symbol(scanner);
    scanner->last_start = first;
}

static void mend(struct scanner *scanner)
{
    insert(scanner, " ");
    while (has_more(scanner)) {
        if (isspace(peek(scanner, 0)))
            scanner->at++;
        else if (peek(scanner, 0) == '-' && peek(scanner, 1) == '-')
            skip_comment(scanner);
        else
            mend_token(scanner);
    }
    insert(scanner, "");
}

/* Pushes the function or the message. */
static bool compile(lua_State *lua, struct kevy_bytes source, const char *chunk_name,
                    bool marks_calls)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    struct scanner scanner = { source,
                               .out = kevy_vm_scratch(scripts, &scripts->source),
                               .marks_calls = marks_calls,
                               .is_between_statements = true,
                               .last_word = KEVY_BYTES(""),
                               .alias = KEVY_BYTES("") };

    mend(&scanner);
    kevy_vm_check_buffer(lua, scanner.out);
    return luaL_loadbufferx(lua, scanner.out->data, scanner.out->len, chunk_name, "t") == 0 &&
           !scanner.has_misread;
}

/* The marks may be one local too many, and have no place in a message. */
bool kevy_lua_compile(lua_State *lua, struct kevy_bytes source, const char *chunk_name)
{
    if (compile(lua, source, chunk_name, true))
        return true;
    lua_pop(lua, 1);
    return compile(lua, source, chunk_name, false);
}

bool kevy_lua_drops_results(lua_State *lua)
{
    lua_Debug call;

    return lua_getstack(lua, 0, &call) && lua_getinfo(lua, "n", &call) && call.name != NULL &&
           strcmp(call.name, DROPPER) == 0;
}
