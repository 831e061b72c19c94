/* Counts how often each label occurs. */
#ifndef KEVY_INDEXES_TALLY_H
#define KEVY_INDEXES_TALLY_H
#include "base/arena.h"

struct kevy_counted {
    struct kevy_bytes label;
    uint64_t count; /* zero in a slot that is free */
};

/* Zeroed at first, but for a secret seed. */
struct kevy_label_tally {
    uint64_t seed;
    struct kevy_counted *slots;
    size_t capacity;
    size_t label_count;
    struct kevy_arena labels;
};

/* `count` is not zero. False without memory. */
bool kevy_label_tally_add(struct kevy_label_tally *tally, struct kevy_bytes label, uint64_t count);

/* Puts the labels in the first slots, by descending count and then by bytes. Nothing may be added
 * afterwards. */
void kevy_label_tally_rank(struct kevy_label_tally *tally);

void kevy_label_tally_free(struct kevy_label_tally *tally);
#endif
