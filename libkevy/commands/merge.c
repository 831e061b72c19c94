#include "commands/merge.h"

#include "base/number.h"

/* Cuts the first line off a reply and gives the number on it: -1 for a null or a line with none. */
static int64_t take_line(struct kevy_bytes *part)
{
    size_t len = 0;
    int64_t number = -1;

    while (len + 2 < part->len && part->data[len] != '\r')
        len++;
    if (len > 0)
        kevy_parse_integer((struct kevy_bytes){ part->data + 1, len - 1 }, &number);
    *part = kevy_bytes_after(*part, kevy_min(len + 2, part->len));
    return number;
}

static struct kevy_bytes take_element(struct kevy_bytes *part)
{
    struct kevy_bytes whole = *part;
    int64_t len = take_line(part);

    if (len >= 0 && whole.data[0] == '$')
        *part = kevy_bytes_after(*part, kevy_min((uint64_t)len + 2, part->len));
    return (struct kevy_bytes){ whole.data, whole.len - part->len };
}

static int64_t take_first_lines(struct kevy_merge *merge)
{
    int64_t sum = 0;

    for (size_t i = 0; i < merge->part_count; i++)
        sum += take_line(&merge->parts[i]);
    return sum;
}

void kevy_merge_same(struct kevy_merge *merge)
{
    kevy_buffer_append(merge->reply->out, merge->parts[0]);
}

void kevy_merge_sum(struct kevy_merge *merge)
{
    kevy_reply_int(merge->reply, take_first_lines(merge));
}

void kevy_merge_arrays(struct kevy_merge *merge)
{
    kevy_reply_array(merge->reply, (size_t)take_first_lines(merge));
    for (size_t i = 0; i < merge->part_count; i++)
        kevy_buffer_append(merge->reply->out, merge->parts[i]);
}

void kevy_merge_by_key(struct kevy_merge *merge)
{
    kevy_reply_array(merge->reply, (size_t)take_first_lines(merge));
    for (size_t i = 0; i < merge->key_count; i++)
        kevy_buffer_append(merge->reply->out, take_element(&merge->parts[merge->part_of_key[i]]));
}
