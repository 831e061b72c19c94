#include "storage/frame.h"

#include "base/hash.h"

static uint32_t mark_for(uint64_t offset, uint64_t seed)
{
    uint64_t state = offset ^ seed;

    return (uint32_t)kevy_random(&state);
}

static uint64_t checksum_of(const char *start, uint64_t payload_bytes, uint64_t seed)
{
    struct kevy_bytes frame = { start, sizeof(struct kevy_frame_header) + payload_bytes };

    return kevy_xxh3(kevy_bytes_after(frame, sizeof(uint64_t)), seed);
}

void kevy_frame_seal(char *start, struct kevy_frame_header header, uint64_t offset, uint64_t seed)
{
    header.mark = mark_for(offset, seed);
    memcpy(start, &header, sizeof header);
    header.checksum = checksum_of(start, header.payload_bytes, seed ^ offset);
    memcpy(start, &header.checksum, sizeof header.checksum);
}

bool kevy_frame_read(struct kevy_bytes bytes, uint64_t offset, uint64_t seed,
                     struct kevy_frame *frame_out)
{
    struct kevy_frame_header header;

    if (bytes.len < sizeof header)
        return false;
    memcpy(&header, bytes.data, sizeof header);
    if (header.mark != mark_for(offset, seed) || header.payload_bytes > bytes.len - sizeof header)
        return false;
    if (header.checksum != checksum_of(bytes.data, header.payload_bytes, seed ^ offset))
        return false;
    *frame_out = (struct kevy_frame){
        .header = header,
        .payload = { bytes.data + sizeof header, header.payload_bytes },
        .offset = offset,
    };
    return true;
}
