#include "scripts/vm.h"

#include <luajit.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/errands.h"
#include "scripts/sandbox.h"
#include "scripts/vigil.h"

#define OUT_OF_MEMORY "ERR Script stopped: it needs more memory than lua-memory-limit allows."
#define GARBAGE_BYTES (4 * KEVY_MIB)

/* Lua walks all that lives whenever its memory has doubled, which an almost empty state would do
 * every hundred scripts. This much more, which is never touched, makes it rarer. */
#define BALLAST_BYTES (128 * KEVY_KIB)

/* LuaJIT does not limit how deep C functions and coroutines nest. The instructions between two
 * looks can add about as much again, and a thread's stack has 8 MiB. */
#define DEEPEST_STACK_BYTES (2 * KEVY_MIB)
enum { INSTRUCTIONS_PER_LOOK = 1000 };

/* What lies at the bottom of Lua's stack for good. */
enum { ERROR_HANDLER = 1, ENTRY };

static _Noreturn void raise_top(lua_State *lua)
{
    lua_error(lua);
    abort();
}

static void look(lua_State *lua, lua_Debug *event);

/* From now on every instruction raises an error. */
static void note_stop(struct kevy_scripts *scripts, const char *reason)
{
    if (!scripts->run.has_stopped)
        scripts->run.stop_reason = reason;
    scripts->run.has_stopped = true;
    lua_sethook(scripts->lua, look, LUA_MASKCOUNT, 1);
}

void kevy_vm_stop(lua_State *lua, const char *reason)
{
    note_stop(kevy_scripts_of(lua), reason);
    lua_pushnil(lua);
    raise_top(lua);
}

void kevy_vm_fail(lua_State *lua, enum kevy_status status)
{
    kevy_scripts_of(lua)->run.status = status;
    kevy_vm_stop(lua, NULL);
}

void kevy_vm_note_setback(struct kevy_scripts *scripts, enum kevy_setback_kind kind)
{
    const struct kevy_script_terms *terms = &scripts->run.terms;

    scripts->has_setback = true;
    scripts->setback = (struct kevy_setback){ terms->serial, terms->identity, .kind = kind };
}

void kevy_vm_set_back(lua_State *lua, enum kevy_setback_kind kind)
{
    kevy_vm_note_setback(kevy_scripts_of(lua), kind);
    kevy_vm_fail(lua, KEVY_ABORTED);
}

void kevy_vm_raise(lua_State *lua, const char *format, ...)
{
    va_list arguments;

    lua_createtable(lua, 0, 1);
    va_start(arguments, format);
    lua_pushvfstring(lua, format, arguments);
    va_end(arguments);
    lua_setfield(lua, -2, "err");
    raise_top(lua);
}

struct kevy_buffer *kevy_vm_scratch(const struct kevy_scripts *scripts, struct kevy_buffer *buffer)
{
    if (buffer->failed || buffer->capacity > scripts->limit_bytes)
        kevy_buffer_free(buffer);
    buffer->len = 0;
    buffer->limit = scripts->limit_bytes;
    return buffer;
}

void kevy_vm_check_buffer(lua_State *lua, const struct kevy_buffer *buffer)
{
    if (buffer->failed || buffer->len > kevy_scripts_of(lua)->limit_bytes)
        kevy_vm_stop(lua, OUT_OF_MEMORY);
}

static void look(lua_State *lua, lua_Debug *event)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    const char *frame = __builtin_frame_address(0);

    (void)event;
    if (scripts->run.has_stopped)
        kevy_vm_stop(lua, NULL);
    if ((uintptr_t)scripts->run.stack_start - (uintptr_t)frame > DEEPEST_STACK_BYTES)
        kevy_vm_stop(lua, "ERR C stack overflow");
    kevy_vigil_keep(lua);
}

static void *reallocate(struct kevy_scripts *scripts, void *block, size_t old_size, size_t size)
{
    if (block == NULL) {
        void *spare = kevy_spares_take(&scripts->spares, size);

        if (spare != NULL)
            return spare;
    } else if (size == 0 && kevy_spares_keep(&scripts->spares, block, old_size)) {
        return NULL;
    }
    return scripts->allocate(scripts->allocator, block, old_size, size);
}

static void free_spares(struct kevy_scripts *scripts)
{
    for (size_t size = 0; size <= KEVY_LARGEST_SPARE_BYTES; size++) {
        for (void *block; (block = kevy_spares_take(&scripts->spares, size)) != NULL;)
            scripts->allocate(scripts->allocator, block, size, 0);
    }
}

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    struct kevy_scripts *scripts = context;
    size_t used_bytes = scripts->used_bytes + size - old_size;

    if (size > old_size && used_bytes > scripts->limit_bytes) {
        note_stop(scripts, OUT_OF_MEMORY);
        return NULL;
    }
    block = reallocate(scripts, block, old_size, size);
    if (block != NULL || size == 0)
        scripts->used_bytes = used_bytes;
    return block;
}

static int note_error_place(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    lua_Debug place;

    for (int level = 1; lua_getstack(lua, level, &place); level++) {
        if (lua_getinfo(lua, "Sl", &place) && place.currentline > 0) {
            scripts->run.error_line = place.currentline;
            snprintf(scripts->error_source, sizeof scripts->error_source, "%s", place.source);
            break;
        }
    }
    return 1;
}

static int enter(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    enum kevy_status status = scripts->run.handler(scripts, scripts->run.call);

    if (!scripts->run.has_stopped)
        scripts->run.status = status;
    return 0;
}

