/* Saves round trips in a hold that has many requests of one command. The first of them asks the
 * other shards what the later ones will want to know, and those find their answers waiting.
 *
 * It serves commands that change no keys but their first two arguments. A question is left for its
 * own time if a request in between names its key, so the order of the requests shows in no answer.
 */
#ifndef KEVY_COMMANDS_FORESIGHT_H
#define KEVY_COMMANDS_FORESIGHT_H
#include "commands/errand.h"
#include "commands/request.h"
#include "keyspace/prefetch.h"

enum { KEVY_QUESTIONS_PER_REQUEST = 3, KEVY_NAMED_KEY_BITS = 4096 };

/* Zeroed at first. The leader has it for as long as it starts the hold's requests. */
struct kevy_foresight {
    const struct kevy_request *request; /* that is being started */
    size_t covered_count;               /* of requests, from that one on */
    const struct kevy_request *asker;   /* whose questions are being put */
    uint64_t named_keys[KEVY_NAMED_KEY_BITS / 64];
    struct kevy_question {
        const struct kevy_request *asker;
        struct kevy_bytes name;
        struct kevy_bytes key;
        size_t ticket; /* none once it has been taken */
    } questions[KEVY_QUESTIONS_PER_REQUEST * KEVY_PREFETCH_MAX];
    size_t first_question; /* of that request, or a later one */
    size_t question_count;
};

/* `request` is one that kevy_errands_each() has passed on. */
void kevy_foresight_begin_request(struct kevy_foresight *foresight,
                                  const struct kevy_request *request);

/* Calls kevy_foresee() for some reads that the handler will make before its first write. It must
 * not reply, whatever the arguments are. */
typedef enum kevy_status kevy_foreseer(struct kevy_call *call);

/* For a handler, before its first errand. Outside such a hold it does nothing. */
enum kevy_status kevy_look_ahead(struct kevy_call *call, kevy_foreseer *foreseer);

enum kevy_shelf_life {
    KEVY_UNTIL_NAMED,
    KEVY_THROUGHOUT, /* no request of this command changes what the handler takes from the answer */
};

/* The errand has one key, and a name that lasts. The handler's first errand with that name and key
 * gets the answer, so it must be the same. */
enum kevy_status kevy_foresee(struct kevy_call *call, struct kevy_errand errand,
                              enum kevy_shelf_life life);

/* NULL unless the errand has been sent ahead for this call. */
struct kevy_question *kevy_foreseen(const struct kevy_call *call, const struct kevy_errand *errand);
#endif
