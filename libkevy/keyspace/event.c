#include "keyspace/event.h"

#include "base/limits.h"

void kevy_event_list_add(struct kevy_event_list *list, const struct kevy_event *event)
{
    size_t size = kevy_varint_size(event->channels) + kevy_varint_size(event->db) +
                  kevy_blob_size(event->name) + kevy_blob_size(event->key);
    char *to = size <= KEVY_MAX_EVENT_BYTES - list->bytes.len
                   ? kevy_buffer_extend(&list->bytes, size)
                   : NULL;

    if (to == NULL) {
        list->bytes.failed = false;
        list->dropped_count++;
        return;
    }
    to = kevy_write_varint(to, event->channels);
    to = kevy_write_varint(to, event->db);
    to = kevy_write_blob(to, event->name);
    kevy_write_blob(to, event->key);
}

bool kevy_event_next(struct kevy_reader *list, struct kevy_event *event_out)
{
    if (!kevy_reader_has_more(list))
        return false;
    event_out->channels = (unsigned)kevy_read_varint(list);
    event_out->db = (unsigned)kevy_read_varint(list);
    event_out->name = kevy_read_blob(list);
    event_out->key = kevy_read_blob(list);
    return !list->failed;
}
