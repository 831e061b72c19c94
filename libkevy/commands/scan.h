/* What the commands of the SCAN family share: cursors, options and the form of a page. */
#ifndef KEVY_COMMANDS_SCAN_H
#define KEVY_COMMANDS_SCAN_H
#include "commands/collection.h"
#include "commands/command.h"

struct kevy_scan_options {
    size_t count;
    struct kevy_bytes pattern;
    const char *type_name; /* NULL for any */
    bool names_only;
};

/* Zeroed at first. It grows with what is found, whatever COUNT was asked for. */
struct kevy_scan_page {
    struct kevy_buffer elements;
    size_t count;
};

enum kevy_status kevy_scan_parse_cursor(struct kevy_call *call, struct kevy_bytes text,
                                        uint64_t *cursor_out);

/* Reads the arguments from `first` on. `scanned` is KEVY_TYPE_NONE for a database. */
enum kevy_status kevy_scan_parse_options(struct kevy_call *call, size_t first,
                                         enum kevy_type scanned,
                                         struct kevy_scan_options *options_out);

void kevy_scan_page_add(struct kevy_scan_page *page, struct kevy_bytes element);

/* Writes the page and frees it. */
void kevy_scan_page_reply(struct kevy_scan_page *page, uint64_t next_cursor,
                          struct kevy_reply *reply);

/* The handler of "key cursor [option ...]". */
enum kevy_status kevy_scan_collection(struct kevy_call *call,
                                      const struct kevy_collection *collection);
#endif
