/* What the handlers of views share. */
#ifndef KEVY_COMMANDS_VIEWS_H
#define KEVY_COMMANDS_VIEWS_H
#include "commands/indexing/index_query.h"
#include "indexes/views/view.h"

/* Finds the view that the first argument names, and binds it, or refuses. */
enum kevy_status kevy_named_view(struct kevy_call *call, struct kevy_view **view_out,
                                 struct kevy_error *error);

/* In a hold of all shards: replies with a page, which has no fields, and those of its targets. */
enum kevy_status kevy_reply_page_via(struct kevy_call *call, struct kevy_bytes page,
                                     struct kevy_bytes template, struct kevy_word_list fields);
#endif
