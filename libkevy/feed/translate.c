#include "feed/translate_parts.h"
#include "keyspace/list.h"
#include "keyspace/zset.h"
#include "values/hll_estimate.h"

/* As much of a list of blobs as goes into one command. */
struct portion {
    struct kevy_reader blobs;
    int64_t count; /* of items, each of which is `step` blobs */
};

static bool take_portion(struct kevy_translation *effect, struct portion *portion_out)
{
    struct kevy_reader *list = &effect->payload;
    const char *start = list->at;
    int64_t count = 0;

    for (; kevy_reader_has_more(list) && (size_t)(list->at - start) < KEVY_PORTION_BYTES; count++) {
        for (size_t i = 0; i < effect->step; i++)
            kevy_read_blob(list);
    }
    *portion_out = (struct portion){ { .at = start, .end = list->at }, count };
    return count > 0;
}

static void add_blobs(struct kevy_script *script, struct kevy_reader blobs)
{
    while (kevy_reader_has_more(&blobs))
        kevy_script_word(script, kevy_read_blob(&blobs));
}

static int64_t read_number(struct kevy_translation *effect)
{
    return (int64_t)kevy_read_varint(&effect->payload);
}

static enum kevy_status phrase_key(struct kevy_translation *effect)
{
    kevy_script_begin(effect->script, effect->name);
    return KEVY_OK;
}

static enum kevy_status phrase_number(struct kevy_translation *effect)
{
    kevy_script_begin(effect->script, effect->name);
    kevy_script_number(effect->script, read_number(effect));
    return KEVY_OK;
}

static enum kevy_status phrase_number_and_rest(struct kevy_translation *effect)
{
    KEVY_TRY(phrase_number(effect));
    kevy_script_word(effect->script, kevy_reader_rest(&effect->payload));
    return KEVY_OK;
}

static enum kevy_status phrase_list(struct kevy_translation *effect)
{
    struct portion portion;

    while (take_portion(effect, &portion)) {
        kevy_script_begin(effect->script, effect->name);
        add_blobs(effect->script, portion.blobs);
    }
    return KEVY_OK;
}

/* The first index and the last. One that ends before it starts stands for nothing. */
static enum kevy_status phrase_span(struct kevy_translation *effect)
{
    int64_t first = read_number(effect);
    int64_t count = read_number(effect);

    kevy_script_begin(effect->script, effect->name);
    kevy_script_number(effect->script, count > 0 ? first : 1);
    kevy_script_number(effect->script, count > 0 ? first + count - 1 : 0);
    return KEVY_OK;
}

static enum kevy_status phrase_flush(struct kevy_translation *effect)
{
    kevy_script_begin_bare(effect->script, effect->name);
    return KEVY_OK;
}

static enum kevy_status phrase_flush_all(struct kevy_translation *effect)
{
    effect->script->subject.db = KEVY_EVERY_DB;
    return phrase_flush(effect);
}

static enum kevy_status phrase_swap(struct kevy_translation *effect)
{
    unsigned db = effect->script->subject.db;

    effect->script->subject.db = KEVY_EVERY_DB;
    kevy_script_begin_bare(effect->script, effect->name);
    kevy_script_number(effect->script, db);
    kevy_script_number(effect->script, read_number(effect));
    return KEVY_OK;
}

void kevy_say_deadline(struct kevy_script *script, int64_t deadline_ms)
{
    kevy_script_begin(script, deadline_ms != KEVY_NO_DEADLINE ? "PEXPIREAT" : "PERSIST");
    if (deadline_ms != KEVY_NO_DEADLINE)
        kevy_script_number(script, deadline_ms);
}

static enum kevy_status phrase_deadline(struct kevy_translation *effect)
{
    kevy_say_deadline(effect->script, read_number(effect));
    return KEVY_OK;
}

static enum kevy_status phrase_string(struct kevy_translation *effect)
{
    int64_t deadline_ms = read_number(effect);

    kevy_script_begin(effect->script, effect->name);
    kevy_script_word(effect->script, kevy_reader_rest(&effect->payload));
    if (deadline_ms != KEVY_NO_DEADLINE)
        kevy_script_option(effect->script, "PXAT", deadline_ms);
    return KEVY_OK;
}

