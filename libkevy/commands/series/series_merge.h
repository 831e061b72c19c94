/* Joins the shards' parts of a query on many series. A part is KEVY_RAW_ANSWER, and then blobs:
 * a struct kevy_series_heading, the label to group by, the names of the labels to show, and three
 * for each series: its value of that label, its name, and its share of the reply. The share of a
 * series in a group is an array of struct kevy_point. */
#ifndef KEVY_COMMANDS_SERIES_MERGE_H
#define KEVY_COMMANDS_SERIES_MERGE_H
#include "commands/series/series_query.h"

/* What a merge must know of the query. */
struct kevy_series_heading {
    uint64_t form;
    uint64_t is_grouped;
    uint64_t reducer;
    uint64_t wants_all_labels;
    uint64_t is_backward;
    uint64_t offset;
    uint64_t limit;
};

/* In the order of the groups' values, and of names. */
void kevy_merge_series(struct kevy_merge *merge);

/* The name of an entry, and the header of its `count` other elements. */
void kevy_reply_series_entry(struct kevy_reply *reply, struct kevy_bytes name, size_t count);

/* A map with one name, and the header of an array under it. */
void kevy_reply_named_list(struct kevy_reply *reply, const char *name, size_t count);
#endif
