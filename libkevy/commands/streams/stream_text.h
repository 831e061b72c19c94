/* What the commands on streams share: ids and entries as text, and lists of them. */
#ifndef KEVY_COMMANDS_STREAM_TEXT_H
#define KEVY_COMMANDS_STREAM_TEXT_H
#include "commands/arguments.h"
#include "keyspace/stream_group.h"

/* For "%.*s". */
#define KEVY_QUOTED(bytes) (int)(bytes).len, (bytes).data

/* Reads "ms-sequence" or "ms". The sequence of `*id` stays if the text has none. */
bool kevy_parse_id(struct kevy_bytes text, struct kevy_stream_id *id);

/* The same with a refusal, and zero for a missing sequence. */
enum kevy_status kevy_id_of(struct kevy_call *call, struct kevy_bytes text,
                            struct kevy_stream_id *id_out);

/* Also takes "-" and "+" for the lowest and the highest id. */
enum kevy_status kevy_id_or_end_of(struct kevy_call *call, struct kevy_bytes text,
                                   struct kevy_stream_id *id_out);

/* Also takes "(" in front of an id, for an end that is left out. */
enum kevy_status kevy_id_range_of(struct kevy_call *call, struct kevy_bytes first,
                                  struct kevy_bytes last, struct kevy_id_range *range_out);

enum kevy_status kevy_reply_id(struct kevy_reply *reply, struct kevy_stream_id id);
enum kevy_status kevy_reply_entry(struct kevy_reply *reply, struct kevy_stream_entry entry);

/* The rest of the walk, as an array. */
enum kevy_status kevy_reply_entries(struct kevy_reply *reply, struct kevy_stream_walk *walk);

/* Open the stream and the group that are the first two arguments, or refuse. */
enum kevy_status kevy_open_group(struct kevy_call *call, struct kevy_key *key_out,
                                 struct kevy_party *group_out);

/* Finds the group that is the argument after a subcommand's key, or refuses. */
enum kevy_status kevy_find_group_of_subcommand(struct kevy_call *call, const struct kevy_key *key,
                                               struct kevy_party *group_out);

enum kevy_status kevy_refuse_subcommand_syntax(struct kevy_call *call, const char *parent);

/* Room for a handler's lists, which is on the stack while they are short. */
struct kevy_id_lists {
    struct kevy_buffer ids;        /* struct kevy_stream_id */
    struct kevy_buffer deliveries; /* struct kevy_delivery */
};

typedef enum kevy_status kevy_id_lists_user(struct kevy_call *call, struct kevy_id_lists *lists,
                                            void *context);

enum kevy_status kevy_with_id_lists(struct kevy_call *call, kevy_id_lists_user *use, void *context);

/* Appends the ids that are the arguments from `first` on. */
enum kevy_status kevy_list_ids(struct kevy_call *call, size_t first, struct kevy_buffer *ids);

static inline void kevy_list_delivery(struct kevy_id_lists *lists, struct kevy_delivery delivery)
{
    kevy_buffer_put(&lists->deliveries, &delivery, sizeof delivery);
}

/* kevy_pending_claim() on the list of deliveries. */
enum kevy_status kevy_claim_listed(struct kevy_key *key, const struct kevy_party *group,
                                   struct kevy_party *consumer, const struct kevy_claim *claim,
                                   struct kevy_id_lists *lists);

/* kevy_pending_acknowledge() on the list of ids. */
enum kevy_status kevy_acknowledge_listed(struct kevy_key *key, const struct kevy_party *group,
                                         const struct kevy_id_lists *lists, size_t *removed_out);
#endif
