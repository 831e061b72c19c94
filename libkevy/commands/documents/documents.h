/* What the JSON commands share. */
#ifndef KEVY_COMMANDS_DOCUMENTS_H
#define KEVY_COMMANDS_DOCUMENTS_H
#include "commands/arguments.h"
#include "keyspace/document.h"

/* Room on the stack for the usual document. */
enum { KEVY_USUAL_DOCUMENT_BYTES = 4096 };

static inline enum kevy_status kevy_path_of(struct kevy_call *call, struct kevy_bytes text,
                                            struct kevy_json_path *path_out)
{
    struct kevy_error error;

    if (kevy_json_path_parse(text, path_out, &error) != KEVY_OK)
        return KEVY_REFUSE(call, "%s", error.message);
    return KEVY_OK;
}

/* The path that follows the key, or else the root in its legacy form. */
static inline struct kevy_bytes kevy_optional_path(const struct kevy_call *call)
{
    return call->argc > 2 ? call->argv[2] : KEVY_BYTES(".");
}

static inline enum kevy_status
kevy_refuse_path(struct kevy_call *call, const struct kevy_json_path *path, const char *fault)
{
    return KEVY_REFUSE(call, "ERR Path '%.*s' %s", (int)path->text.len, path->text.data, fault);
}
#endif
