/* Distinct byte strings in the order in which they were added, for a job that needs them only while
 * it runs. Zeroed at first, but for a seed that clients cannot guess. */
#ifndef KEVY_BASE_ROSTER_H
#define KEVY_BASE_ROSTER_H
#include "base/buffer.h"

struct kevy_roster {
    uint64_t seed;
    size_t note_bytes; /* may be set at first too: room for the caller after each name */
    size_t count;
    struct kevy_buffer names; /* a blob for each; `failed` stands for the whole roster */
    uint64_t *slots;
    size_t slot_count;
};

bool kevy_roster_has(const struct kevy_roster *roster, struct kevy_bytes name);

/* Copies the name. False if it is there already, or there is no memory. */
bool kevy_roster_add(struct kevy_roster *roster, struct kevy_bytes name);

/* The same for each of a list of blobs, but quicker. */
void kevy_roster_add_all(struct kevy_roster *roster, struct kevy_bytes blobs);

/* Makes room for so many more in one step. */
void kevy_roster_expect(struct kevy_roster *roster, size_t more);

/* The room after a name, until the next is added. NULL if the name is missing. */
char *kevy_roster_note(const struct kevy_roster *roster, struct kevy_bytes name);

void kevy_roster_free(struct kevy_roster *roster);
#endif
