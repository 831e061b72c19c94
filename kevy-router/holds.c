#include "kevy-router/holds.h"

#include <stdlib.h>

#include "commands/arguments.h"
#include "commands/errands.h"
#include "kevy-router/blocked.h"
#include "kevy-router/busy.h"
#include "kevy-router/clients/pause.h"
#include "kevy-router/forward.h"
#include "kevy-router/link.h"
#include "kevy-router/scripts.h"
#include "kevy-router/transaction.h"
#include "kevy-router/watch.h"
#include "libshm/hold.h"
#include "server/hold.h"

/* A hold takes no more requests past either. Its shards serve nobody else meanwhile. */
#define SHARED_BYTES_MAX (48 * KEVY_KIB)
enum { MEMBERS_MAX = 512 };

struct member {
    struct connection *connection;
    size_t slot;
    size_t len; /* of its request */
    unsigned flags;
};

struct hold {
    TAILQ_ENTRY(hold) link; /* among the unsent or the sent */
    struct router *router;
    struct kevy_hold_terms terms;
    enum kevy_sender sender; /* of all its requests */
    struct kevy_buffer requests;
    struct kevy_buffer members;
    struct kevy_buffer setbacks;
    bool has_scripts;
    bool is_elastic;     /* it takes in any shard that a pipeline of scripts goes on to */
    bool is_shared;      /* by several connections */
    bool is_private;     /* to one slice of a command */
    bool was_sent;       /* ever */
    bool goes_singly;    /* one of its requests may have killed a shard */
    unsigned deaths;     /* that its first request is known to have been running at */
    size_t sent_count;   /* of its members, in the last sending */
    uint64_t unanswered; /* shards */
};

static size_t member_count(const struct hold *hold)
{
    return KEVY_ITEM_COUNT(&hold->members, struct member);
}

static struct member *member_at(const struct hold *hold, size_t index)
{
    return KEVY_ITEMS(&hold->members, struct member) + index;
}

static bool is_open(const struct hold *hold)
{
    return !hold->was_sent && !hold->is_private && member_count(hold) < MEMBERS_MAX &&
           hold->requests.len < SHARED_BYTES_MAX;
}

unsigned hold_leader(const struct hold *hold)
{
    return hold->terms.leader;
}

static struct hold *start(struct router *router, unsigned leader, enum kevy_sender sender)
{
    struct hold *hold = calloc(1, sizeof *hold);

    if (hold == NULL)
        return NULL;
    hold->router = router;
    hold->terms.leader = leader;
    hold->sender = sender;
    TAILQ_INSERT_TAIL(&router->unsent_holds, hold, link);
    return hold;
}

static struct hold *find_or_start_elastic(const struct hold *like)
{
    struct router *router = like->router;
    struct hold *hold;

    TAILQ_FOREACH_REVERSE(hold, &router->unsent_holds, hold_list, link)
    {
        if (hold->is_elastic && hold->sender == like->sender && is_open(hold))
            return hold;
    }
    hold = start(router, like->terms.leader, like->sender);
    if (hold == NULL)
        return NULL;
    hold->terms.shards = shard_bit(like->terms.leader);
    hold->has_scripts = true;
    hold->is_elastic = true;
    return hold;
}

static bool has_room(struct kevy_buffer *buffer, size_t len)
{
    bool is_reserved = kevy_buffer_reserve(buffer, len) != NULL;

    buffer->failed = false;
    return is_reserved;
}

static void move_tail(struct kevy_buffer *from, size_t len, struct kevy_buffer *to)
{
    kevy_buffer_append(to, kevy_bytes_after(kevy_buffer_bytes(from), from->len - len));
    from->len -= len;
}

/* It can only if its requests are the last of their hold, as they are when it has just sent them.
 */
static bool move_to_elastic(struct connection *connection)
{
    struct hold *from = connection->hold;
    size_t member_bytes = connection->hold_member_count * sizeof(struct member);
    size_t len = 0;

    for (size_t i = member_count(from) - connection->hold_member_count; i < member_count(from);
         i++) {
        if (member_at(from, i)->connection != connection)
            return false;
        len += member_at(from, i)->len;
    }
    struct hold *to = find_or_start_elastic(from);

    if (to == NULL || !has_room(&to->requests, len) || !has_room(&to->members, member_bytes))
        return false;
    move_tail(&from->requests, len, &to->requests);
    move_tail(&from->members, member_bytes, &to->members);
    to->terms.shards |= from->terms.shards;
    connection->hold = to;
    return true;
}

