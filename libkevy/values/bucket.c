#include "values/bucket.h"

size_t kevy_record_size(const struct kevy_record *record)
{
    if (record->piece != 0)
        return kevy_varint_size((uint64_t)record->piece * 2 + 1) + kevy_varint_size(record->hash);
    return kevy_varint_size(record->name.len * 2) + record->name.len +
           kevy_blob_size(record->value);
}

void kevy_record_write(char *to, const struct kevy_record *record)
{
    if (record->piece != 0) {
        kevy_write_varint(kevy_write_varint(to, (uint64_t)record->piece * 2 + 1), record->hash);
        return;
    }
    to = kevy_write_varint(to, record->name.len * 2);
    kevy_write_blob(kevy_bytes_copy(to, record->name), record->value);
}

void kevy_bucket_start(struct kevy_bucket *bucket, size_t size)
{
    *bucket = (struct kevy_bucket){ .records_start = (uint16_t)size };
}

static size_t slots_end(const struct kevy_bucket *bucket)
{
    return sizeof *bucket + bucket->count * sizeof *bucket->slots;
}

size_t kevy_bucket_needed_bytes(const struct kevy_bucket *bucket)
{
    return slots_end(bucket) + bucket->live_bytes;
}

bool kevy_bucket_has_gap_for(const struct kevy_bucket *bucket, size_t record_bytes)
{
    return slots_end(bucket) + sizeof *bucket->slots + record_bytes <= bucket->records_start;
}

/* Tags are spread evenly, so a guess in proportion lands a few slots from the answer. */
size_t kevy_bucket_seek(const struct kevy_bucket *bucket, unsigned tag)
{
    size_t slot = (size_t)tag * bucket->count >> 16;

    while (slot > 0 && bucket->slots[slot - 1].tag >= tag)
        slot--;
    while (slot < bucket->count && bucket->slots[slot].tag < tag)
        slot++;
    return slot;
}

void kevy_bucket_insert(struct kevy_bucket *bucket, unsigned tag, const struct kevy_record *record)
{
    size_t size = kevy_record_size(record);
    bool is_last = bucket->count == 0 || bucket->slots[bucket->count - 1].tag <= tag;
    size_t slot = is_last ? bucket->count : kevy_bucket_seek(bucket, tag);

    bucket->records_start -= size;
    bucket->live_bytes += size;
    kevy_record_write((char *)bucket + bucket->records_start, record);
    memmove(bucket->slots + slot + 1, bucket->slots + slot,
            (bucket->count++ - slot) * sizeof *bucket->slots);
    bucket->slots[slot] = (struct kevy_bucket_slot){ (uint16_t)tag, bucket->records_start };
}

void kevy_bucket_remove(struct kevy_bucket *bucket, size_t slot, size_t record_bytes)
{
    bucket->live_bytes -= record_bytes;
    memmove(bucket->slots + slot, bucket->slots + slot + 1,
            (--bucket->count - slot) * sizeof *bucket->slots);
}
