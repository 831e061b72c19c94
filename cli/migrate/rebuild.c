#include "cli/migrate/rebuild.h"

#include "base/clock.h"
#include "base/number.h"
#include "cli/migrate/link.h"
#include "keyspace/key.h"
#include "protocol/reply.h"

static struct rebuild *rebuild_of(struct sink *sink)
{
    return (struct rebuild *)sink;
}

static void emit(struct sink *sink, const struct kevy_bytes *argv, size_t argc)
{
    kevy_put_request(&rebuild_of(sink)->output->pending, argv, argc);
}

/* One command: these words, and then the elements of an array. */
static void emit_with(struct sink *sink, const struct kevy_bytes *argv, size_t argc,
                      const struct cli_reply *array)
{
    struct kevy_reply writer = { .out = &rebuild_of(sink)->output->pending };
    size_t swap = sink->type == KEVY_TYPE_ZSET; /* ZADD wants the score first */

    kevy_reply_array(&writer, argc + array->count);
    for (size_t i = 0; i < argc; i++)
        kevy_reply_bulk(&writer, argv[i]);
    for (size_t i = 0; i < array->count; i++)
        kevy_reply_bulk(&writer, reply_at(array, i ^ swap)->text);
}

static void delete_key(struct sink *sink)
{
    rebuild_of(sink)->entry_count = 0;
    emit(sink, WORDS(WORD("DEL"), sink->key));
}

/* A field that has gone since it was read must not outlive the deadline that it may have had. */
static void emit_field_deadlines(struct sink *sink, const struct page *page)
{
    for (size_t i = 0; i < page->deadlines->count; i++) {
        const struct cli_reply *deadline = &page->deadlines->elements[i];
        struct kevy_bytes name = reply_at(page->content, 2 * i)->text;

        if (reply_number(deadline) >= 0)
            emit(sink, WORDS(WORD("HPEXPIREAT"), sink->key, deadline->text, WORD("FIELDS"),
                             WORD("1"), name));
        else if (reply_number(deadline) == -2)
            emit(sink, WORDS(WORD("HDEL"), sink->key, name));
    }
}

static void emit_entries(struct sink *sink, const struct cli_reply *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        const struct cli_reply *entry = &entries->elements[i];

        emit_with(sink, WORDS(WORD("XADD"), sink->key, reply_at(entry, 0)->text),
                  reply_at(entry, 1));
    }
    rebuild_of(sink)->entry_count += (int64_t)entries->count;
}

/* An older Redis names no policy, and has nothing to ignore. */
static void emit_definition(struct sink *sink, const struct cli_reply *info)
{
    const struct cli_reply *labels = reply_named(info, "labels");
    const struct cli_reply *policy = reply_named(info, "duplicatePolicy");
    const struct cli_reply *ignored_ms = reply_named(info, "ignoreMaxTimeDiff");
    struct kevy_reply writer = { .out = &rebuild_of(sink)->output->pending };

    emit(sink, WORDS(WORD("TS.CREATE"), sink->key, WORD("RETENTION"),
                     reply_named(info, "retentionTime")->text, WORD("ENCODING"),
                     reply_named(info, "chunkType")->text, WORD("CHUNK_SIZE"),
                     reply_named(info, "chunkSize")->text, WORD("DUPLICATE_POLICY"),
                     policy->type != CLI_NULL ? policy->text : WORD("block")));
    if (ignored_ms->type != CLI_NULL)
        emit(sink, WORDS(WORD("TS.ALTER"), sink->key, WORD("IGNORE"), ignored_ms->text,
                         reply_named(info, "ignoreMaxValDiff")->text));
    kevy_reply_array(&writer, 3 + 2 * labels->count);
    kevy_reply_text(&writer, "TS.ALTER");
    kevy_reply_bulk(&writer, sink->key);
    kevy_reply_text(&writer, "LABELS");
    for (size_t i = 0; i < 2 * labels->count; i++)
        kevy_reply_bulk(&writer, reply_at(reply_at(labels, i / 2), i % 2)->text);
    rebuild_of(sink)->last_ms = -1;
}

static void emit_points(struct sink *sink, const struct cli_reply *points)
{
    for (size_t i = 0; i < points->count; i++) {
        const struct cli_reply *time = reply_at(&points->elements[i], 0);
        bool is_twin = reply_number(time) == rebuild_of(sink)->last_ms;

        emit(sink,
             WORDS(WORD("TS.ADD"), sink->key, time->text, reply_at(&points->elements[i], 1)->text,
                   WORD("ON_DUPLICATE"), is_twin ? WORD("KEEP") : WORD("LAST")));
        rebuild_of(sink)->last_ms = reply_number(time);
    }
}

/* Each end of a rule goes with its own key, since the other may come later, or never. */
static void emit_links(struct sink *sink, const struct cli_reply *info)
{
    const struct cli_reply *source = reply_named(info, "sourceKey");
    const struct cli_reply *rules = reply_named(info, "rules");

    if (source->type != CLI_NULL)
        emit(sink, WORDS(WORD("TS.LINK"), sink->key, WORD("SOURCE"), source->text));
    for (size_t i = 0; i < rules->count; i++) {
        const struct cli_reply *rule = &rules->elements[i];

        emit(sink, WORDS(WORD("TS.LINK"), sink->key, WORD("RULE"), reply_at(rule, 0)->text,
                         reply_at(rule, 2)->text, reply_at(rule, 1)->text, reply_at(rule, 3)->text,
                         WORD("FILL")));
    }
}

static enum kevy_status emit_page(struct sink *sink, const struct page *page)
{
    static const char *const adders[KEVY_TYPES] = {
        [KEVY_TYPE_HASH] = "HSET",
        [KEVY_TYPE_LIST] = "RPUSH",
        [KEVY_TYPE_SET] = "SADD",
        [KEVY_TYPE_ZSET] = "ZADD",
    };
    const struct cli_reply *content = page->content;