/* More shards would make other connections wait for one that they do not need. But a pipeline of
 * scripts would then cost a round trip for each change of shard, so all such share one hold. */
bool hold_can_take(struct connection *connection, uint64_t shards)
{
    const struct hold *hold = connection->hold;

    if (hold->sender != connection_sender(connection))
        return false;
    if (!is_open(hold) || (shards & ~hold->terms.shards) == 0)
        return is_open(hold);
    if (!hold->has_scripts)
        return !hold->is_shared;
    return ((shards | hold->terms.shards) & hold->router->down_shards) == 0 &&
           (hold->is_elastic || move_to_elastic(connection));
}

static struct hold *find_or_start(const struct connection *connection,
                                  const struct kevy_split *split, bool is_private)
{
    struct router *router = connection->router;
    enum kevy_sender sender = connection_sender(connection);
    struct hold *hold;

    TAILQ_FOREACH_REVERSE(hold, &router->unsent_holds, hold_list, link)
    {
        if (!is_private && !hold->is_elastic && hold->terms.shards == split->shards &&
            hold->sender == sender && is_open(hold)) {
            hold->is_shared = true;
            return hold;
        }
    }
    hold = start(router, split->parts[0].shard, sender);
    if (hold != NULL)
        hold->is_private = is_private;
    return hold;
}

static bool add_member(struct hold *hold, struct member member, const struct kevy_request *request)
{
    size_t start = hold->requests.len;

    kevy_request_put(request, &hold->requests);
    member.len = hold->requests.len - start;
    if (!hold->requests.failed)
        kevy_buffer_put(&hold->members, &member, sizeof member);
    if (!hold->requests.failed && !hold->members.failed)
        return true;
    hold->requests.len = start;
    hold->requests.failed = false;
    hold->members.failed = false;
    return false;
}

bool holds_add(struct connection *connection, const struct kevy_request *request, unsigned flags,
               const struct kevy_split *split)
{
    struct hold *hold = connection->hold != NULL
                            ? connection->hold
                            : find_or_start(connection, split, flags & KEVY_CMD_IN_SLICES);
    struct member member = { connection, queue_length(&connection->queue), .flags = flags };

    if (hold == NULL || !add_member(hold, member, request))
        return false;
    hold->terms.shards |= split->shards;
    hold->has_scripts |= (flags & KEVY_CMD_SCRIPT) != 0;
    queue_expect(&connection->queue, hold->terms.leader, flags & KEVY_CMD_WRITE);
    connection->hold = hold;
    connection->hold_member_count++;
    connection->awaited_count++;
    return true;
}

/* Returns the connection if it still wants a reply. */
static struct connection *settle(const struct member *member)
{
    if (--member->connection->hold_member_count == 0)
        member->connection->hold = NULL;
    return connection_settle(member->connection);
}

static void remove_members(struct hold *hold, size_t first, size_t count)
{
    size_t start = 0;
    size_t len = 0;

    for (size_t i = 0; i < first + count; i++)
        *(i < first ? &start : &len) += member_at(hold, i)->len;
    hold->requests.len -= len;
    memmove(hold->requests.data + start, hold->requests.data + start + len,
            hold->requests.len - start);
    hold->members.len -= count * sizeof(struct member);
    memmove(member_at(hold, first), member_at(hold, first + count),
            (member_count(hold) - first) * sizeof(struct member));
    if (first == 0)
        hold->deaths = 0;
}

static void note_failed(struct hold *hold, size_t count)
{
    struct kevy_reader requests = kevy_reader_of(kevy_buffer_bytes(&hold->requests));
    struct kevy_buffer arguments = { 0 };
    struct kevy_request request;

    for (size_t i = 0; i < count; i++) {
        if (kevy_request_take(hold->router->registry, kevy_request_decode, &requests, &arguments,
                              &request) == KEVY_OK)
            transaction_note_failed(hold->router, &request);
    }
    kevy_buffer_free(&arguments);
}

