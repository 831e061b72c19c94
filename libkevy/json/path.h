/* A path leads to at most one value of a document: "$.a['b c'][0]", or in the *legacy* form, which
 * has no "$", ".a.b" or "a.b". Effects hold paths as text, so what one means may never change. */
#ifndef KEVY_JSON_PATH_H
#define KEVY_JSON_PATH_H
#include "base/bytes.h"
#include "base/limits.h"
#include "base/status.h"

struct kevy_json_step {
    struct kevy_bytes name; /* at NULL for an element */
    int64_t index;          /* from the end, if it is negative */
};

/* It borrows its text, and must not move. */
struct kevy_json_path {
    struct kevy_bytes text;
    bool is_legacy;
    size_t step_count;
    struct kevy_json_step steps[KEVY_MAX_DOCUMENT_DEPTH];
    char unescaped_names[KEVY_MAX_PATH_BYTES];
};

/* A legacy path may start with a name such as "$ref". */
static inline bool kevy_json_starts_at_root(struct kevy_bytes text)
{
    return text.len > 0 && text.data[0] == '$' &&
           (text.len == 1 || text.data[1] == '.' || text.data[1] == '[');
}

/* KEVY_INVALID comes with the whole error as its words, which name any form that could match
 * several values. */
enum kevy_status kevy_json_path_parse(struct kevy_bytes text, struct kevy_json_path *path_out,
                                      struct kevy_error *error);

/* The same for the name of a row's field. A hash's may be anything, so one that is no legacy path
 * names a member at the top. */
enum kevy_status kevy_json_path_of_field(struct kevy_bytes name, struct kevy_json_path *path_out,
                                         struct kevy_error *error);

/* False only if no change at one of them can alter what the other leads to. */
bool kevy_json_paths_may_meet(const struct kevy_json_path *one, const struct kevy_json_path *other);
#endif
