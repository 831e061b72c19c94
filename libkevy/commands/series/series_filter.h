/* Picks series by their labels. A filter is `label=values` or `label!=values`, where the values are
 * one, a list such as `(a,b)`, or nothing, which stands for having no such label. */
#ifndef KEVY_COMMANDS_SERIES_FILTER_H
#define KEVY_COMMANDS_SERIES_FILTER_H
#include "base/buffer.h"
#include "indexes/words.h"
#include "keyspace/key.h"

/* Fills an empty buffer with a blob for the name of each series of this shard that passes all the
 * filters, of which there are at most KEVY_MAX_LABELS. Some may be past their deadlines. */
enum kevy_status kevy_series_pick(struct kevy_db *db, struct kevy_word_list filters,
                                  struct kevy_buffer *names_out, struct kevy_error *error);
#endif
