/* One piece of a large hash: a header, slots sorted by tag, a gap, and records up to the end. */
#ifndef KEVY_VALUES_BUCKET_H
#define KEVY_VALUES_BUCKET_H
#include "base/codec.h"

struct kevy_bucket_slot {
    uint16_t tag;
    uint16_t offset;
};

struct kevy_bucket {
    uint16_t count;
    uint16_t records_start;
    uint16_t live_bytes; /* of the records in use; a removed one stays until a rebuild */
    struct kevy_bucket_slot slots[];
};

/* A field too long for a bucket has a piece of its own, which holds it as a plain record. */
struct kevy_record {
    struct kevy_bytes name; /* of a plain record */
    struct kevy_bytes value;
    uint32_t piece; /* of a long field; zero, always a bucket's number, for a plain record */
    uint64_t hash;  /* of a long field */
};

size_t kevy_record_size(const struct kevy_record *record);
void kevy_record_write(char *to, const struct kevy_record *record);

static inline struct kevy_record kevy_record_read(const char *start, const char *end)
{
    struct kevy_reader reader = { .at = start, .end = end };
    struct kevy_record record = { 0 };
    uint64_t lead = kevy_read_varint(&reader);

    if (lead % 2 == 0) {
        record.name = kevy_read_bytes(&reader, lead / 2);
        record.value = kevy_read_blob(&reader);
    } else {
        record.piece = (uint32_t)(lead / 2);
        record.hash = kevy_read_varint(&reader);
    }
    return record;
}

void kevy_bucket_start(struct kevy_bucket *bucket, size_t size);

/* The bytes that the bucket would need if it were rebuilt. */
size_t kevy_bucket_needed_bytes(const struct kevy_bucket *bucket);

bool kevy_bucket_has_gap_for(const struct kevy_bucket *bucket, size_t record_bytes);

/* The first slot with this tag or a higher one. */
size_t kevy_bucket_seek(const struct kevy_bucket *bucket, unsigned tag);

/* There must be a gap for it. */
void kevy_bucket_insert(struct kevy_bucket *bucket, unsigned tag, const struct kevy_record *record);
void kevy_bucket_remove(struct kevy_bucket *bucket, size_t slot, size_t record_bytes);
#endif
