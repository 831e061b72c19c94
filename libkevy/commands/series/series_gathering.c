/* Commands that read all the series with certain labels. Each shard makes a part from its own. With
 * LATEST a leader first finds the open buckets, which lie with the sources, and hands them out. */
#include <stdlib.h>

#include "base/ordering.h"
#include "commands/access/needs.h"
#include "commands/groups.h"
#include "commands/series/series_filter.h"
#include "commands/series/series_links.h"
#include "commands/series/series_merge.h"
#include "keyspace/labels.h"

struct open_bucket {
    struct kevy_bytes target; /* first, to be searched by */
    struct kevy_point point;
};

struct part {
    struct kevy_call *call;
    struct kevy_error *error;
    struct kevy_series_query query;
    struct kevy_buffer open_buckets; /* in the order of their names */
    struct kevy_buffer selected_labels;
    struct kevy_buffer names;
    struct kevy_buffer share;
};

/* The command's name is the argument `first`. */
static enum kevy_status parse(struct kevy_call *call, size_t first, struct kevy_series_query *query,
                              struct kevy_error *error)
{
    struct kevy_words words = kevy_words_from(call, first + 1, error);
    struct kevy_bytes name = call->argv[first];

    *query = (struct kevy_series_query){ KEVY_OF_RANGE, .is_of_many = true };
    if (kevy_bytes_is(name, "ts.mget"))
        query->form = KEVY_OF_LAST;
    if (kevy_bytes_is(name, "ts.queryindex"))
        query->form = KEVY_OF_NAMES;
    return kevy_series_query_parse(&words, kevy_bytes_is(name, "ts.mrevrange"), query);
}

static struct kevy_point open_bucket_of(const struct part *part, struct kevy_bytes name)
{
    size_t count = KEVY_ITEM_COUNT(&part->open_buckets, struct open_bucket);
    const struct open_bucket *found =
        count > 0 ? bsearch(&name, part->open_buckets.data, count, sizeof *found, kevy_bytes_order)
                  : NULL;

    return found != NULL ? found->point : KEVY_NO_POINT;
}

static void put_point(void *share, int64_t ms, const double *value)
{
    kevy_buffer_put(share, &(struct kevy_point){ ms, *value }, sizeof(struct kevy_point));
}

static enum kevy_status make_entry(struct part *part, const struct kevy_key *key,
                                   struct kevy_bytes labels)
{
    struct kevy_reply reply = { &part->share, part->call->reply->resp3 };
    struct kevy_bytes selected = kevy_buffer_bytes(&part->selected_labels);
    const struct kevy_series_range *range = &part->query.range;
    bool names_aggregators = reply.resp3 && part->query.form == KEVY_OF_RANGE;

    kevy_reply_series_entry(&reply, key->name, 2 + names_aggregators);
    kevy_reply_labels(&reply, labels, part->query.wants_all_labels ? NULL : &selected);
    if (part->query.form == KEVY_OF_LAST)
        return kevy_reply_series_point(&reply, kevy_latest_of(key, range->extra));
    if (names_aggregators) {
        kevy_reply_named_list(&reply, "aggregators", range->aggregator_count);
        for (size_t i = 0; i < range->aggregator_count; i++)
            kevy_reply_text(&reply, kevy_aggregator_names[range->aggregators[i]]);
    }
    return kevy_reply_rows(&reply, key, range, part->error);
}

/* KEVY_NOT_FOUND for a series that is in no group. */
static enum kevy_status make_share(struct part *part, const struct kevy_key *key,
                                   struct kevy_bytes *group)
{
    struct kevy_series_query *query = &part->query;
    struct kevy_bytes labels = KEVY_BYTES("");

    if (query->form == KEVY_OF_NAMES)
        return kevy_reply_bulk(&(struct kevy_reply){ .out = &part->share }, key->name);
    if (query->is_grouped || query->wants_all_labels || query->selected_labels.count > 0)
        KEVY_TRY(kevy_labels_of(key->db, key->name, &labels));
    query->range.extra = open_bucket_of(part, key->name);
    if (!query->is_grouped)
        return make_entry(part, key, labels);
    if (!kevy_label_find(labels, query->group_label, group))
        return KEVY_NOT_FOUND;
    return kevy_visit_rows(key, &query->range, put_point, &part->share, part->error);
}