    if (sink->type == KEVY_TYPE_STRING)
        emit(sink,
             WORDS(page->start == 0 ? WORD("SET") : WORD("APPEND"), sink->key, content->text));
    else if (sink->type == KEVY_TYPE_DOCUMENT)
        emit(sink, WORDS(WORD("JSON.SET"), sink->key, WORD("$"), content->text));
    else if (sink->type == KEVY_TYPE_STREAM)
        emit_entries(sink, content);
    else if (sink->type == KEVY_TYPE_SERIES)
        emit_points(sink, content);
    else if (content->count > 0)
        emit_with(sink, WORDS(kevy_bytes_of(adders[sink->type]), sink->key), content);
    if (sink->type == KEVY_TYPE_HASH)
        emit_field_deadlines(sink, page);
    return output_drain(rebuild_of(sink)->output);
}

static void emit_group(struct sink *sink, struct kevy_bytes group,
                       const struct cli_reply *consumers)
{
    emit(sink,
         WORDS(WORD("XGROUP"), WORD("CREATE"), sink->key, group, WORD("0"), WORD("MKSTREAM")));
    for (size_t i = 0; i < consumers->count; i++)
        emit(sink, WORDS(WORD("XGROUP"), WORD("CREATECONSUMER"), sink->key, group,
                         reply_named(&consumers->elements[i], "name")->text));
}

static void emit_stand_in(struct sink *sink, struct kevy_bytes id)
{
    emit(sink, WORDS(WORD("XADD"), sink->key, id, WORD(""), WORD("")));
}

static void drop_stand_ins(struct sink *sink)
{
    emit(sink, WORDS(WORD("XTRIM"), sink->key, WORD("MAXLEN"), WORD("0")));
    emit(sink, WORDS(WORD("XSETID"), sink->key, WORD("0-0")));
}

/* An entry stays pending when the stream loses it, but only one that exists can be claimed. So all
 * are claimed as stand-ins, while the stream is still empty. */
static enum kevy_status emit_pending(struct sink *sink, struct kevy_bytes group,
                                     const struct cli_reply *entries)
{
    char digits[KEVY_INTEGER_TEXT_MAX];
    int64_t now_ms = kevy_unix_ms();

    for (size_t i = 0; i < entries->count; i++) {
        const struct cli_reply *entry = &entries->elements[i];
        struct kevy_bytes id = reply_at(entry, 0)->text;
        int64_t delivered_ms = now_ms - reply_number(reply_at(entry, 2));

        emit_stand_in(sink, id);
        emit(sink, WORDS(WORD("XCLAIM"), sink->key, group, reply_at(entry, 1)->text, WORD("0"), id,
                         WORD("TIME"), kevy_integer_text(digits, delivered_ms), WORD("RETRYCOUNT"),
                         reply_at(entry, 3)->text, WORD("FORCE"), WORD("JUSTID")));
    }
    if (entries->count > 0)
        drop_stand_ins(sink);
    return output_drain(rebuild_of(sink)->output);
}

/* Before Redis 7 a stream has no counts. */
static void emit_last_id(struct sink *sink, const struct cli_reply *stream)
{
    struct kevy_bytes last_id = reply_named(stream, "last-generated-id")->text;
    const struct cli_reply *added = reply_named(stream, "entries-added");
    char digits[KEVY_INTEGER_TEXT_MAX];
    int64_t added_count = (int64_t)kevy_max(reply_number(added), rebuild_of(sink)->entry_count);

    if (added->type == CLI_NULL)
        emit(sink, WORDS(WORD("XSETID"), sink->key, last_id));
    else
        emit(sink, WORDS(WORD("XSETID"), sink->key, last_id, WORD("ENTRIESADDED"),
                         kevy_integer_text(digits, added_count), WORD("MAXDELETEDID"),
                         reply_named(stream, "max-deleted-entry-id")->text));
}

static void emit_position(struct sink *sink, const struct cli_reply *group)
{
    const struct cli_reply *read_count = reply_named(group, "entries-read");
    struct kevy_bytes argv[] = { WORD("XGROUP"),
                                 WORD("SETID"),
                                 sink->key,
                                 reply_named(group, "name")->text,
                                 reply_named(group, "last-delivered-id")->text,
                                 WORD("ENTRIESREAD"),
                                 read_count->text };

    emit(sink, argv, KEVY_COUNT_OF(argv) - (read_count->type == CLI_NULL ? 2 : 0));
}

static void emit_history(struct sink *sink, const struct cli_reply *stream,
                         const struct cli_reply *groups)
{
    if (rebuild_of(sink)->entry_count == 0 && groups->count == 0) {
        emit_stand_in(sink, WORD("0-1"));
        drop_stand_ins(sink);
    }
    emit_last_id(sink, stream);
    for (size_t i = 0; i < groups->count; i++)
        emit_position(sink, &groups->elements[i]);
}

static enum kevy_status emit_deadline(struct sink *sink, int64_t deadline_ms)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    if (deadline_ms != KEVY_NO_DEADLINE)
        emit(sink, WORDS(WORD("PEXPIREAT"), sink->key, kevy_integer_text(digits, deadline_ms)));
    return output_drain(rebuild_of(sink)->output);
}

struct rebuild rebuild_into(struct output *output)
{
    return (struct rebuild){ .sink = { .begin = delete_key,
                                       .group = emit_group,
                                       .pending = emit_pending,
                                       .page = emit_page,
                                       .history = emit_history,
                                       .definition = emit_definition,
                                       .links = emit_links,
                                       .end = emit_deadline,
                                       .vanish = delete_key },
                             .output = output };
}
