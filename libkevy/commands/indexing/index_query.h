/* What the forms of IDX.QUERY share.
 *
 * Most queries are split: each shard makes its part, and the router merges those. A form that needs
 * more than one round runs in a hold of all shards instead. Its leader first finds out what it
 * must, and then gathers the parts, giving each shard a *briefing*. */
#ifndef KEVY_COMMANDS_INDEX_QUERY_H
#define KEVY_COMMANDS_INDEX_QUERY_H
#include "commands/call.h"
#include "commands/wordy.h"
#include "indexes/catalog.h"
#include "indexes/clauses.h"

struct kevy_extent;

struct kevy_query {
    struct kevy_call *call;
    const struct kevy_bytes *argv; /* as the client gave it */
    size_t argc;
    struct kevy_bytes briefing; /* empty if there is no leader */
    struct kevy_index *index;   /* ready, unless the form's word stands in place of a name */
    struct kevy_words words;    /* from the form's word on. Its error is the refusal */
    bool is_only_checked;       /* a part then refuses what it would, and replies nothing else */
};

struct kevy_query_form {
    const char *word;
    unsigned kinds; /* a bit for each that it suits; none if it stands in place of a name */

    /* These two refuse with KEVY_INVALID, and words in the query's error or the call's reply. */
    enum kevy_status (*make_part)(struct kevy_query *query);
    enum kevy_status (*lead)(struct kevy_query *query); /* may be NULL */

    /* NULL if having a `lead` means always. It sees a request that may be wrong in any way. */
    bool (*needs_lead)(const struct kevy_bytes *argv, size_t argc);
};

/* For a leader: writes the reply from the parts that the shards make with this briefing. */
enum kevy_status kevy_query_gather(struct kevy_query *query, struct kevy_bytes briefing);

/* Or just gets the parts, one for each shard, which last until the request ends. */
enum kevy_status kevy_query_ask(struct kevy_query *query, struct kevy_bytes briefing,
                                struct kevy_bytes *parts_out);

/* Finds an index and makes it fit to read, counting a hit, or refuses. */
enum kevy_status kevy_query_index(struct kevy_call *call, struct kevy_bytes name,
                                  struct kevy_index **index_out, struct kevy_error *error);

/* Finds one in whatever state, or refuses. */
enum kevy_status kevy_named_index(struct kevy_call *call, struct kevy_bytes name,
                                  struct kevy_index **index_out, struct kevy_error *error);

/* Finds the table that the first argument names, or replies with a refusal. */
enum kevy_status kevy_named_table(struct kevy_call *call, struct kevy_declared_table **table_out);

/* Takes the index's name from the words, and refuses a form that does not suit the index. */
enum kevy_status kevy_query_check_form(struct kevy_query *query);

/* After that, refuses what the query would for its other words. Not for an ordered index. */
enum kevy_status kevy_query_check_arguments(struct kevy_query *query);

/* Refuses a query on a spread index that its router has not placed. */
enum kevy_status kevy_query_check_placed(const struct kevy_call *call,
                                         const struct kevy_index *index, struct kevy_error *error);

/* The entries of a block's writes reach their partitions only after its end. */
enum kevy_status kevy_refuse_in_block(const struct kevy_index *index, struct kevy_error *error);

/* Ends the handler of a query or a count that has replied a refusal, which it may put in other
 * words. For only one of the shards that see the query. */
enum kevy_status kevy_query_note_refusal(struct kevy_call *call);

/* Whether this is that one, for a query that all shards get as the client gave it. */
static inline bool kevy_query_is_witness(const struct kevy_call *call)
{
    return kevy_catalog_of(call->db)->shard == 0 && !kevy_command_is_internal(call->command);
}

/* The arguments from the first on, with an empty error. */
static inline struct kevy_words kevy_call_words(const struct kevy_call *call,
                                                struct kevy_error *error)
{
    error->message[0] = '\0';
    return kevy_words_from(call, 1, error);
}

/* The merge of any command whose parts are those of a query. */
void kevy_merge_query(struct kevy_merge *merge);

/* Lends `work` an empty extent. */
typedef enum kevy_status kevy_extent_work(struct kevy_query *query, struct kevy_extent *extent);
enum kevy_status kevy_query_with_extent(struct kevy_query *query, kevy_extent_work *work);

/* RANGE, EQ, WHERE and PREFIX. */
enum kevy_status kevy_query_extent(struct kevy_query *query);
enum kevy_status kevy_query_lead_extent(struct kevy_query *query);
bool kevy_query_has_far_offset(const struct kevy_bytes *argv, size_t argc);
extern const struct kevy_clause_rules kevy_extent_rules;

enum kevy_status kevy_query_compose(struct kevy_query *query);

/* GROUP and GROUPS. */
enum kevy_status kevy_query_group(struct kevy_query *query);
enum kevy_status kevy_query_groups(struct kevy_query *query);
#endif
