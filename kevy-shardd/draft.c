#include "kevy-shardd/draft.h"

bool draft_grow(struct kevy_buffer *out, size_t capacity)
{
    struct draft *draft = (struct draft *)out;
    char *data = shm_ring_spill_draft(draft->ring, capacity);

    if (data == NULL)
        return false;
    if (!draft_is_spilled(draft))
        kevy_bytes_copy(data, kevy_buffer_bytes(out));
    out->data = data;
    out->capacity = capacity;
    return true;
}
