#include "commands/series/series_merge.h"

#include <math.h>
#include <stdlib.h>

#include "commands/series/series_links.h"
#include "keyspace/labels.h"

struct member {
    struct kevy_bytes group;
    struct kevy_bytes name;
    struct kevy_bytes share;
};

/* A point of a group. Its rank fixes the order of the sums, and so their last digits. */
struct pooled {
    int64_t order;
    size_t rank;
    struct kevy_point point;
};

struct joining {
    struct kevy_reply *reply;
    struct kevy_series_heading heading;
    struct kevy_bytes group_label;
    struct kevy_bytes selected_labels;
    struct kevy_buffer members;
    struct kevy_buffer pool;
    struct kevy_buffer text;
    struct kevy_buffer labels;
};

void kevy_reply_series_entry(struct kevy_reply *reply, struct kevy_bytes name, size_t count)
{
    if (!reply->resp3)
        kevy_reply_array(reply, 1 + count);
    kevy_reply_bulk(reply, name);
    if (reply->resp3)
        kevy_reply_array(reply, count);
}

void kevy_reply_named_list(struct kevy_reply *reply, const char *name, size_t count)
{
    kevy_reply_map(reply, 1);
    kevy_reply_text(reply, name);
    kevy_reply_array(reply, count);
}

static void take_part(struct joining *joining, struct kevy_bytes bytes)
{
    struct kevy_reader part = kevy_reader_of(bytes);

    kevy_read_bytes(&part, KEVY_RAW_ANSWER.len);
    kevy_struct_of(kevy_read_blob(&part), &joining->heading, sizeof joining->heading);
    joining->group_label = kevy_read_blob(&part);
    joining->selected_labels = kevy_read_blob(&part);
    while (kevy_reader_has_more(&part)) {
        struct member member;

        member.group = kevy_read_blob(&part);
        member.name = kevy_read_blob(&part);
        member.share = kevy_read_blob(&part);
        kevy_buffer_put(&joining->members, &member, sizeof member);
    }
}

static int compare_members(const void *left_member, const void *right_member)
{
    const struct member *left = left_member;
    const struct member *right = right_member;
    int order = kevy_bytes_compare(left->group, right->group);

    return order != 0 ? order : kevy_bytes_compare(left->name, right->name);
}