/* What is read in bulk is only borrowed from the cold tier. */
static enum kevy_status add_series(struct part *part, struct kevy_bytes name)
{
    struct kevy_buffer *out = part->call->reply->out;
    struct kevy_bytes group = KEVY_BYTES("");
    struct kevy_key key;

    KEVY_TRY(kevy_key_open_briefly(part->call->db, name, &key));
    part->share.len = 0;
    enum kevy_status status =
        kevy_key_exists(&key) ? make_share(part, &key, &group) : KEVY_NOT_FOUND;

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? KEVY_OK : status;
    kevy_put_blob(out, group);
    kevy_put_blob(out, name);
    kevy_put_blob(out, kevy_buffer_bytes(&part->share));
    return part->share.failed || out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static void put_heading(struct part *part)
{
    const struct kevy_series_query *query = &part->query;
    struct kevy_series_heading heading = {
        query->form,
        query->is_grouped,
        query->reducer,
        query->wants_all_labels,
        query->range.is_backward,
        query->range.offset,
        query->range.limit,
    };
    struct kevy_buffer *out = part->call->reply->out;

    for (size_t i = 0; i < query->selected_labels.count; i++)
        kevy_put_blob(&part->selected_labels, query->selected_labels.words[i]);
    kevy_buffer_append(out, KEVY_RAW_ANSWER);
    kevy_put_blob(out, KEVY_BYTES_OF_STRUCT(heading));
    kevy_put_blob(out, query->group_label);
    kevy_put_blob(out, kevy_buffer_bytes(&part->selected_labels));
}

static enum kevy_status fill_part(struct part *part, size_t first)
{
    struct kevy_series_range *range = &part->query.range;

    KEVY_TRY(parse(part->call, first, &part->query, part->error));
    KEVY_TRY(kevy_series_pick(part->call->db, part->query.filters, &part->names, part->error));
    put_heading(part);
    if (part->open_buckets.failed || part->selected_labels.failed)
        return KEVY_NO_MEMORY;
    if (part->query.is_grouped) {
        range->limits_times = true;
        range->limit += range->offset;
        range->offset = 0;
    }
    for (struct kevy_reader names = kevy_reader_of(kevy_buffer_bytes(&part->names));
         kevy_reader_has_more(&names);)
        KEVY_TRY(add_series(part, kevy_read_blob(&names)));
    return KEVY_OK;
}

/* `open_buckets` has a blob for each one's target and another for its point. */
static enum kevy_status make_part(struct kevy_call *call, size_t first,
                                  struct kevy_bytes open_buckets, struct kevy_error *error)
{
    struct part part = { call, .error = error };

    for (struct kevy_reader rest = kevy_reader_of(open_buckets); kevy_reader_has_more(&rest);) {
        struct open_bucket bucket = { .target = kevy_read_blob(&rest) };

        kevy_struct_of(kevy_read_blob(&rest), &bucket.point, sizeof bucket.point);
        kevy_buffer_put(&part.open_buckets, &bucket, sizeof bucket);
    }
    enum kevy_status status = fill_part(&part, first);

    kevy_buffer_free(&part.open_buckets);
    kevy_buffer_free(&part.selected_labels);
    kevy_buffer_free(&part.names);
    kevy_buffer_free(&part.share);
    return status;
}

/* `names` is the reply of TS.QUERYINDEX. */
static enum kevy_status list_open_buckets(struct kevy_call *call, struct kevy_bytes names,
                                          struct kevy_buffer *list)
{
    size_t count = (size_t)kevy_answer_number(&names);
    struct kevy_upstream *upstreams = calloc(count + 1, sizeof *upstreams);

    if (upstreams == NULL)
        return KEVY_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        kevy_answer_string(&names, &upstreams[i].target);
    enum kevy_status status = kevy_ask_upstream(call, upstreams, count);

    for (size_t i = 0; i < count && status == KEVY_OK; i++) {
        if (upstreams[i].is_in_force) {
            kevy_put_blob(list, upstreams[i].target);
            kevy_put_blob(list, KEVY_BYTES_OF_STRUCT(upstreams[i].open_bucket));
        }
    }
    free(upstreams);
    return list->failed ? KEVY_NO_MEMORY : status;
}

static enum kevy_status find_open_buckets(struct kevy_call *call, struct kevy_word_list filters,
                                          struct kevy_buffer *list)
{
    struct kevy_errand errand = { .argv = &KEVY_BYTES("ts.queryindex"), .argc = 1 };
    struct kevy_call of_filters = *call;
    struct kevy_bytes names;

