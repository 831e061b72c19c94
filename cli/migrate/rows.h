/* Turns rows into hashes. A row replaces its key, so it may be sent twice, and resuming only has to
 * skip those before the marker. */
#ifndef CLI_MIGRATE_ROWS_H
#define CLI_MIGRATE_ROWS_H
#include "cli/migrate/import.h"

struct field {
    struct kevy_bytes name;
    struct kevy_bytes value;
};

struct rows {
    struct loader *loader;
    struct input *input;
    struct kevy_bytes prefix;
    struct kevy_buffer key_names; /* of struct kevy_bytes */
    bool is_binary;
    bool has_byte_order_mark;

    uint64_t line; /* at which the input's window starts */
    uint64_t resume_offset;
    bool has_started;
    struct kevy_buffer fields; /* of struct field: the caller's to fill, for the row at hand */
    struct kevy_buffer key;
};

/* Leaves the input at the start of the text, in UTF-8. Close it whatever this returns. */
enum kevy_status rows_open(struct rows *rows, struct loader *loader,
                           const struct cli_options *options);

/* Loads what is left, after the reader has ended with this status. KEVY_NOT_FOUND is its success.
 */
enum kevy_status rows_close(struct rows *rows, enum kevy_status status);

/* input_grow(), for a row that goes on past the window. */
enum kevy_status rows_grow(struct rows *rows);

/* Whether the row at the start of the window was loaded by an earlier run. */
static inline bool rows_is_loaded(const struct rows *rows)
{
    return rows->input->offset < rows->resume_offset;
}

/* Each of these is about the row at the start of the window. */
void rows_add(struct rows *rows);
void rows_refuse(struct rows *rows, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Moves the window on. */
enum kevy_status rows_pass(struct rows *rows, size_t len, uint64_t line_count);

/* Appends each name of a list such as "a, b" as a struct kevy_bytes. */
void split_names(struct kevy_bytes list, struct kevy_buffer *names);

/* Sorts an array of structs that start with a name, and gives one that is repeated, or NULL. */
const struct kevy_bytes *sort_and_find_repeat(void *items, size_t count, size_t size);
#endif
