/* Reads TOML 1.0, apart from floats, dates and arrays of tables, which no setting needs. */
#ifndef KEVY_CONFIG_TOML_H
#define KEVY_CONFIG_TOML_H
#include "base/bytes.h"
#include "base/limits.h"
#include "base/status.h"

enum kevy_toml_type {
    KEVY_TOML_TABLE,
    KEVY_TOML_ARRAY,
    KEVY_TOML_STRING,
    KEVY_TOML_INTEGER,
    KEVY_TOML_BOOLEAN,
};

/* How a table came to be, which decides what may still add to it. */
enum kevy_toml_origin { KEVY_TOML_IMPLIED, KEVY_TOML_HEADER, KEVY_TOML_DOTTED, KEVY_TOML_INLINE };

struct kevy_toml {
    struct kevy_bytes key; /* empty in an array */
    unsigned line;
    size_t
        start; /* where a value lies in the text. For a section, only `end`: that of its header */
    size_t end;
    enum kevy_toml_type type;
    enum kevy_toml_origin origin;
    struct kevy_bytes string;
    int64_t integer;         /* a boolean is 0 or 1 */
    struct kevy_toml *first; /* of a table or an array, in the order of the text */
    struct kevy_toml *next;
};

/* Gives the root table, which borrows nothing from `text`. An error starts with `name` and the
 * line, and quotes no value, since that could be a password. */
enum kevy_status kevy_toml_parse(const char *name, struct kevy_bytes text,
                                 struct kevy_toml **root_out, struct kevy_error *error);
void kevy_toml_free(struct kevy_toml *root);

/* NULL if the table has no such key. */
struct kevy_toml *kevy_toml_find(const struct kevy_toml *table, struct kevy_bytes key);
#endif