static void fail_first(struct hold *hold, size_t count, const char *error)
{
    note_failed(hold, count);
    for (size_t i = 0; i < count; i++) {
        if (settle(member_at(hold, i)) != NULL)
            queue_fail(member_at(hold, i)->connection, member_at(hold, i)->slot, error);
    }
    if (count > 0)
        remove_members(hold, 0, count);
}

/* A pop for a client that has gone would lose the element. */
static void drop_orphaned_tries(struct hold *hold)
{
    for (size_t i = member_count(hold); i > 0; i--) {
        const struct member *member = member_at(hold, i - 1);

        if ((member->flags & KEVY_CMD_BLOCKING) == 0)
            continue;
        if (hold->was_sent)
            blocked_close_if_gone(member->connection);
        if (member->connection->fd < 0) {
            settle(member);
            remove_members(hold, i - 1, 1);
        }
    }
}

static void free_hold(struct hold *hold)
{
    kevy_buffer_free(&hold->requests);
    kevy_buffer_free(&hold->members);
    kevy_buffer_free(&hold->setbacks);
    free(hold);
}

static bool push(struct hold *hold)
{
    struct kevy_bytes for_leader[] = { KEVY_BYTES(".hold"),
                                       KEVY_BYTES_OF_STRUCT(hold->terms),
                                       { hold->requests.data, 0 },
                                       kevy_buffer_bytes(&hold->setbacks) };
    struct kevy_bytes for_others[] = { for_leader[0], for_leader[1], KEVY_BYTES(""),
                                       for_leader[3] };
    struct kevy_split_part parts[KEVY_MAX_SHARDS];
    size_t part_count = 0;
    unsigned flags = 0;

    hold->sent_count = hold->goes_singly ? 1 : member_count(hold);
    for (size_t i = 0; i < hold->sent_count; i++) {
        for_leader[2].len += member_at(hold, i)->len;
        flags |= member_at(hold, i)->flags;
    }
    for (uint64_t rest = hold->terms.shards; rest != 0; rest &= rest - 1) {
        unsigned shard = (unsigned)__builtin_ctzll(rest);

        parts[part_count++] =
            (struct kevy_split_part){ shard, shard == hold->terms.leader ? for_leader : for_others,
                                      KEVY_COUNT_OF(for_leader) };
    }
    return links_send_hold(hold->router, hold, parts, part_count,
                           flags & KEVY_CMD_WRITE && part_count > 1 ? hold->terms.shards : 0,
                           hold->sender);
}

/* Returns false if it has to wait. */
static bool send_or_refuse(struct hold *hold)
{
    struct kevy_error refusal;

    drop_orphaned_tries(hold);
    if (member_count(hold) == 0)
        return true;
    if (!forward_is_refused(hold->router, hold->sender, 0, hold->terms.shards, &refusal)) {
        if (!links_can_take(hold->router, hold->terms.shards))
            return false;
        hold->was_sent = true;
        if (push(hold)) {
            hold->unanswered = hold->terms.shards;
            return true;
        }
        kevy_error_format(&refusal, FORWARD_NO_MEMORY);
    }
    fail_first(hold, member_count(hold), refusal.message);
    return true;
}

/* Gathering the shards is most of a hold's cost. One that would only queue behind another for the
 * same shards stays here instead, where more requests can join it. */
static bool is_worth_delaying(const struct hold *hold)
{
    const struct hold *sent;

    if (!is_open(hold) || (hold->terms.shards & hold->router->down_shards) != 0 ||
        busy_is_on(hold->router))
        return false;
    TAILQ_FOREACH(sent, &hold->router->sent_holds, link) {
        if (sent->terms.shards == hold->terms.shards)
            return true;
    }
    return false;
}

static bool is_paused(const struct hold *hold)
{
    for (size_t i = 0; hold->router->pause != KEVY_NO_PAUSE && i < member_count(hold); i++) {
        if (pause_stops(hold->router, member_at(hold, i)->flags))
            return true;
    }
    return false;
}

