#include "commands/script.h"

#include "commands/arguments.h"
#include "commands/errands.h"
#include "commands/groups.h"
#include "commands/library_stamp.h"
#include "keyspace/db.h"
#include "keyspace/string.h"

enum kevy_status kevy_library_stamp_read(struct kevy_db *system_db,
                                         struct kevy_library_stamp *stamp_out)
{
    struct kevy_key key;

    *stamp_out = (struct kevy_library_stamp){ 0 };
    KEVY_TRY(kevy_key_peek(system_db, KEVY_BYTES(KEVY_LIBRARY_STAMP_KEY), &key));
    if (kevy_string_length(&key) != sizeof *stamp_out)
        return KEVY_OK;
    return kevy_string_read(&key, 0, sizeof *stamp_out, (char *)stamp_out);
}

static enum kevy_status cmd_script(struct kevy_call *call)
{
    struct kevy_interpreter *interpreter = call->errands->interpreter;

    return interpreter->run(interpreter, call);
}

/* .SYSTEM-SET key [value], which deletes the key if there is no value */
static enum kevy_status cmd_system_set(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_key_open(kevy_db_sibling(call->db, KEVY_SYSTEM_DB), call->argv[1], &key));
    KEVY_TRY(call->argc > 2 ? kevy_string_set(&key, call->argv[2], KEVY_NO_DEADLINE)
                            : kevy_key_delete(&key));
    return kevy_reply_ok(call->reply);
}

const struct kevy_command kevy_script_commands[] = {
    { .name = ".script",
      .run = cmd_script,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_SCRIPT },
    { .name = ".system-set", .run = cmd_system_set, .arity = -2, .flags = KEVY_CMD_WRITE },
    { 0 },
};