/* Appending nothing changes no string, but it creates a missing one, which SETRANGE would not. */
static void say_range(struct kevy_translation *effect, int64_t offset, struct kevy_bytes bytes)
{
    if (bytes.len == 0 && !effect->is_new)
        return;
    kevy_script_begin(effect->script, bytes.len > 0 ? effect->name : "SET");
    if (bytes.len > 0)
        kevy_script_number(effect->script, offset);
    kevy_script_word(effect->script, bytes);
}

static enum kevy_status phrase_range(struct kevy_translation *effect)
{
    int64_t offset = read_number(effect);

    say_range(effect, offset, kevy_reader_rest(&effect->payload));
    return KEVY_OK;
}

static enum kevy_status phrase_patches(struct kevy_translation *effect)
{
    while (kevy_reader_has_more(&effect->payload)) {
        int64_t offset = read_number(effect);

        say_range(effect, offset, kevy_read_blob(&effect->payload));
    }
    return KEVY_OK;
}

/* The log has not kept the elements, so these are others that cast the same votes. */
static enum kevy_status phrase_votes(struct kevy_translation *effect)
{
    kevy_script_begin(effect->script, effect->name);
    while (kevy_reader_has_more(&effect->payload)) {
        struct kevy_hll_vote vote;

        kevy_read_struct(&effect->payload, &vote, sizeof vote);
        if (vote.rank < 1 || vote.rank > KEVY_HLL_RANK_MAX)
            return KEVY_CORRUPT;
        uint64_t element = kevy_hll_element_for(vote);

        kevy_script_word(effect->script, KEVY_BYTES_OF_STRUCT(element));
    }
    return KEVY_OK;
}

/* `option` may be NULL, and the deadline KEVY_NO_DEADLINE. */
static enum kevy_status say_fields(struct kevy_translation *effect, const char *option,
                                   int64_t deadline_ms)
{
    struct portion portion;

    while (take_portion(effect, &portion)) {
        kevy_script_begin(effect->script, effect->name);
        if (option != NULL)
            kevy_script_text(effect->script, option);
        if (deadline_ms != KEVY_NO_DEADLINE)
            kevy_script_number(effect->script, deadline_ms);
        kevy_script_option(effect->script, "FIELDS", portion.count);
        add_blobs(effect->script, portion.blobs);
    }
    return KEVY_OK;
}

static enum kevy_status phrase_timed_fields(struct kevy_translation *effect)
{
    return say_fields(effect, "PXAT", read_number(effect));
}

static enum kevy_status phrase_updated_fields(struct kevy_translation *effect)
{
    return say_fields(effect, "KEEPTTL", KEVY_NO_DEADLINE);
}

static enum kevy_status phrase_field_deadlines(struct kevy_translation *effect)
{
    int64_t deadline_ms = read_number(effect);

    effect->name = deadline_ms != KEVY_NO_DEADLINE ? "HPEXPIREAT" : "HPERSIST";
    return say_fields(effect, NULL, deadline_ms);
}

static enum kevy_status phrase_insertion(struct kevy_translation *effect)
{
    kevy_script_begin(effect->script, effect->name);
    kevy_script_text(effect->script, read_number(effect) % 2 == 1 ? "AFTER" : "BEFORE");
    add_blobs(effect->script, effect->payload);
    return KEVY_OK;
}

static enum kevy_status phrase_removal(struct kevy_translation *effect)
{
    int64_t number = read_number(effect);

    kevy_script_begin(effect->script, effect->name);
    kevy_script_number(effect->script, number % 2 == KEVY_LIST_TAIL ? -(number / 2) : number / 2);
    kevy_script_word(effect->script, kevy_reader_rest(&effect->payload));
    return KEVY_OK;
}