static int compare_pooled(const void *left_point, const void *right_point)
{
    const struct pooled *left = left_point;
    const struct pooled *right = right_point;

    if (left->order != right->order)
        return left->order < right->order ? -1 : 1;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

static size_t pool_points(struct joining *joining, const struct member *members, size_t count)
{
    struct pooled pooled = { 0 };

    joining->pool.len = 0;
    for (const struct member *member = members; member < members + count; member++) {
        for (size_t at = 0; at + sizeof pooled.point <= member->share.len;
             at += sizeof pooled.point) {
            memcpy(&pooled.point, member->share.data + at, sizeof pooled.point);
            pooled.order = joining->heading.is_backward ? -pooled.point.ms : pooled.point.ms;
            kevy_buffer_put(&joining->pool, &pooled, sizeof pooled);
            pooled.rank++;
        }
    }
    size_t pooled_count = KEVY_ITEM_COUNT(&joining->pool, struct pooled);

    if (pooled_count > 0)
        qsort(joining->pool.data, pooled_count, sizeof pooled, compare_pooled);
    return pooled_count;
}

/* Takes the points of one time, from `*at` on. An empty bucket's NaN does not count. */
static struct kevy_point reduce(const struct joining *joining, size_t count, size_t *at)
{
    const struct pooled *pool = KEVY_ITEMS(&joining->pool, struct pooled);
    struct kevy_point reduced = { pool[*at].point.ms, NAN };
    enum kevy_aggregator reducer = joining->heading.reducer;
    struct kevy_point_tally tally = { 0 };

    for (; *at < count && pool[*at].point.ms == reduced.ms; ++*at) {
        if (!isnan(pool[*at].point.value))
            kevy_point_tally_add(&tally, pool[*at].point);
    }
    if (tally.count > 0 || reducer == KEVY_TALLY_COUNT)
        reduced.value = kevy_point_tally_value(&tally, reducer, &(struct kevy_surroundings){ 0 });
    return reduced;
}

static void reply_reduced(struct joining *joining, const struct member *members, size_t count)
{
    const struct kevy_series_heading *heading = &joining->heading;
    size_t pooled_count = pool_points(joining, members, count);
    size_t mark = kevy_reply_mark(joining->reply);
    size_t row_count = 0;

    for (size_t at = 0; at < pooled_count && row_count < heading->offset + heading->limit;) {
        struct kevy_point point = reduce(joining, pooled_count, &at);

        if (++row_count > heading->offset)
            kevy_reply_series_point(joining->reply, point);
    }
    kevy_reply_array_at(joining->reply, mark, row_count - kevy_min(row_count, heading->offset));
}

/* RESP2 has no other place for the reducer and the sources. */
static void reply_group_labels(struct joining *joining, const struct member *members, size_t count)
{
    struct kevy_bytes reducer = kevy_bytes_of(kevy_aggregator_names[joining->heading.reducer]);
    struct kevy_buffer *labels = &joining->labels;

    labels->len = joining->text.len = 0;
    kevy_label_put(labels, (struct kevy_series_label){ joining->group_label, members->group });
    if (!joining->reply->resp3) {
        for (size_t i = 0; i < count; i++) {
            kevy_buffer_put(&joining->text, ",", i > 0);
            kevy_buffer_append(&joining->text, members[i].name);
        }
        kevy_label_put(labels, (struct kevy_series_label){ KEVY_BYTES("__reducer__"), reducer });
        kevy_label_put(labels, (struct kevy_series_label){ KEVY_BYTES("__source__"),
                                                           kevy_buffer_bytes(&joining->text) });
    }
    kevy_reply_labels(joining->reply, kevy_buffer_bytes(labels),
                      joining->heading.wants_all_labels ? NULL : &joining->selected_labels);
}

static void reply_group(struct joining *joining, const struct member *members, size_t count)
{
    struct kevy_reply *reply = joining->reply;

    joining->text.len = 0;
    kevy_buffer_append(&joining->text, joining->group_label);
    kevy_buffer_append(&joining->text, KEVY_BYTES("="));
    kevy_buffer_append(&joining->text, members->group);
    kevy_reply_series_entry(reply, kevy_buffer_bytes(&joining->text), reply->resp3 ? 4 : 2);
    reply_group_labels(joining, members, count);
    if (reply->resp3) {
        kevy_reply_named_list(reply, "reducers", 1);
        kevy_reply_text(reply, kevy_aggregator_names[joining->heading.reducer]);
        kevy_reply_named_list(reply, "sources", count);
        for (size_t i = 0; i < count; i++)
            kevy_reply_bulk(reply, members[i].name);
    }
    reply_reduced(joining, members, count);
}

/* How many members, from `first` on, make one entry. */
static size_t entry_size(const struct joining *joining, size_t first)
{
    const struct member *members = KEVY_ITEMS(&joining->members, struct member);
    size_t end = first + 1;

    while (joining->heading.is_grouped && end < KEVY_ITEM_COUNT(&joining->members, struct member) &&
           kevy_bytes_equal(members[end].group, members[first].group))
        end++;
    return end - first;
}

static void reply_entries(struct joining *joining)
{
    struct member *members = KEVY_ITEMS(&joining->members, struct member);
    size_t count = KEVY_ITEM_COUNT(&joining->members, struct member);
    size_t entry_count = 0;

    if (count > 0)
        qsort(members, count, sizeof *members, compare_members);
    for (size_t i = 0; i < count; i += entry_size(joining, i))
        entry_count++;
    if (joining->heading.form == KEVY_OF_NAMES)
        kevy_reply_set(joining->reply, entry_count);
    else
        (joining->reply->resp3 ? kevy_reply_map : kevy_reply_array)(joining->reply, entry_count);
    for (size_t i = 0; i < count; i += entry_size(joining, i)) {
        if (joining->heading.is_grouped)
            reply_group(joining, &members[i], entry_size(joining, i));
        else
            kevy_buffer_append(joining->reply->out, members[i].share);
    }
}

void kevy_merge_series(struct kevy_merge *merge)
{
    struct joining joining = { .reply = merge->reply };
    struct kevy_buffer *buffers[] = { &joining.members, &joining.pool, &joining.text,
                                      &joining.labels };

    for (size_t i = 0; i < merge->part_count; i++)
        take_part(&joining, merge->parts[i]);
    reply_entries(&joining);
    for (size_t i = 0; i < KEVY_COUNT_OF(buffers); i++) {
        merge->reply->out->failed |= buffers[i]->failed;
        kevy_buffer_free(buffers[i]);
    }
}
