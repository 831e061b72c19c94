/* The effects on streams and their groups. */
#include "feed/translate_parts.h"
#include "keyspace/stream_layout.h"

static enum kevy_status read_struct(struct kevy_translation *effect, void *object, size_t size)
{
    struct kevy_reader blob = kevy_reader_of(kevy_read_blob(&effect->payload));

    kevy_read_struct(&blob, object, size);
    return blob.failed ? KEVY_CORRUPT : KEVY_OK;
}

static void add_names(struct kevy_translation *effect, size_t count)
{
    for (size_t i = 0; i < count; i++)
        kevy_script_word(effect->script, kevy_read_blob(&effect->payload));
}

enum kevy_status kevy_phrase_entry(struct kevy_translation *effect)
{
    kevy_script_begin(effect->script, effect->name);
    kevy_script_id(effect->script, kevy_read_id(&effect->payload));
    while (kevy_reader_has_more(&effect->payload))
        add_names(effect, 2);
    return KEVY_OK;
}

void kevy_say_trim(struct kevy_script *script, uint64_t length)
{
    kevy_script_begin(script, "XTRIM");
    kevy_script_option(script, "MAXLEN", (int64_t)length);
}

enum kevy_status kevy_phrase_stream_trim(struct kevy_translation *effect)
{
    kevy_say_trim(effect->script, kevy_read_varint(&effect->payload));
    return KEVY_OK;
}

enum kevy_status kevy_phrase_ids(struct kevy_translation *effect)
{
    struct kevy_stream_id id;

    kevy_script_begin(effect->script, effect->name);
    add_names(effect, effect->step);
    struct kevy_reader ids = kevy_reader_of(kevy_read_blob(&effect->payload));

    while (kevy_reader_has_more(&ids)) {
        kevy_read_struct(&ids, &id, sizeof id);
        kevy_script_id(effect->script, id);
    }
    return ids.failed ? KEVY_CORRUPT : KEVY_OK;
}

void kevy_say_history(struct kevy_script *script, struct kevy_stream_history history)
{
    kevy_script_begin(script, "XSETID");
    kevy_script_id(script, history.last_id);
    kevy_script_option(script, "ENTRIESADDED", (int64_t)kevy_min(history.added_count, INT64_MAX));
    kevy_script_text(script, "MAXDELETEDID");
    kevy_script_id(script, history.max_deleted_id);
}

enum kevy_status kevy_phrase_history(struct kevy_translation *effect)
{
    struct kevy_stream_history history;

    KEVY_TRY(read_struct(effect, &history, sizeof history));
    kevy_say_history(effect->script, history);
    return KEVY_OK;
}

void kevy_say_group(struct kevy_script *script, const char *subcommand, struct kevy_bytes group)
{
    kevy_script_begin_bare(script, "XGROUP");
    kevy_script_text(script, subcommand);
    kevy_script_key(script);
    kevy_script_word(script, group);
}

/* No command takes a count that has overflowed. */
void kevy_say_progress(struct kevy_script *script, const char *subcommand, struct kevy_bytes group,
                       struct kevy_group_progress progress)
{
    kevy_say_group(script, subcommand, group);
    kevy_script_id(script, progress.last_id);
    kevy_script_option(script, "ENTRIESREAD",
                       progress.read_count >= 0 ? progress.read_count : KEVY_STREAM_UNKNOWN);
}

enum kevy_status kevy_phrase_progress(struct kevy_translation *effect)
{
    struct kevy_bytes group = kevy_read_blob(&effect->payload);
    struct kevy_group_progress progress;

    KEVY_TRY(read_struct(effect, &progress, sizeof progress));
    kevy_say_progress(effect->script, effect->name, group, progress);
    if (effect->is_new)
        kevy_script_text(effect->script, "MKSTREAM");
    return KEVY_OK;
}

enum kevy_status kevy_phrase_party(struct kevy_translation *effect)
{
    kevy_say_group(effect->script, effect->name, kevy_read_blob(&effect->payload));
    add_names(effect, effect->step - 1);
    return KEVY_OK;
}

void kevy_begin_claim(struct kevy_script *script, struct kevy_bytes group,
                      struct kevy_bytes consumer)
{
    kevy_script_begin(script, "XCLAIM");
    kevy_script_word(script, group);
    kevy_script_word(script, consumer);
    kevy_script_number(script, 0);
}

void kevy_end_claim(struct kevy_script *script, int64_t delivered_ms, uint64_t delivery_count)
{
    kevy_script_option(script, "TIME", delivered_ms);
    kevy_script_option(script, "RETRYCOUNT", (int64_t)kevy_min(delivery_count, INT64_MAX));
    kevy_script_text(script, "FORCE");
    kevy_script_text(script, "JUSTID");
}

/* Takes the first deliveries that have the same count, and returns that. */
static uint64_t add_alike(struct kevy_script *script, struct kevy_reader *deliveries)
{
    struct kevy_reader ahead = *deliveries;
    struct kevy_delivery delivery;

    kevy_read_struct(&ahead, &delivery, sizeof delivery);
    uint64_t count = delivery.count;

    do {
        *deliveries = ahead;
        kevy_script_id(script, delivery.id);
        kevy_read_struct(&ahead, &delivery, sizeof delivery);
    } while (!ahead.failed && delivery.count == count);
    return count;
}

enum kevy_status kevy_phrase_claim(struct kevy_translation *effect)
{
    struct kevy_bytes group = kevy_read_blob(&effect->payload);
    struct kevy_bytes consumer = kevy_read_blob(&effect->payload);
    struct kevy_claim_times times;

    KEVY_TRY(read_struct(effect, &times, sizeof times));
    struct kevy_reader deliveries = kevy_reader_of(kevy_read_blob(&effect->payload));

    while (kevy_reader_has_more(&deliveries)) {
        kevy_begin_claim(effect->script, group, consumer);
        kevy_end_claim(effect->script, times.delivered_ms, add_alike(effect->script, &deliveries));
    }
    return deliveries.failed ? KEVY_CORRUPT : KEVY_OK;
}