static void add_conditions(struct kevy_script *script, int64_t conditions)
{
    static const struct {
        enum kevy_zset_condition bit;
        const char *word;
    } names[] = { { KEVY_ZSET_ONLY_NEW, "NX" },
                  { KEVY_ZSET_ONLY_EXISTING, "XX" },
                  { KEVY_ZSET_ONLY_GREATER, "GT" },
                  { KEVY_ZSET_ONLY_LESS, "LT" } };

    for (size_t i = 0; i < KEVY_COUNT_OF(names); i++) {
        if ((conditions & names[i].bit) != 0)
            kevy_script_text(script, names[i].word);
    }
}

static enum kevy_status phrase_scores(struct kevy_translation *effect)
{
    int64_t conditions = read_number(effect);
    struct kevy_scored scored;
    struct portion portion;

    while (take_portion(effect, &portion)) {
        kevy_script_begin(effect->script, effect->name);
        add_conditions(effect->script, conditions);
        while (kevy_scored_next(&portion.blobs, &scored)) {
            kevy_script_score(effect->script, scored.score);
            kevy_script_word(effect->script, scored.member);
        }
    }
    return KEVY_OK;
}

static const struct {
    kevy_phraser *phrase;
    const char *name; /* of the command or subcommand */
    size_t step; /* the blobs of one item in its list; of a stream, the names that come first */
} kinds[KEVY_EFFECT_KINDS] = {
    [KEVY_EFFECT_FLUSH] = { phrase_flush, "FLUSHDB", 0 },
    [KEVY_EFFECT_FLUSH_ALL] = { phrase_flush_all, "FLUSHALL", 0 },
    [KEVY_EFFECT_SWAP] = { phrase_swap, "SWAPDB", 0 },
    [KEVY_EFFECT_DELETE] = { phrase_key, "DEL", 0 },
    [KEVY_EFFECT_DEADLINE] = { phrase_deadline, NULL, 0 },
    [KEVY_EFFECT_PARCEL] = { kevy_phrase_parcel, NULL, 0 },
    [KEVY_EFFECT_STRING_SET] = { phrase_string, "SET", 0 },
    [KEVY_EFFECT_STRING_WRITE] = { phrase_range, "SETRANGE", 0 },
    [KEVY_EFFECT_STRING_PATCH] = { phrase_patches, "SETRANGE", 0 },
    [KEVY_EFFECT_HLL_RAISE] = { phrase_votes, "PFADD", 0 },
    [KEVY_EFFECT_HASH_SET] = { phrase_list, "HSET", 2 },
    [KEVY_EFFECT_HASH_SET_UNTIL] = { phrase_timed_fields, "HSETEX", 2 },
    [KEVY_EFFECT_HASH_UPDATE] = { phrase_updated_fields, "HSETEX", 2 },
    [KEVY_EFFECT_HASH_DELETE] = { phrase_list, "HDEL", 1 },
    [KEVY_EFFECT_HASH_DEADLINE] = { phrase_field_deadlines, NULL, 1 },
    [KEVY_EFFECT_HASH_EXPIRE] = { phrase_list, "HDEL", 1 },
    [KEVY_EFFECT_LIST_PUSH_HEAD] = { phrase_list, "LPUSH", 1 },
    [KEVY_EFFECT_LIST_PUSH_TAIL] = { phrase_list, "RPUSH", 1 },
    [KEVY_EFFECT_LIST_POP_HEAD] = { phrase_number, "LPOP", 0 },
    [KEVY_EFFECT_LIST_POP_TAIL] = { phrase_number, "RPOP", 0 },
    [KEVY_EFFECT_LIST_SET] = { phrase_number_and_rest, "LSET", 0 },
    [KEVY_EFFECT_LIST_INSERT] = { phrase_insertion, "LINSERT", 0 },
    [KEVY_EFFECT_LIST_TRIM] = { phrase_span, "LTRIM", 0 },
    [KEVY_EFFECT_LIST_REMOVE] = { phrase_removal, "LREM", 0 },
    [KEVY_EFFECT_SET_ADD] = { phrase_list, "SADD", 1 },
    [KEVY_EFFECT_SET_REMOVE] = { phrase_list, "SREM", 1 },
    [KEVY_EFFECT_ZSET_ADD] = { phrase_scores, "ZADD", 2 },
    [KEVY_EFFECT_ZSET_DELETE] = { phrase_list, "ZREM", 1 },
    [KEVY_EFFECT_ZSET_DELETE_SPAN] = { phrase_span, "ZREMRANGEBYRANK", 0 },
    [KEVY_EFFECT_JSON_SET] = { kevy_phrase_document, "JSON.SET", 0 },
    [KEVY_EFFECT_JSON_DELETE] = { kevy_phrase_document, "JSON.DEL", 0 },
    [KEVY_EFFECT_JSON_APPEND] = { kevy_phrase_document, "JSON.ARRAPPEND", 0 },
    [KEVY_EFFECT_JSON_MERGE] = { kevy_phrase_document, "JSON.MERGE", 0 },
    [KEVY_EFFECT_SERIES_DEFINE] = { kevy_phrase_series, NULL, 0 },
    [KEVY_EFFECT_SERIES_ADD] = { kevy_phrase_series, NULL, 0 },
    [KEVY_EFFECT_SERIES_DELETE] = { kevy_phrase_series, NULL, 0 },
    [KEVY_EFFECT_SERIES_LINK] = { kevy_phrase_series, NULL, 0 },
    [KEVY_EFFECT_STREAM_ADD] = { kevy_phrase_entry, "XADD", 0 },
    [KEVY_EFFECT_STREAM_TRIM] = { kevy_phrase_stream_trim, NULL, 0 },
    [KEVY_EFFECT_STREAM_DELETE] = { kevy_phrase_ids, "XDEL", 0 },
    [KEVY_EFFECT_STREAM_HISTORY] = { kevy_phrase_history, NULL, 0 },
    [KEVY_EFFECT_GROUP_CREATE] = { kevy_phrase_progress, "CREATE", 0 },
    [KEVY_EFFECT_GROUP_SET] = { kevy_phrase_progress, "SETID", 0 },
    [KEVY_EFFECT_GROUP_ADVANCE] = { kevy_phrase_progress, "SETID", 0 },
    [KEVY_EFFECT_GROUP_DESTROY] = { kevy_phrase_party, "DESTROY", 1 },
    [KEVY_EFFECT_CONSUMER_CREATE] = { kevy_phrase_party, "CREATECONSUMER", 2 },
    [KEVY_EFFECT_CONSUMER_DELETE] = { kevy_phrase_party, "DELCONSUMER", 2 },
    [KEVY_EFFECT_PENDING_CLAIM] = { kevy_phrase_claim, NULL, 0 },
    [KEVY_EFFECT_PENDING_REMOVE] = { kevy_phrase_ids, "XACK", 1 },
};

