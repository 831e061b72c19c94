/* The pieces of a map, as they are stored. A bucket is a header, slots sorted by tag, a gap, and
 * records up to the end. Vacant slots are strewn among the others, with tags that keep the order,
 * so a slot lies close to where its tag says and an insertion moves only a few. */
#ifndef KEVY_VALUES_BUCKET_H
#define KEVY_VALUES_BUCKET_H
#include "values/pieces.h"

struct kevy_bucket_slot {
    uint16_t tag;
    uint16_t offset; /* zero if vacant */
};

struct kevy_bucket {
    uint16_t records_start;
    uint16_t live_bytes; /* of the records in use; a removed one stays until a rebuild */
    struct kevy_bucket_slot slots[];
};

enum { KEVY_BUCKET_SLOTS_MAX = KEVY_PIECE_BYTES / sizeof(struct kevy_bucket_slot) };

/* A field too long for a bucket has a piece of its own, which holds it as a plain record and is
 * labelled with its hash and this bit. */
enum { KEVY_LONG_FIELD_BIT = 1 };

/* The counts are here so that a lookup can go straight to its slot. */
struct kevy_bucket_label {
    unsigned count; /* of fields */
    unsigned slot_count;
    unsigned depth;  /* the bits that the fields' hashes share */
    uint32_t prefix; /* those bits */
};

static inline bool kevy_piece_is_bucket(const struct kevy_piece *piece)
{
    return (piece->label & KEVY_LONG_FIELD_BIT) == 0;
}

static inline struct kevy_bucket_label kevy_bucket_label_of(const struct kevy_piece *piece)
{
    uint64_t label = piece->label;

    return (struct kevy_bucket_label){ label >> 1 & 0xfff, label >> 13 & 0x1fff, label >> 26 & 0x3f,
                                       (uint32_t)(label >> 32) };
}

static inline struct kevy_bucket *kevy_bucket_of(const struct kevy_piece *piece)
{
    return (struct kevy_bucket *)(void *)piece->data;
}

static inline unsigned kevy_bucket_tag(uint64_t hash, unsigned depth)
{
    return (unsigned)(hash << depth >> 48);
}

/* A plain record is a varint of 1 + 2 * the name's length + whether it has a value, the name, and
 * the value as a blob unless it is empty. That of a long field is a zero, `piece` and `hash`. */
struct kevy_record {
    struct kevy_bytes name; /* of a plain record */
    struct kevy_bytes value;
    uint32_t piece; /* of a long field; zero, always a bucket's number, for a plain record */
    uint64_t hash;  /* of a long field */
};

size_t kevy_record_size(const struct kevy_record *record);
void kevy_record_write(char *to, const struct kevy_record *record);

static inline struct kevy_record kevy_record_at(const struct kevy_piece *piece, size_t offset)
{
    struct kevy_reader reader = { .at = piece->data + offset, .end = piece->data + piece->size };
    struct kevy_record record = { 0 };
    uint64_t lead = kevy_read_varint(&reader);

    if (lead == 0) {
        memcpy(&record.piece, reader.at, sizeof record.piece);
        memcpy(&record.hash, reader.at + sizeof record.piece, sizeof record.hash);
        return record;
    }
    record.name = kevy_read_bytes(&reader, (lead - 1) / 2);
    record.value = lead % 2 == 0 ? kevy_read_blob(&reader) : kevy_read_bytes(&reader, 0);
    return record;
}

/* Most fields lie within so many slots around their `home`, of which so many come before it. */
enum { KEVY_NEAR_SLOTS = 16, KEVY_NEAR_SLOTS_BEFORE = 5 };

/* Searches only those, by halving, which needs no branch that could be mispredicted. */
static inline size_t kevy_bucket_seek_near(const struct kevy_bucket_slot *slots, size_t slot_count,
                                           size_t home, unsigned tag)
{
    size_t slot =
        kevy_min(home - kevy_min(home, KEVY_NEAR_SLOTS_BEFORE), slot_count - KEVY_NEAR_SLOTS);

    slot += (size_t)8 * (slots[slot + 7].tag < tag);
    slot += (size_t)4 * (slots[slot + 3].tag < tag);
    slot += (size_t)2 * (slots[slot + 1].tag < tag);
    return slot + (slots[slot].tag < tag);
}

/* The first slot with this tag or a higher one, vacant or not. */
static inline size_t kevy_bucket_seek(const struct kevy_piece *piece, unsigned tag)
{
    const struct kevy_bucket_slot *slots = kevy_bucket_of(piece)->slots;
    size_t slot_count = kevy_bucket_label_of(piece).slot_count;
    size_t slot = tag * slot_count >> 16;

    if (!KEVY_PREFERS_CALLS && slot_count >= KEVY_NEAR_SLOTS)
        slot = kevy_bucket_seek_near(slots, slot_count, slot, tag);
    while (slot > 0 && slots[slot - 1].tag >= tag)
        slot--;
    while (slot < slot_count && slots[slot].tag < tag)
        slot++;
    return slot;
}

/* The least that a bucket takes for so many fields. */
size_t kevy_bucket_needed_bytes(size_t count, size_t record_bytes);

bool kevy_bucket_has_room(const struct kevy_piece *piece, size_t record_bytes);

/* Whether a rebuild would make it much smaller. */
bool kevy_bucket_is_slack(const struct kevy_piece *piece);

/* The piece must be ready for editing. `slot` is where the tag may go without breaking the order,
 * and there must be room. */
void kevy_bucket_insert(struct kevy_piece *piece, size_t slot, unsigned tag,
                        const struct kevy_record *record);
void kevy_bucket_remove(struct kevy_piece *piece, size_t slot, size_t record_bytes);

/* A field on its way from one bucket to another. */
struct kevy_moving_field {
    const struct kevy_piece *piece;
    uint16_t offset;
    uint16_t tag;
    uint16_t record_bytes;
};

/* Lists the bucket's fields in order, and returns how many there are. */
size_t kevy_bucket_list(const struct kevy_piece *piece, struct kevy_moving_field *fields_out);

/* Makes a bucket of `label.count` fields in the order of their tags, with room for one more record
 * of `extra_bytes`. The label's `slot_count` is worked out here, and the fields are used up. */
enum kevy_status kevy_bucket_build(struct kevy_piece_pool *pool, struct kevy_bucket_label label,
                                   struct kevy_moving_field *fields, size_t extra_bytes,
                                   struct kevy_piece *piece_out);

/* The same from the fields of one bucket. */
enum kevy_status kevy_bucket_rebuild(struct kevy_piece_pool *pool, const struct kevy_piece *piece,
                                     size_t extra_bytes, struct kevy_piece *piece_out);
#endif
