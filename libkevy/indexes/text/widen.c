#include "indexes/text/widen.h"

typedef enum kevy_status record_visitor(const struct kevy_widening *widening,
                                        struct kevy_bytes record);

static enum kevy_status visit_starting(const struct kevy_widening *widening,
                                       struct kevy_bytes start, record_visitor *visit)
{
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;
    enum kevy_status status;

    KEVY_TRY(kevy_dictionary_seek(widening->index, start, KEVY_BYTES(""), &cursor));
    while ((status = kevy_tree_next(&cursor, &record)) == KEVY_OK &&
           kevy_bytes_start_with(record, start))
        KEVY_TRY(visit(widening, record));
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

enum kevy_status kevy_widen_prefix(const struct kevy_widening *widening, struct kevy_bytes prefix)
{
    return visit_starting(widening, prefix, kevy_widening_visit);
}

/* No other token starts with a pair. */
static enum kevy_status visit_mirrored(const struct kevy_widening *widening,
                                       struct kevy_bytes mirror)
{
    char pair[KEVY_MIRROR_BYTES_MAX];

    kevy_write_swapped(pair, kevy_bytes_after(mirror, 1));
    return kevy_widen_prefix(widening, (struct kevy_bytes){ pair, mirror.len - 1 });
}

enum kevy_status kevy_widen_backward(const struct kevy_widening *widening,
                                     struct kevy_bytes character)
{
    char start[KEVY_MIRROR_BYTES_MAX] = { KEVY_MIRROR_MARK };

    memcpy(start + 1, character.data, character.len);
    return visit_starting(widening, (struct kevy_bytes){ start, 1 + character.len },
                          visit_mirrored);
}
