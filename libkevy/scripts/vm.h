/* Lua's state, and the limits of what runs in it. */
#ifndef KEVY_SCRIPTS_VM_H
#define KEVY_SCRIPTS_VM_H
#include "scripts/parts.h"

/* Runs the run's handler, and replies with any error that is raised. */
enum kevy_status kevy_vm_run(struct kevy_scripts *scripts);
void kevy_vm_close(struct kevy_scripts *scripts);

/* These end the run, whatever errors the script catches. A stop also undoes what it has written. */
_Noreturn void kevy_vm_stop(lua_State *lua, const char *reason);
_Noreturn void kevy_vm_fail(lua_State *lua, enum kevy_status status);
_Noreturn void kevy_vm_set_back(lua_State *lua, enum kevy_setback_kind kind);

/* For whoever has the hold given up in another way. */
void kevy_vm_note_setback(struct kevy_scripts *scripts, enum kevy_setback_kind kind);

/* Empties a buffer that may then grow as far as the script's memory. */
struct kevy_buffer *kevy_vm_scratch(const struct kevy_scripts *scripts, struct kevy_buffer *buffer);

/* Stops the script if the buffer has failed, or has outgrown its memory. */
void kevy_vm_check_buffer(lua_State *lua, const struct kevy_buffer *buffer);

/* Raises a table whose `err` is the text, which starts with its code. For lua_pushfstring(). */
_Noreturn void kevy_vm_raise(lua_State *lua, const char *format, ...);

/* Appends the text for what was raised, which is on top. */
void kevy_vm_describe_error(lua_State *lua, struct kevy_buffer *out);
#endif