/* Machine code would skip the hook, and the service may not map any. */
static bool open_lua(struct kevy_scripts *scripts)
{
    lua_State *lua = luaL_newstate();

    if (lua == NULL)
        return false;
    scripts->lua = lua;
    scripts->allocate = lua_getallocf(lua, &scripts->allocator);
    scripts->used_bytes = (size_t)lua_gc(lua, LUA_GCCOUNT, 0) * KEVY_KIB + KEVY_KIB;
    scripts->limit_bytes = SIZE_MAX / 2;
    lua_setallocf(lua, allocate, scripts);
    luaJIT_setmode(lua, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
    lua_newuserdata(lua, BALLAST_BYTES);
    kevy_lua_pop_to_slot(lua, KEVY_SLOT_BALLAST);
    scripts->used_bytes -= BALLAST_BYTES;
    lua_pushcfunction(lua, note_error_place);
    lua_pushcfunction(lua, enter);
    lua_sethook(lua, look, LUA_MASKCOUNT, INSTRUCTIONS_PER_LOOK);
    return lua_cpcall(lua, kevy_sandbox_open, NULL) == 0;
}

static void free_scratch(struct kevy_scripts *scripts)
{
    kevy_buffer_free(&scripts->text);
    kevy_buffer_free(&scripts->source);
    kevy_buffer_free(&scripts->arguments);
    kevy_buffer_free(&scripts->answer);
    kevy_buffer_free(&scripts->fields);
    kevy_buffer_free(&scripts->stored_libraries);
    kevy_parsed_free(&scripts->words);
}

void kevy_vm_close(struct kevy_scripts *scripts)
{
    free_scratch(scripts);
    if (scripts->lua == NULL)
        return;
    lua_setallocf(scripts->lua, scripts->allocate, scripts->allocator);
    lua_close(scripts->lua);
}

void kevy_vm_describe_error(lua_State *lua, struct kevy_buffer *out)
{
    int error = lua_gettop(lua);

    if (lua_istable(lua, error)) {
        kevy_lua_push_field(lua, error, "err");
        kevy_buffer_printf(out, "%s",
                           lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "ERR unknown error");
        lua_pop(lua, 1);
    } else if (lua_isboolean(lua, error)) {
        kevy_buffer_printf(out, "ERR %s", lua_toboolean(lua, error) ? "true" : "false");
    } else {
        kevy_buffer_printf(out, "ERR %s",
                           lua_isstring(lua, error) ? lua_tostring(lua, error)
                                                    : luaL_typename(lua, error));
    }
}

static enum kevy_status conclude_with_error(struct kevy_scripts *scripts)
{
    const struct kevy_script_run *run = &scripts->run;
    struct kevy_buffer *text = kevy_vm_scratch(scripts, &scripts->text);

    if (run->has_stopped)
        kevy_buffer_printf(text, "%s", run->stop_reason);
    else
        kevy_vm_describe_error(scripts->lua, text);
    if (run->error_line > 0)
        kevy_buffer_printf(text, " script: on %s:%d.", scripts->error_source, run->error_line);
    if (text->failed)
        return KEVY_NO_MEMORY;
    if (!run->has_stopped || !run->has_written)
        return KEVY_REFUSE(run->call, "%.*s", (int)text->len, text->data);
    KEVY_TRY(kevy_errands_exchange(run->call)); /* a deferred command may have failed first */
    kevy_vm_note_setback(scripts, KEVY_SETBACK_STOPPED);
    snprintf(scripts->setback.error, sizeof scripts->setback.error, "%.*s", (int)text->len,
             text->data);
    return KEVY_ABORTED;
}

/* Lua collects only while it allocates, so an idle shard would keep what a large script has left.
 */
static void tidy(struct kevy_scripts *scripts, bool has_stopped)
{
    size_t scratch_bytes = scripts->text.capacity + scripts->source.capacity +
                           scripts->arguments.capacity + scripts->answer.capacity +
                           scripts->fields.capacity + scripts->stored_libraries.capacity;

    if (scratch_bytes > KEVY_MIB || scripts->words.words.capacity > KEVY_MIB)
        free_scratch(scripts);
    if (has_stopped || scripts->used_bytes > 3 * scripts->collected_bytes + GARBAGE_BYTES) {
        lua_sethook(scripts->lua, look, LUA_MASKCOUNT, INSTRUCTIONS_PER_LOOK);
        kevy_sandbox_take_back(scripts->lua);
        lua_gc(scripts->lua, LUA_GCCOLLECT, 0);
        free_spares(scripts);
        scripts->collected_bytes = scripts->used_bytes;
    }
    scripts->host->board->interpreter_bytes[scripts->host->shard] = scripts->used_bytes;
}

enum kevy_status kevy_vm_run(struct kevy_scripts *scripts)
{
    struct kevy_script_run *run = &scripts->run;

    if (scripts->lua == NULL && !open_lua(scripts))
        return KEVY_NO_MEMORY;
    run->stack_start = __builtin_frame_address(0);
    scripts->limit_bytes = (size_t)scripts->host->settings->lua_memory_limit_bytes;
    lua_pushvalue(scripts->lua, ENTRY);
    bool has_raised = lua_pcall(scripts->lua, 0, 0, ERROR_HANDLER) != 0;

    scripts->limit_bytes = SIZE_MAX / 2;
    if (run->is_shown)
        kevy_vigil_end(scripts);
    if ((has_raised || run->has_stopped) && run->status == KEVY_OK)
        run->status = conclude_with_error(scripts);
    lua_settop(scripts->lua, ENTRY);
    tidy(scripts, run->has_stopped);
    return run->status;
}