bool kevy_translator_knows(enum kevy_effect_kind kind)
{
    return kinds[kind].phrase != NULL;
}

enum kevy_status kevy_translate_as(const struct kevy_translation *effect,
                                   enum kevy_effect_kind kind, struct kevy_bytes payload)
{
    struct kevy_translation translation = *effect;

    if (!kevy_translator_knows(kind))
        return KEVY_CORRUPT;
    translation.kind = kind;
    translation.payload = kevy_reader_of(payload);
    translation.name = kinds[kind].name;
    translation.step = kinds[kind].step;
    KEVY_TRY(kinds[kind].phrase(&translation));
    return translation.payload.failed ? KEVY_CORRUPT : KEVY_OK;
}

enum kevy_status kevy_translate(struct kevy_translator *translator, const struct kevy_frame *frame,
                                struct kevy_script *script)
{
    struct kevy_translation translation = { .translator = translator, .script = script };
    struct kevy_reader effects = kevy_reader_of(frame->payload);
    uint64_t position = frame->header.position;
    struct kevy_effect effect;

    while (kevy_reader_has_more(&effects)) {
        if (!kevy_effect_read(&effects, &effect))
            return KEVY_CORRUPT;
        position += effect.position_step;
        script->subject = (struct kevy_subject){ position, effect.db, effect.key };
        translation.is_new = effect.before == KEVY_ABSENT;
        if (effect.db != KEVY_SYSTEM_DB)
            KEVY_TRY(kevy_translate_as(&translation, effect.kind, effect.payload));
    }
    return kevy_script_has_failed(script) ? KEVY_NO_MEMORY : KEVY_OK;
}
