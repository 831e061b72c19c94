#include "base/roster.h"

#include <stdlib.h>

#include "base/codec.h"
#include "base/hash.h"

/* A slot has the top bits of a name's hash, and below them its offset plus one. Zero is vacant. */
#define OFFSET_MASK (((uint64_t)1 << 44) - 1)

enum { SLOTS_MIN = 64, NAMES_AHEAD = 8 };

/* The name's slot, or the vacant one where it belongs. */
static uint64_t *slot_for(const struct kevy_roster *roster, struct kevy_bytes name, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        uint64_t *slot = &roster->slots[at & (roster->slot_count - 1)];

        if (*slot == 0)
            return slot;
        if ((*slot ^ hash) > OFFSET_MASK)
            continue;
        struct kevy_reader rest = kevy_reader_of(
            kevy_bytes_after(kevy_buffer_bytes(&roster->names), (*slot & OFFSET_MASK) - 1));

        if (kevy_bytes_equal(kevy_read_blob(&rest), name))
            return slot;
    }
}

/* False if the name has a slot already. */
static bool claim_slot(struct kevy_roster *roster, struct kevy_bytes name, size_t offset)
{
    uint64_t hash = kevy_xxh3(name, roster->seed);
    uint64_t *slot = slot_for(roster, name, hash);

    if (*slot != 0)
        return false;
    *slot = (hash & ~OFFSET_MASK) | (offset + 1);
    return true;
}

static void resize(struct kevy_roster *roster, size_t slot_count)
{
    struct kevy_bytes names = kevy_buffer_bytes(&roster->names);

    free(roster->slots);
    roster->slot_count = slot_count;
    roster->slots = calloc(roster->slot_count, sizeof *roster->slots);
    roster->names.failed |= roster->slots == NULL;
    for (struct kevy_reader rest = kevy_reader_of(names);
         roster->slots != NULL && kevy_reader_has_more(&rest);) {
        size_t offset = (size_t)(rest.at - names.data);

        claim_slot(roster, kevy_read_blob(&rest), offset);
        kevy_read_bytes(&rest, roster->note_bytes);
    }
}

void kevy_roster_expect(struct kevy_roster *roster, size_t more)
{
    size_t slot_count = roster->slot_count;

    while (roster->count + more > slot_count / 4 * 3)
        slot_count = kevy_max(2 * slot_count, SLOTS_MIN);
    if (slot_count > roster->slot_count)
        resize(roster, slot_count);
}

char *kevy_roster_note(const struct kevy_roster *roster, struct kevy_bytes name)
{
    if (roster->count == 0 || roster->names.failed)
        return NULL;
    uint64_t slot = *slot_for(roster, name, kevy_xxh3(name, roster->seed));

    return slot != 0 ? roster->names.data + (slot & OFFSET_MASK) - 1 + kevy_blob_size(name) : NULL;
}

bool kevy_roster_has(const struct kevy_roster *roster, struct kevy_bytes name)
{
    return kevy_roster_note(roster, name) != NULL;
}

bool kevy_roster_add(struct kevy_roster *roster, struct kevy_bytes name)
{
    kevy_roster_expect(roster, 1);
    if (roster->names.failed || !claim_slot(roster, name, roster->names.len))
        return false;
    kevy_put_blob(&roster->names, name);
    kevy_buffer_extend(&roster->names, roster->note_bytes);
    roster->count++;
    return !roster->names.failed;
}

void kevy_roster_add_all(struct kevy_roster *roster, struct kevy_bytes blobs)
{
    struct kevy_reader rest = kevy_reader_of(blobs);
    struct kevy_reader ahead = rest;

    for (size_t i = 0; i < NAMES_AHEAD; i++)
        kevy_read_blob(&ahead);
    while (kevy_reader_has_more(&rest)) {
        uint64_t hash = kevy_xxh3(kevy_read_blob(&ahead), roster->seed);

        kevy_roster_add(roster, kevy_read_blob(&rest));
        if (roster->slots != NULL)
            __builtin_prefetch(&roster->slots[hash & (roster->slot_count - 1)]);
    }
}

void kevy_roster_free(struct kevy_roster *roster)
{
    kevy_buffer_free(&roster->names);
    free(roster->slots);
}
