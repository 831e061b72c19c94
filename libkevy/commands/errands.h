/* The inside of errands, for the engine and for commands that run other commands. */
#ifndef KEVY_COMMANDS_ERRANDS_H
#define KEVY_COMMANDS_ERRANDS_H
#include "base/arena.h"
#include "commands/request.h"
#include "commands/split.h"

/* The other shards of a hold. Either function may give KEVY_ABORTED. */
struct kevy_peers {
    uint64_t shards;

    /* Sends a list of requests. The answers to the last one have been collected. */
    enum kevy_status (*post)(struct kevy_peers *peers, unsigned shard, struct kevy_bytes requests);

    /* Waits for what kevy_errands_serve() made of them, and appends it. */
    enum kevy_status (*collect)(struct kevy_peers *peers, unsigned shard, struct kevy_buffer *out);

    bool is_ending; /* what is posted from now on is each shard's last */
};

/* One for each engine. Zeroed at first, but for the first four. */
struct kevy_errands {
    unsigned shard;
    const struct kevy_doorman *doorman;
    struct kevy_interpreter *interpreter; /* may be NULL: see script.h */
    struct kevy_witness *witness;         /* may be NULL */
    uint64_t position;                    /* of the running request */
    struct kevy_peers *peers;             /* NULL unless this shard leads a hold */

    struct kevy_foresight *foresight; /* NULL unless it is starting the requests of that */
    struct kevy_buffer tickets;
    struct kevy_arena answers;
    struct kevy_split split;
    size_t running; /* the ticket of the handler that runs, or zero */
    uint64_t unsent_shards;
    bool is_awaiting; /* an errand in an outbox has a ticket */
    struct kevy_outbox {
        struct kevy_buffer requests;
        struct kevy_buffer tickets; /* for each, or zero if it was told */
    } outboxes[KEVY_MAX_SHARDS];
    struct kevy_buffer inbox;
};

/* Makes a request of a transaction or a script count as its client's own, before it is run. */
void kevy_errands_adopt(const struct kevy_call *call, struct kevy_request *request,
                        enum kevy_asker_role role);

/* Runs any request, and has its reply follow what the call has replied. In a hold that is put off
 * for as long as possible, so the handler may add nothing afterwards but more of these. */
enum kevy_status kevy_errands_forward(struct kevy_call *call, const struct kevy_request *request);

/* For a script: runs any request to its end, has the empty `out` take the reply, and keeps nothing.
 * KEVY_NOT_FOUND, with nothing done, if it needs a shard that this one cannot reach. */
enum kevy_status kevy_errands_run(struct kevy_call *call, const struct kevy_request *request,
                                  struct kevy_buffer *out);

/* Whether a request would run whole on one other shard of the hold that this one leads. */
bool kevy_errands_can_defer(const struct kevy_call *call, const struct kevy_request *request);

/* Straight after that, for a script that wants no reply: the request leaves with the next errands
 * for its shard. If it fails there, the hold is given up. */
enum kevy_status kevy_errands_defer(const struct kevy_call *call,
                                    const struct kevy_request *request);

/* One round trip to all the shards that have errands in their outboxes. */
enum kevy_status kevy_errands_exchange(const struct kevy_call *call);

typedef enum kevy_status kevy_request_runner(struct kevy_call *call,
                                             const struct kevy_request *request);

/* Goes through a list of requests. Each lies in an array with some of those that follow it, which
 * ends with one that has no command. */
enum kevy_status kevy_errands_each(struct kevy_call *call, kevy_request_decoder *decoder,
                                   struct kevy_bytes requests, kevy_request_runner *run);

/* Both run a list of requests, and append each reply behind a 64-bit length. `call` stands for no
 * command, and gives what all have in common. The leader's requests may reach any held shard, and
 * when it returns all of their errands have been run. */
enum kevy_status kevy_errands_lead(struct kevy_call *call, struct kevy_bytes requests);
enum kevy_status kevy_errands_serve(struct kevy_call *call, struct kevy_bytes requests);

/* Cuts the next of those replies off. */
struct kevy_bytes kevy_errands_next_reply(struct kevy_reader *replies);

/* After a request or a hold. */
void kevy_errands_forget(struct kevy_errands *errands);
void kevy_errands_free(struct kevy_errands *errands);
#endif
