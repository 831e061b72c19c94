/* Runs a list of requests a group at a time, so that the cache misses of scripts overlap. */
#include "commands/errands.h"
#include "commands/script.h"
#include "keyspace/db.h"
#include "keyspace/prefetch.h"

enum { GROUP_ARGUMENTS = 12 * KEVY_PREFETCH_MAX };

struct group {
    struct kevy_request requests[KEVY_PREFETCH_MAX + 1];
    size_t count;
    struct kevy_bytes arguments[GROUP_ARGUMENTS];
};

/* Leaves a request in the list that it has no room for, or that is malformed. */
static void fill(struct group *group, const struct kevy_registry *registry,
                 kevy_request_decoder *decoder, struct kevy_reader *list)
{
    struct kevy_argument_room room = { group->arguments, GROUP_ARGUMENTS };

    for (group->count = 0; group->count < KEVY_PREFETCH_MAX && kevy_reader_has_more(list);
         group->count++) {
        struct kevy_request *request = &group->requests[group->count];
        struct kevy_reader rest = *list;

        *request = (struct kevy_request){ 0 };
        if (decoder(registry, kevy_read_blob(&rest), room, request) != KEVY_OK)
            return;
        room.arguments += request->argc;
        room.count -= request->argc;
        *list = rest;
    }
}

static void prefetch(const struct kevy_call *call, const struct group *group)
{
    struct kevy_bytes keys[KEVY_PREFETCH_MAX];
    size_t count = 0;

    for (size_t i = 0; i < group->count; i++)
        count += kevy_script_key_at_home(&group->requests[i], call->errands->shard, &keys[count]);
    if (count > 1)
        kevy_keys_prefetch(kevy_db_sibling(call->db, group->requests[0].db), keys, count);
}

static enum kevy_status run_large(struct kevy_call *call, kevy_request_decoder *decoder,
                                  struct kevy_reader *list, kevy_request_runner *run)
{
    struct kevy_buffer arguments = { 0 };
    struct kevy_request requests[2] = { 0 };
    enum kevy_status status =
        kevy_request_take(call->registry, decoder, list, &arguments, requests);

    if (status == KEVY_CORRUPT)
        status = kevy_db_fail(call->db, "a list of requests is malformed");
    if (status == KEVY_OK)
        status = run(call, requests);
    kevy_buffer_free(&arguments);
    return status;
}

enum kevy_status kevy_errands_each(struct kevy_call *call, kevy_request_decoder *decoder,
                                   struct kevy_bytes requests, kevy_request_runner *run)
{
    struct group group;

    for (struct kevy_reader list = kevy_reader_of(requests); kevy_reader_has_more(&list);) {
        fill(&group, call->registry, decoder, &list);
        group.requests[group.count].command = NULL;
        prefetch(call, &group);
        for (size_t i = 0; i < group.count; i++)
            KEVY_TRY(run(call, &group.requests[i]));
        if (group.count == 0)
            KEVY_TRY(run_large(call, decoder, &list, run));
    }
    return KEVY_OK;
}