void holds_send(struct router *router)
{
    for (struct hold *next = TAILQ_FIRST(&router->unsent_holds); next != NULL;) {
        struct hold *hold = next;

        next = TAILQ_NEXT(hold, link);
        router_begin_turn(router);
        if (is_worth_delaying(hold) || is_paused(hold) || !send_or_refuse(hold)) {
            watch_start(router);
            continue;
        }
        TAILQ_REMOVE(&router->unsent_holds, hold, link);
        if (hold->unanswered == 0)
            free_hold(hold);
        else
            TAILQ_INSERT_TAIL(&router->sent_holds, hold, link);
    }
}

uint64_t holds_needed_shards(const struct router *router)
{
    const struct hold *hold;
    uint64_t shards = 0;

    TAILQ_FOREACH(hold, &router->unsent_holds, link)
        shards |= hold->terms.shards;
    return shards;
}

bool holds_have_sender(const struct router *router, enum kevy_sender sender)
{
    const struct hold *hold;
    bool has_any = false;

    TAILQ_FOREACH(hold, &router->unsent_holds, link)
        has_any |= hold->sender == sender;
    TAILQ_FOREACH(hold, &router->sent_holds, link)
        has_any |= hold->sender == sender;
    return has_any;
}

static void lend_replies(struct hold *hold, const struct shm_message *all)
{
    struct kevy_reader replies = kevy_reader_of((struct kevy_bytes){ all->data + 1, all->len - 1 });

    for (size_t i = 0; i < hold->sent_count; i++) {
        const struct member *member = member_at(hold, i);
        struct kevy_bytes reply = kevy_errands_next_reply(&replies);

        if (settle(member) != NULL)
            queue_lend(&member->connection->queue, member->slot,
                       &(struct shm_message){ reply.data, reply.len, .position = all->position });
    }
    if (replies.failed)
        router_fail(hold->router, "a shard's reply to a hold is malformed");
    remove_members(hold, 0, hold->sent_count);
    hold->terms.tries = 0;
}

static void note_death(struct hold *hold)
{
    hold->goes_singly = true;
    hold->deaths += hold->sent_count == 1;
    if (hold->deaths == 2)
        fail_first(hold, 1,
                   "ERR a shard died twice while running this command, so it was skipped; it did "
                   "not run");
}

/* It is sent again only when all have answered, or a frozen shard's ring would fill with it. */
static void note_answered(struct hold *hold, unsigned shard)
{
    hold->unanswered &= ~shard_bit(shard);
    if (hold->unanswered != 0)
        return;
    TAILQ_REMOVE(&hold->router->sent_holds, hold, link);
    hold->router->has_worked = true;
    if (member_count(hold) == 0)
        free_hold(hold);
    else
        TAILQ_INSERT_TAIL(&hold->router->unsent_holds, hold, link);
}

static void note_setback(struct hold *hold, const char *bytes)
{
    struct kevy_setback setback;

    memcpy(&setback, bytes, sizeof setback);
    kevy_buffer_put(&hold->setbacks, &setback, sizeof setback);
    if (hold->setbacks.failed)
        router_fail(hold->router, "out of memory");
    if (setback.kind == KEVY_SETBACK_ROAMS)
        hold->terms.shards = router_every_shard(hold->router);
    scripts_learn(hold->router, &setback);
}

KEVY_RARE void hold_take_reply(struct hold *hold, unsigned shard, const struct shm_message *reply)
{
    if (reply->len == 1 + sizeof(struct kevy_setback) && reply->data[0] != SHM_COMMITTED)
        note_setback(hold, reply->data + 1);
    if (shard == hold->terms.leader) {
        hold->terms.tries++;
        if (reply->len > 0 && reply->data[0] == SHM_COMMITTED)
            lend_replies(hold, reply);
        else if (reply->len > 0 && reply->data[0] == SHM_KILLED)
            note_death(hold);
    }
    note_answered(hold, shard);
}

void hold_give_up(struct hold *hold, unsigned shard, const char *cause)
{
    if (shard == hold->terms.leader)
        fail_first(hold, hold->sent_count, queue_uncertain(cause).message);
    note_answered(hold, shard);
}
