/* Reads the inputs of ZUNION and its kin through errands. An input is a sorted set, a set whose
 * members all have the score 1, or missing. */
#ifndef KEVY_COMMANDS_ZSET_INPUTS_H
#define KEVY_COMMANDS_ZSET_INPUTS_H
#include "commands/command.h"
#include "values/scored.h"

struct kevy_zset_input {
    struct kevy_bytes key;
    size_t size;
    double weight;
    size_t place; /* among the arguments */
};

/* Sets their sizes, in one round trip. Refuses a key of another type. */
enum kevy_status kevy_zset_inputs_measure(struct kevy_call *call, struct kevy_zset_input *inputs,
                                          size_t count);

/* Some members of one input. Zeroed at first, and pairs with kevy_zset_page_free(). */
struct kevy_zset_page {
    struct kevy_scored *members; /* the caller may drop some, and change their scores */
    size_t count;
    uint64_t cursor; /* zero before the first page and with the last */
    struct kevy_buffer answer;
    struct kevy_buffer array;
    struct kevy_buffer question;
    struct kevy_buffer scores;
};

void kevy_zset_page_free(struct kevy_zset_page *page);

/* Replaces the page with the next, of about `limit` members. */
enum kevy_status kevy_zset_page_turn(struct kevy_call *call, struct kevy_bytes key, size_t limit,
                                     struct kevy_zset_page *page);

/* Looks the page's members up in another input. Each has a blob in `scores_out`, which is lent by
 * the page: its stored score there, or nothing if it is missing. */
enum kevy_status kevy_zset_page_probe(struct kevy_call *call, struct kevy_bytes key,
                                      struct kevy_zset_page *page, struct kevy_reader *scores_out);
#endif
