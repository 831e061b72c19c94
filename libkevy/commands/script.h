/* How a request about scripts reaches a shard's interpreter. The engine has none of its own.
 *
 * A script is a joint command (errand.h) whose keys are not all known. So it always runs in a hold,
 * if only of one shard. When it cannot go on, it notes a *setback* and has the hold undone. The
 * host then sends the hold again, with all the setbacks so far. */
#ifndef KEVY_COMMANDS_SCRIPT_H
#define KEVY_COMMANDS_SCRIPT_H
#include "commands/request.h"

/* What both the interpreter and its host refuse with. */
#define KEVY_MEMORY_REFUSAL "OOM command not allowed when used memory > 'maxmemory'."
#define KEVY_SCRIPT_UNKNOWN "ERR Unknown command called from script"
#define KEVY_SCRIPT_WRONG_ARITY "ERR Wrong number of args calling command from script"
#define KEVY_SCRIPT_NOT_ALLOWED "ERR This kevy command is not allowed from script"

enum kevy_script_verb {
    KEVY_EVAL,
    KEVY_EVAL_RO,
    KEVY_EVALSHA,
    KEVY_EVALSHA_RO,
    KEVY_FCALL,
    KEVY_FCALL_RO,
    KEVY_SCRIPT_EXISTS,
    KEVY_SCRIPT_FLUSH,
    KEVY_SCRIPT_LOAD,
    KEVY_SCRIPT_SHOW,
    KEVY_FUNCTION_DELETE,
    KEVY_FUNCTION_DUMP,
    KEVY_FUNCTION_FLUSH,
    KEVY_FUNCTION_LIST,
    KEVY_FUNCTION_LOAD,
    KEVY_FUNCTION_RESTORE,
    KEVY_FUNCTION_STATS,
    KEVY_SCRIPT_VERBS
};

enum { KEVY_NO_HOME = UINT8_MAX };

/* .SCRIPT terms refusal name [argument ...]
 *
 * `refusal` is the error that any write must get, or is empty. The client's request follows it. */
struct kevy_script_terms {
    uint32_t serial;     /* tells it from the other requests of its hold */
    uint32_t identity;   /* under which the host remembers its setbacks */
    uint16_t command_id; /* of the client's command, in the host's registry */
    uint8_t verb;
    uint8_t home; /* the shard that the leader leaves it to */
    uint8_t router;
    bool lacks_memory;
};

enum { KEVY_SCRIPT_WRAPPER_ARGUMENTS = 3, KEVY_SCRIPT_FIRST_KEY = 3 /* in the client's request */ };

/* Gives the first key of a request, if that is a script whose home is this shard. */
static inline bool kevy_script_key_at_home(const struct kevy_request *request, unsigned shard,
                                           struct kevy_bytes *key_out)
{
    size_t at = KEVY_SCRIPT_WRAPPER_ARGUMENTS + KEVY_SCRIPT_FIRST_KEY;

    if ((request->command->command->flags & KEVY_CMD_SCRIPT) == 0 || request->argc <= at ||
        request->argv[1].len != sizeof(struct kevy_script_terms))
        return false;
    *key_out = request->argv[at];
    return (uint8_t)request->argv[1].data[offsetof(struct kevy_script_terms, home)] == shard;
}

/* The first two have the leader run all of the hold's scripts itself from then on. */
enum kevy_setback_kind {
    KEVY_SETBACK_PUBLISHES = 1, /* away from the leader, messages would lose their order */
    KEVY_SETBACK_ROAMS,         /* it needs a shard that it cannot reach */
    KEVY_SETBACK_STOPPED,       /* it had written, and must now only reply with its error */
    KEVY_SETBACK_HASTY,         /* it went on past a command that then failed on another shard */
};

static inline bool kevy_setback_needs_leader(enum kevy_setback_kind kind)
{
    return kind <= KEVY_SETBACK_ROAMS;
}

struct kevy_setback {
    uint32_t serial;
    uint32_t identity;
    enum kevy_setback_kind kind;
    char error[240];
};

/* The host's, which lends it to the engine. A host that has none sends no ".script". */
struct kevy_interpreter {
    /* For the leader: the shard that is to run a request. */
    unsigned (*place)(struct kevy_interpreter *interpreter, const struct kevy_request *request);

    /* The handler. */
    enum kevy_status (*run)(struct kevy_interpreter *interpreter, struct kevy_call *call);

    /* What kevy_errands_defer() took has failed. The hold is about to be given up. */
    void (*note_haste)(struct kevy_interpreter *interpreter);
};
#endif
