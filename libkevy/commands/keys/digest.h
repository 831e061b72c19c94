/* The arithmetic of PREFIX.DIGEST, which kevy-cli also does for a server without that command.
 *
 * A value is a bag of *parts*, each hashed alone. Its content is the sum of those hashes, so parts
 * may come in any order and in any number of steps. A part whose place matters includes it. */
#ifndef KEVY_COMMANDS_DIGEST_H
#define KEVY_COMMANDS_DIGEST_H
#include "base/hash.h"
#include "keyspace/stream_id.h"
#include "values/points.h"
#include "values/scored.h"

/* The parts of a string are its blocks. Only the last is shorter. */
enum { KEVY_DIGEST_BLOCK_BYTES = 16384 };

enum kevy_stream_part { KEVY_PART_ENTRY, KEVY_PART_LAST_ID, KEVY_PART_GROUP, KEVY_PART_PENDING };

/* Each run of bytes is hashed by itself, seeded with those before it, which frames it. */
static inline uint64_t kevy_digest_chain(uint64_t before, struct kevy_bytes bytes)
{
    return kevy_xxh3(bytes, before);
}

static inline uint64_t kevy_digest_number(uint64_t before, uint64_t number)
{
    return kevy_digest_chain(before, KEVY_BYTES_OF_STRUCT(number));
}

/* An element of a list, or a block of a string. */
static inline uint64_t kevy_digest_placed(uint64_t index, struct kevy_bytes bytes)
{
    return kevy_digest_chain(kevy_digest_number(0, index), bytes);
}

/* A field of a hash, or a member of a set with an empty value. */
static inline uint64_t kevy_digest_field(struct kevy_bytes name, struct kevy_bytes value)
{
    return kevy_digest_chain(kevy_digest_chain(0, name), value);
}

static inline uint64_t kevy_digest_scored(struct kevy_scored scored)
{
    return kevy_digest_number(kevy_digest_chain(0, scored.member),
                              kevy_number_of_score(scored.score));
}

/* The whole part for the last id. An entry goes on with each name and value, by chaining. */
static inline uint64_t kevy_digest_id(enum kevy_stream_part part, struct kevy_stream_id id)
{
    return kevy_digest_number(kevy_digest_number(kevy_digest_number(0, part), id.ms), id.sequence);
}

static inline uint64_t kevy_digest_group(struct kevy_bytes name, struct kevy_stream_id last_id)
{
    return kevy_digest_chain(kevy_digest_id(KEVY_PART_GROUP, last_id), name);
}

static inline uint64_t kevy_digest_pending(struct kevy_bytes group, struct kevy_stream_id id,
                                           struct kevy_bytes consumer)
{
    return kevy_digest_chain(kevy_digest_chain(kevy_digest_id(KEVY_PART_PENDING, id), group),
                             consumer);
}

/* A series has a part for each point, and for each label as for a field. */
static inline uint64_t kevy_digest_point(uint64_t index, struct kevy_point point)
{
    return kevy_digest_placed(index, KEVY_BYTES_OF_STRUCT(point));
}

/* And one more. */
static inline uint64_t kevy_digest_retention(int64_t retention_ms)
{
    return kevy_digest_number(0, (uint64_t)retention_ms);
}

/* The digest of a prefix is the sum of these. */
static inline uint64_t kevy_digest_key(struct kevy_bytes name, const char *type_name,
                                       uint64_t content)
{
    return kevy_digest_number(kevy_digest_field(name, kevy_bytes_of(type_name)), content);
}
#endif
