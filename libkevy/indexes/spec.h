/* What is declared of an index, by IDX.CREATE or by a table. Its bytes are borrowed. */
#ifndef KEVY_INDEXES_SPEC_H
#define KEVY_INDEXES_SPEC_H
#include "base/limits.h"
#include "indexes/scalar.h"
#include "indexes/words.h"

enum kevy_kind { KEVY_RANGE, KEVY_UNIQUE, KEVY_AGG, KEVY_TEXT, KEVY_ANN, KEVY_KEY, KEVY_KINDS };
enum kevy_distance { KEVY_COSINE, KEVY_L2, KEVY_IP };

struct kevy_column {
    struct kevy_bytes name;
    enum kevy_scalar_type type;
    bool is_descending;
    double weight; /* of a text field */
};

/* In the units of an i64 column. Zeroed if there is none. */
struct kevy_window {
    int64_t span;
    int64_t bucket;
};

/* Room for the columns of any index. */
enum { KEVY_INDEX_COLUMNS_MAX = 2 * KEVY_MAX_COLUMNS };

struct kevy_index_spec {
    struct kevy_bytes name;
    struct kevy_bytes prefix;
    enum kevy_kind kind;

    /* First those that it indexes: a field, the parts of a path, the fields of a text, or an
     * aggregate's group and then its field. Then those whose values it stores. */
    struct kevy_column *columns;
    size_t key_count;
    size_t stored_count;

    int64_t maxmem_bytes; /* zero for none */
    bool is_enforced;     /* see constraints.h */
    bool is_global;
    struct kevy_word_list splits;
    bool has_positions;
    int64_t dimensions;
    enum kevy_distance distance;
    int64_t m;
    int64_t ef;

    struct kevy_bytes table; /* that it belongs to, or empty */
    bool is_path;            /* an ORDERPATH */
    bool is_auto;
    struct kevy_window window; /* its table's, if that is on its first column */
};

struct kevy_spec_room {
    struct kevy_column columns[KEVY_INDEX_COLUMNS_MAX];
    struct kevy_bytes splits[KEVY_MAX_SHARDS];
};

const char *kevy_kind_name(enum kevy_kind kind);

/* From the name on. Its arrays go in `room`. */
enum kevy_status kevy_index_spec_parse(struct kevy_words words, struct kevy_spec_room *room,
                                       struct kevy_index_spec *spec_out);

/* The same for a stored declaration. Older ones may have a field called "enforce", so that word
 * ends a list only if an extra ENFORCE follows the prefix. A new keyword needs the same care. */
enum kevy_status kevy_index_spec_parse_stored(struct kevy_words words, struct kevy_spec_room *room,
                                              struct kevy_index_spec *spec_out);

/* The keyword of a part in which they differ, or NULL. */
const char *kevy_index_spec_difference(const struct kevy_index_spec *left,
                                       const struct kevy_index_spec *right);

static inline size_t kevy_column_count(const struct kevy_index_spec *spec)
{
    return spec->key_count + spec->stored_count;
}

static inline const struct kevy_column *kevy_stored_columns(const struct kevy_index_spec *spec)
{
    return spec->columns + spec->key_count;
}
#endif
