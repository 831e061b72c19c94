/* Shows the host those of its clients' commands that it does not start itself: the members of a
 * hold, and the commands of a transaction or a script. The request's asker says which it is. */
#ifndef KEVY_COMMANDS_WITNESS_H
#define KEVY_COMMANDS_WITNESS_H
#include "commands/request.h"

struct kevy_witness {
    /* Once for a command of a transaction, before it is split. */
    void (*note_call)(struct kevy_witness *witness, const struct kevy_request *request);

    /* Around each part, on the shard that runs it. `end` gets what `begin` returned. */
    int64_t (*begin)(struct kevy_witness *witness, const struct kevy_request *request);
    void (*end)(struct kevy_witness *witness, const struct kevy_request *request, int64_t begun,
                struct kevy_bytes reply);

    /* Once for a command of a script, on the script's shard, when it has its reply. The request has
     * no `command` if a router has answered. */
    void (*note_scripted)(struct kevy_witness *witness, const struct kevy_request *request,
                          bool was_admitted, struct kevy_bytes reply);
};
#endif