    of_filters.argv = filters.words;
    of_filters.argc = filters.count;
    KEVY_TRY(kevy_ask_with_rest(&of_filters, errand, 0, NULL, &names));
    return list_open_buckets(call, names, list);
}

static enum kevy_status lead(struct kevy_call *call, struct kevy_buffer *open_buckets,
                             struct kevy_error *error)
{
    struct kevy_series_query query;
    struct kevy_bytes answer;

    KEVY_TRY(parse(call, 0, &query, error));
    if (query.wants_open_bucket)
        KEVY_TRY(find_open_buckets(call, query.filters, open_buckets));
    struct kevy_errand errand = KEVY_ERRAND(".ts-gather", kevy_buffer_bytes(open_buckets));

    errand.resp3 = call->reply->resp3;
    KEVY_TRY(kevy_ask_with_rest(call, errand, 0, NULL, &answer));
    kevy_buffer_append(call->reply->out, answer);
    return KEVY_OK;
}

static enum kevy_status gather(struct kevy_call *call, struct kevy_error *error)
{
    struct kevy_buffer open_buckets = { 0 };

    if (call->command->needs_hold == NULL || !kevy_says_latest(call->argv, call->argc))
        return make_part(call, 0, KEVY_BYTES(""), error);
    enum kevy_status status = lead(call, &open_buckets, error);

    kevy_buffer_free(&open_buckets);
    return status;
}

/* .TS-GATHER open-buckets command argument... */
static enum kevy_status gather_as_led(struct kevy_call *call, struct kevy_error *error)
{
    return make_part(call, 2, call->argv[1], error);
}

static enum kevy_status cmd_gather(struct kevy_call *call)
{
    return kevy_run_wordy(call, gather);
}

static enum kevy_status cmd_gather_as_led(struct kevy_call *call)
{
    return kevy_run_wordy(call, gather_as_led);
}

#define GATHERS (KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS)
#define LABEL_SYNTAX "[WITHLABELS | SELECTED_LABELS label [label ...]] FILTER filter [filter ...]"
#define MRANGE_SYNTAX KEVY_RANGE_SYNTAX " " LABEL_SYNTAX " [GROUPBY label REDUCE reducer]"

const struct kevy_command kevy_series_gathering_commands[] = {
    { .name = "ts.queryindex",
      .run = cmd_gather,
      .merge = kevy_merge_series,
      .arity = -2,
      .flags = GATHERS,
      .permits = kevy_needs_all_keys,
      .event = KEVY_NO_EVENT,
      .syntax = "filter [filter ...]",
      .summary = "Lists the series whose labels pass all the filters." },
    { .name = "ts.mget",
      .run = cmd_gather,
      .merge = kevy_merge_series,
      .needs_hold = kevy_says_latest,
      .arity = -3,
      .flags = GATHERS,
      .permits = kevy_needs_all_keys,
      .event = KEVY_NO_EVENT,
      .syntax = "[LATEST] " LABEL_SYNTAX,
      .summary = "Gives the last point of each series whose labels pass all the filters." },
    { .name = "ts.mrange",
      .run = cmd_gather,
      .merge = kevy_merge_series,
      .needs_hold = kevy_says_latest,
      .arity = -5,
      .flags = GATHERS,
      .permits = kevy_needs_all_keys,
      .event = KEVY_NO_EVENT,
      .syntax = MRANGE_SYNTAX,
      .summary = "Reads a period of each series whose labels pass the filters, oldest first." },
    { .name = "ts.mrevrange",
      .run = cmd_gather,
      .merge = kevy_merge_series,
      .needs_hold = kevy_says_latest,
      .arity = -5,
      .flags = GATHERS,
      .permits = kevy_needs_all_keys,
      .event = KEVY_NO_EVENT,
      .syntax = MRANGE_SYNTAX,
      .summary = "Reads a period of each series whose labels pass the filters, newest first." },
    { .name = ".ts-gather",
      .run = cmd_gather_as_led,
      .merge = kevy_merge_series,
      .arity = -5,
      .flags = GATHERS },
    { 0 },
};
