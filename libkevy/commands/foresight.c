#include "commands/foresight.h"

#include "base/hash.h"
#include "commands/tickets.h"
#include "keyspace/db.h"

void kevy_foresight_begin_request(struct kevy_foresight *foresight,
                                  const struct kevy_request *request)
{
    foresight->request = request;
    foresight->covered_count -= foresight->covered_count > 0;
    if (foresight->covered_count == 0)
        foresight->first_question = foresight->question_count = 0;
    while (foresight->first_question < foresight->question_count &&
           foresight->questions[foresight->first_question].asker < request)
        foresight->first_question++;
}

/* A command in a script or a transaction has other neighbours than its request has. */
static struct kevy_foresight *foresight_for(const struct kevy_call *call)
{
    struct kevy_foresight *foresight = call->errands->foresight;

    return foresight != NULL && foresight->request->argv == call->argv ? foresight : NULL;
}

/* Keys that share a bit only cost a round trip. */
static size_t bit_of(struct kevy_bytes key)
{
    return kevy_xxh3(key, 0) % KEVY_NAMED_KEY_BITS;
}

static void note_named(struct kevy_foresight *foresight, struct kevy_bytes key)
{
    size_t bit = bit_of(key);

    foresight->named_keys[bit / 64] |= (uint64_t)1 << bit % 64;
}

static bool may_be_named(const struct kevy_foresight *foresight, struct kevy_bytes key)
{
    size_t bit = bit_of(key);

    return foresight->named_keys[bit / 64] >> bit % 64 & 1;
}

/* A request whose keys are on one shard runs there, and asks nobody. */
static enum kevy_status cover(const struct kevy_call *call, const struct kevy_request *request,
                              kevy_foreseer *foreseer)
{
    struct kevy_foresight *foresight = call->errands->foresight;
    struct kevy_call later = *call;

    later.argv = request->argv;
    later.argc = request->argc;
    later.db = kevy_db_sibling(call->db, request->db);
    foresight->asker = request;
    if (kevy_shard_of_key(later.argv[1], call->shard_count) !=
        kevy_shard_of_key(later.argv[2], call->shard_count))
        KEVY_TRY(foreseer(&later));
    note_named(foresight, later.argv[1]);
    note_named(foresight, later.argv[2]);
    foresight->covered_count++;
    return KEVY_OK;
}

enum kevy_status kevy_look_ahead(struct kevy_call *call, kevy_foreseer *foreseer)
{
    struct kevy_foresight *foresight = foresight_for(call);

    if (foresight == NULL || foresight->covered_count > 0)
        return KEVY_OK;
    const struct kevy_request *first = foresight->request;

    if (first[1].command != first->command)
        return KEVY_OK;
    memset(foresight->named_keys, 0, sizeof foresight->named_keys);
    for (const struct kevy_request *next = first; next->command == first->command; next++)
        KEVY_TRY(cover(call, next, foreseer));
    return KEVY_OK;
}

enum kevy_status kevy_foresee(struct kevy_call *call, struct kevy_errand errand,
                              enum kevy_shelf_life life)
{
    struct kevy_foresight *foresight = call->errands->foresight;
    struct kevy_question question = { foresight->asker, errand.argv[0], errand.argv[1], NO_TICKET };

    if (kevy_is_here(call, question.key) ||
        foresight->question_count == KEVY_COUNT_OF(foresight->questions) ||
        (life == KEVY_UNTIL_NAMED && may_be_named(foresight, question.key)))
        return KEVY_OK;
    KEVY_TRY(kevy_ask_later(call, errand, &question.ticket));
    foresight->questions[foresight->question_count++] = question;
    return KEVY_OK;
}

struct kevy_question *kevy_foreseen(const struct kevy_call *call, const struct kevy_errand *errand)
{
    struct kevy_foresight *foresight = foresight_for(call);

    if (foresight == NULL)
        return NULL;
    for (size_t i = foresight->first_question; i < foresight->question_count; i++) {
        struct kevy_question *question = &foresight->questions[i];

        if (question->asker != foresight->request)
            break;
        if (question->ticket != NO_TICKET && kevy_bytes_equal(question->name, errand->argv[0]) &&
            kevy_bytes_equal(question->key, errand->argv[1]))
            return question;
    }
    return NULL;
}
