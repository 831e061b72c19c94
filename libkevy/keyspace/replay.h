/* Repeats an effect, through the same functions that first made it. */
#ifndef KEVY_KEYSPACE_REPLAY_H
#define KEVY_KEYSPACE_REPLAY_H
#include "keyspace/keyspace.h"

/* `scratch` is reused. KEVY_CORRUPT, with words, if the effect does not fit the key. */
enum kevy_status kevy_replay(struct kevy_db *db, const struct kevy_effect *effect,
                             struct kevy_buffer *scratch);
#endif
