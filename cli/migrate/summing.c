#include "cli/migrate/summing.h"

#include <stdlib.h>

#include "base/double.h"
#include "cli/migrate/link.h"
#include "cli/migrate/tool.h"
#include "commands/keys/digest.h"
#include "commands/type_name.h"
#include "json/digest.h"
#include "json/parse.h"

static struct summing *summing_of(struct sink *sink)
{
    return (struct summing *)sink;
}

static struct kevy_stream_id id_of(const struct cli_reply *reply)
{
    struct kevy_stream_id id = KEVY_ID_ZERO;
    char *dash;

    if (reply->type != CLI_STRING)
        return id;
    id.ms = strtoull(reply->text.data, &dash, 10);
    id.sequence = *dash == '-' ? strtoull(dash + 1, NULL, 10) : 0;
    return id;
}

static uint64_t sum_blocks(const struct page *page)
{
    uint64_t index = page->start / KEVY_DIGEST_BLOCK_BYTES;
    uint64_t sum = 0;

    for (struct kevy_bytes rest = page->content->text; rest.len > 0;) {
        struct kevy_bytes block = { rest.data, kevy_min(rest.len, KEVY_DIGEST_BLOCK_BYTES) };

        sum += kevy_digest_placed(index++, block);
        rest = kevy_bytes_after(rest, block.len);
    }
    return sum;
}

static uint64_t digest_entry(const struct cli_reply *entry)
{
    const struct cli_reply *pairs = reply_at(entry, 1);
    uint64_t hash = kevy_digest_id(KEVY_PART_ENTRY, id_of(reply_at(entry, 0)));

    for (size_t i = 0; i < pairs->count; i++)
        hash = kevy_digest_chain(hash, pairs->elements[i].text);
    return hash;
}

static struct kevy_point point_of(const struct cli_reply *reply)
{
    struct kevy_point point = { .ms = reply_number(reply_at(reply, 0)) };

    kevy_parse_double_loosely(reply_at(reply, 1)->text, &point.value);
    return point;
}

/* Of the part that starts at this element of the page. */
static uint64_t digest_part(enum kevy_type type, const struct page *page, size_t index)
{
    const struct cli_reply *first = &page->content->elements[index];
    struct kevy_bytes second = reply_at(page->content, index + 1)->text;
    struct kevy_scored scored = { .member = first->text };

    switch (type) {
    case KEVY_TYPE_LIST:
        return kevy_digest_placed(page->start + index, first->text);
    case KEVY_TYPE_STREAM:
        return digest_entry(first);
    case KEVY_TYPE_SERIES:
        return kevy_digest_point(page->start + index, point_of(first));
    case KEVY_TYPE_ZSET:
        kevy_parse_double_loosely(second, &scored.score);
        return kevy_digest_scored(scored);
    default:
        return kevy_digest_field(first->text, type == KEVY_TYPE_HASH ? second : WORD(""));
    }
}

static void begin(struct sink *sink)
{
    summing_of(sink)->content = 0;
}

static enum kevy_status add_document(struct summing *summing, struct kevy_bytes text)
{
    struct kevy_buffer packed = { 0 };
    struct kevy_error unheard;
    enum kevy_status status = kevy_json_parse(text, 0, summing->digest, &packed, &unheard);

    summing->content = kevy_json_digest(kevy_buffer_bytes(&packed));
    kevy_buffer_free(&packed);
    if (status == KEVY_OK)
        return KEVY_OK;
    return kevy_error_set(summing->error, KEVY_INVALID,
                          "cannot read \"%s\": the document is too large or too deep",
                          excerpt_of(summing->sink.key).text);
}

static enum kevy_status add_page(struct sink *sink, const struct page *page)
{
    size_t step = sink->type == KEVY_TYPE_HASH || sink->type == KEVY_TYPE_ZSET ? 2 : 1;

    if (sink->type == KEVY_TYPE_DOCUMENT)
        return add_document(summing_of(sink), page->content->text);
    if (sink->type == KEVY_TYPE_STRING)
        summing_of(sink)->content += sum_blocks(page);
    for (size_t i = 0; i < page->content->count; i += step)
        summing_of(sink)->content += digest_part(sink->type, page, i);
    return KEVY_OK;
}

static enum kevy_status add_pending(struct sink *sink, struct kevy_bytes group,
                                    const struct cli_reply *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        const struct cli_reply *entry = &entries->elements[i];

        summing_of(sink)->content +=
            kevy_digest_pending(group, id_of(reply_at(entry, 0)), reply_at(entry, 1)->text);
    }
    return KEVY_OK;
}

static void add_history(struct sink *sink, const struct cli_reply *stream,
                        const struct cli_reply *groups)
{
    summing_of(sink)->content +=
        kevy_digest_id(KEVY_PART_LAST_ID, id_of(reply_named(stream, "last-generated-id")));
    for (size_t i = 0; i < groups->count; i++) {
        const struct cli_reply *group = &groups->elements[i];

        summing_of(sink)->content += kevy_digest_group(
            reply_named(group, "name")->text, id_of(reply_named(group, "last-delivered-id")));
    }
}

static void add_definition(struct sink *sink, const struct cli_reply *info)
{
    const struct cli_reply *labels = reply_named(info, "labels");

    summing_of(sink)->content +=
        kevy_digest_retention(reply_number(reply_named(info, "retentionTime")));
    for (size_t i = 0; i < labels->count; i++)
        summing_of(sink)->content += kevy_digest_field(reply_at(&labels->elements[i], 0)->text,
                                                       reply_at(&labels->elements[i], 1)->text);
}

static enum kevy_status add_key(struct sink *sink, int64_t deadline_ms)
{
    struct summing *summing = summing_of(sink);

    (void)deadline_ms;
    summing->digest += kevy_digest_key(sink->key, kevy_type_name(sink->type), summing->content);
    return KEVY_OK;
}

struct summing summing_start(struct kevy_error *error)
{
    return (struct summing){ .sink = { .begin = begin,
                                       .pending = add_pending,
                                       .page = add_page,
                                       .history = add_history,
                                       .definition = add_definition,
                                       .end = add_key },
                             .error = error };
}
