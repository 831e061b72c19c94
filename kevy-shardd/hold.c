#include "kevy-shardd/hold.h"

#include "base/step.h"
#include "commands/arguments.h"
#include "kevy-shardd/commit.h"
#include "kevy-shardd/draft.h"
#include "kevy-shardd/party.h"
#include "server/hold.h"

/* Waiting for a shard to come is given up soon, since that costs nothing and it may be frozen. Once
 * the work has begun, it must have been silent for more than two of kevyd's looks at its CPU time.
 */
enum { FIRST_PATIENCE_MS = 50, LONGEST_PATIENCE_MS = 2500 };

static enum kevy_status post(struct kevy_peers *peers, unsigned follower,
                             struct kevy_bytes requests)
{
    struct party *party = (struct party *)peers;
    struct shm_letter letter = { ++party->letters[follower], requests.len, peers->is_ending };

    party->dismissed |= (uint64_t)letter.is_last << follower;
    party_send(party, follower, letter, requests.data);
    return KEVY_OK;
}

static enum kevy_status collect(struct kevy_peers *peers, unsigned follower,
                                struct kevy_buffer *out)
{
    struct party *party = (struct party *)peers;
    struct shm_letter letter = { .number = party->letters[follower] };

    return party_receive(party, follower, &letter, out) ? KEVY_OK : KEVY_ABORTED;
}

static void push_verdict(const struct party *party, struct shm_ring *replies,
                         enum shm_verdict verdict)
{
    struct kevy_bytes setback = kevy_scripts_take_setback(party->shard->scripts);

    *shm_ring_draft(replies) = (char)verdict;
    kevy_bytes_copy(shm_ring_draft(replies) + 1, setback);
    shm_ring_push_draft(replies, 1 + setback.len, 0, party->hold.position);
}

static void prepare(struct party *party)
{
    commit_prepare(party->shard);
    shm_hold_prepare(&party->hold);
}

static enum shm_verdict lead(struct party *party, struct kevy_bytes requests,
                             struct shm_ring *replies)
{
    struct shard *shard = party->shard;
    struct draft reply;

    draft_begin(&reply, replies);
    kevy_put_varint(&reply.out, SHM_COMMITTED);
    enum kevy_status status = kevy_engine_lead(shard->engine, &party->peers, requests, &reply.out);

    if (status == KEVY_ABORTED)
        return shm_hold_abort(&party->hold);
    shard_check(shard, status);
    for (uint64_t rest = party->hold.followers & ~party->dismissed; rest != 0; rest &= rest - 1)
        post(&party->peers, (unsigned)__builtin_ctzll(rest), KEVY_BYTES(""));
    draft_push(&reply, party->hold.position);
    prepare(party);
    if (!party_await_seats(party, SHM_PREPARED))
        return shm_hold_abort(&party->hold);
    return shm_hold_commit(&party->hold);
}

/* Runs the errands of one letter. Their answers are in the shard's buffer. */
static bool run_errands(struct party *party, struct shm_letter *letter)
{
    struct shard *shard = party->shard;

    shard->errands.len = 0;
    shard->answers.len = 0;
    if (!party_receive(party, party->hold.leader, letter, &shard->errands))
        return false;
    enum kevy_status status =
        kevy_engine_follow(shard->engine, kevy_buffer_bytes(&shard->errands), &shard->answers);

    if (status == KEVY_ABORTED)
        return false;
    shard_check(shard, status);
    kevy_step("hold.errands");
    return true;
}

static enum shm_verdict follow(struct party *party, struct shm_ring *replies)
{
    struct shm_letter letter = { 0 };

    while (!letter.is_last) {
        letter.number++;
        if (!run_errands(party, &letter))
            return shm_hold_abort(&party->hold);
        struct kevy_bytes answers = kevy_buffer_bytes(&party->shard->answers);

        letter.len = answers.len;
        party_send(party, party->hold.leader, letter, answers.data);
    }
    push_verdict(party, replies, SHM_COMMITTED);
    prepare(party);
    party_await_verdict(party);
    enum shm_verdict verdict = shm_hold_verdict(&party->hold);

    return verdict != SHM_OPEN ? verdict : shm_hold_abort(&party->hold);
}

static bool is_leader(const struct party *party)
{
    return party->hold.self == party->hold.leader;
}

static bool gather(struct party *party, const struct kevy_request *request)
{
    if (!shm_hold_enter(&party->hold, request->shards != 0))
        return false;
    return is_leader(party) ? party_await_seats(party, SHM_SEATED) : party_await_leader(party);
}

static enum shm_verdict work(struct party *party, const struct kevy_request *request,
                             struct shm_ring *replies)
{
    struct shard *shard = party->shard;

    party->patience_ms = LONGEST_PATIENCE_MS;
    shard->shared->running = request->position;
    kevy_scripts_begin_hold(shard->scripts, request->argv[3]);
    kevy_engine_begin_hold(shard->engine, request);
    enum shm_verdict verdict =
        is_leader(party) ? lead(party, request->argv[2], replies) : follow(party, replies);

    shm_hold_leave(&party->hold, verdict);
    shard->shared->running = 0;
    shard_check(shard, kevy_engine_end_hold(shard->engine, verdict == SHM_COMMITTED));
    shm_mail_tidy(&shard->mail, &party->hold);
    kevy_buffer_reuse(&shard->errands);
    kevy_buffer_reuse(&shard->answers);
    return verdict;
}

static struct party party_of(struct shard *shard, const struct kevy_request *request)
{
    struct kevy_hold_terms terms;

    if (kevy_struct_of(request->argv[1], &terms, sizeof terms) != KEVY_OK ||
        terms.leader >= shard->hub.layout.shard_count ||
        terms.shards >> (shard->hub.layout.shard_count - 1) > 1)
        shard_fail(shard, KEVY_CORRUPT, "a hold in a ring is malformed. Restart kevyd");
    return (struct party){
        .peers = { .shards = terms.shards, .post = post, .collect = collect },
        .shard = shard,
        .hold = { &shard->hub, request->position, terms.shards & ~((uint64_t)1 << terms.leader),
                  terms.leader, shard->index },
        .patience_ms = (int64_t)kevy_min((uint64_t)FIRST_PATIENCE_MS << kevy_min(terms.tries, 16),
                                         LONGEST_PATIENCE_MS),
    };
}

KEVY_RARE void hold_run(struct shard *shard, const struct kevy_request *request,
                        struct shm_ring *replies)
{
    struct party party = party_of(shard, request);
    uint64_t reply_cursor = replies->cursor;

    shard->position = request->position;
    shard->clock_ms = request->time_ms;
    enum shm_verdict verdict =
        gather(&party, request) ? work(&party, request, replies) : shm_hold_abort(&party.hold);

    shard->shared->running = 0;
    if (verdict == SHM_COMMITTED)
        return;
    shard->meter.findings.len = 0;
    shard->meter.scripted_error.len = 0;
    replies->cursor = reply_cursor;
    push_verdict(&party, replies, verdict);
}
