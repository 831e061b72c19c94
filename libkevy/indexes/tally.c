#include "indexes/tally.h"

#include <stdlib.h>

#include "base/hash.h"

enum { SMALLEST_CAPACITY = 32 };

static struct kevy_counted *slot_for(const struct kevy_label_tally *tally, struct kevy_bytes label)
{
    size_t at = kevy_xxh3(label, tally->seed) & (tally->capacity - 1);

    while (tally->slots[at].count != 0 && !kevy_bytes_equal(tally->slots[at].label, label))
        at = (at + 1) & (tally->capacity - 1);
    return &tally->slots[at];
}

static bool grow(struct kevy_label_tally *tally)
{
    struct kevy_label_tally grown = *tally;

    grown.capacity = kevy_max(2 * tally->capacity, SMALLEST_CAPACITY);
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (grown.slots == NULL)
        return false;
    for (size_t i = 0; i < tally->capacity; i++) {
        if (tally->slots[i].count != 0)
            *slot_for(&grown, tally->slots[i].label) = tally->slots[i];
    }
    free(tally->slots);
    tally->slots = grown.slots;
    tally->capacity = grown.capacity;
    return true;
}

bool kevy_label_tally_add(struct kevy_label_tally *tally, struct kevy_bytes label, uint64_t count)
{
    if (2 * tally->label_count >= tally->capacity && !grow(tally))
        return false;
    struct kevy_counted *slot = slot_for(tally, label);

    if (slot->count == 0 && !kevy_arena_copy(&tally->labels, label, &slot->label))
        return false;
    tally->label_count += slot->count == 0;
    slot->count += count;
    return true;
}

static int by_rank(const void *left_slot, const void *right_slot)
{
    const struct kevy_counted *left = left_slot;
    const struct kevy_counted *right = right_slot;

    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return kevy_bytes_compare(left->label, right->label);
}

void kevy_label_tally_rank(struct kevy_label_tally *tally)
{
    size_t count = 0;

    for (size_t i = 0; i < tally->capacity; i++) {
        if (tally->slots[i].count != 0)
            tally->slots[count++] = tally->slots[i];
    }
    if (count > 0)
        qsort(tally->slots, count, sizeof *tally->slots, by_rank);
}

void kevy_label_tally_free(struct kevy_label_tally *tally)
{
    free(tally->slots);
    kevy_arena_free(&tally->labels);
}
