/* Reads several runs as one: each key once, in order, as the newest run that has it says. */
#ifndef KEVY_STORAGE_RUN_READER_H
#define KEVY_STORAGE_RUN_READER_H
#include "storage/item.h"
#include "storage/store.h"

struct kevy_run_cursor {
    uint64_t run_id;
    struct kevy_buffer segment;
    uint64_t segment_last_hash;
    struct kevy_reader rest; /* of the segment, after `current` */
    struct kevy_sorted_item current;
    bool is_at_end;
};

struct kevy_run_reader {
    struct kevy_store_reader *store;
    uint64_t seed;
    struct kevy_run_cursor cursors[KEVY_MAX_RUNS];
    size_t count;
    bool is_placed;
    uint64_t last_hash; /* everything up to here has been read, once placed */
};

/* `runs` are oldest first. Holds no transaction between calls. */
void kevy_run_reader_open(struct kevy_run_reader *reader, struct kevy_store_reader *store,
                          uint64_t seed, const struct kevy_run *runs, size_t count);
void kevy_run_reader_close(struct kevy_run_reader *reader);

/* The item is lent for the call. */
typedef enum kevy_status kevy_item_visitor(void *context, const struct kevy_sorted_item *item);

/* Visits the items with hashes in [first, last], deleted ones included. Going on from the end of
 * the range before costs nothing extra. */
enum kevy_status kevy_run_reader_visit(struct kevy_run_reader *reader, uint64_t first,
                                       uint64_t last, kevy_item_visitor *visit, void *context,
                                       struct kevy_error *error);

/* Visits each key that a stored space has, and fails if they are not as many as it says. */
enum kevy_status kevy_stored_space_visit(struct kevy_store_reader *store, uint64_t seed,
                                         const struct kevy_stored_space *space,
                                         kevy_item_visitor *visit, void *context,
                                         struct kevy_error *error);
#endif
