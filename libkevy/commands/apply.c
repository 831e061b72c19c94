#include "commands/apply.h"

#include "commands/arguments.h"
#include "commands/call.h"
#include "commands/errands.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "indexes/declarations.h"
#include "keyspace/db.h"
#include "keyspace/hint.h"
#include "keyspace/replay.h"
#include "keyspace/screen.h"

enum { EFFECTS_AT_ONCE = 256 };

/* An effect does not say which command made it, so its event is that of the plainest one. */
static const char *const events[KEVY_EFFECT_KINDS] = {
    [KEVY_EFFECT_PARCEL] = "restore",        [KEVY_EFFECT_STRING_SET] = "set",
    [KEVY_EFFECT_STRING_WRITE] = "setrange", [KEVY_EFFECT_STRING_PATCH] = "setbit",
    [KEVY_EFFECT_HLL_RAISE] = "pfadd",       [KEVY_EFFECT_HASH_SET] = "hset",
    [KEVY_EFFECT_HASH_SET_UNTIL] = "hset",   [KEVY_EFFECT_HASH_UPDATE] = "hset",
    [KEVY_EFFECT_HASH_DEADLINE] = "hexpire", [KEVY_EFFECT_LIST_PUSH_HEAD] = "lpush",
    [KEVY_EFFECT_LIST_PUSH_TAIL] = "rpush",  [KEVY_EFFECT_LIST_POP_HEAD] = "lpop",
    [KEVY_EFFECT_LIST_POP_TAIL] = "rpop",    [KEVY_EFFECT_LIST_SET] = "lset",
    [KEVY_EFFECT_LIST_INSERT] = "linsert",   [KEVY_EFFECT_LIST_TRIM] = "ltrim",
    [KEVY_EFFECT_LIST_REMOVE] = "lrem",      [KEVY_EFFECT_SET_ADD] = "sadd",
    [KEVY_EFFECT_SET_REMOVE] = "srem",       [KEVY_EFFECT_ZSET_ADD] = "zadd",
    [KEVY_EFFECT_ZSET_DELETE] = "zrem",      [KEVY_EFFECT_ZSET_DELETE_SPAN] = "zremrangebyrank",
    [KEVY_EFFECT_STREAM_ADD] = "xadd",       [KEVY_EFFECT_STREAM_DELETE] = "xdel",
    [KEVY_EFFECT_STREAM_HISTORY] = "xsetid", [KEVY_EFFECT_JSON_SET] = "json.set",
    [KEVY_EFFECT_JSON_DELETE] = "json.del",  [KEVY_EFFECT_JSON_APPEND] = "json.arrappend",
    [KEVY_EFFECT_JSON_MERGE] = "json.merge", [KEVY_EFFECT_SERIES_DEFINE] = "ts.create",
    [KEVY_EFFECT_SERIES_ADD] = "ts.add",     [KEVY_EFFECT_SERIES_DELETE] = "ts.del",
    [KEVY_EFFECT_SERIES_LINK] = "ts.alter",
};

/* Effects that are read together, so that the cache misses of their keys overlap. */
struct group {
    struct kevy_effect effects[EFFECTS_AT_ONCE];
    struct kevy_bytes members[EFFECTS_AT_ONCE];
    size_t count;
    struct kevy_hints hints;
    struct kevy_buffer scratch;
};

static enum kevy_status swap(struct kevy_db *db, struct kevy_reader payload)
{
    uint64_t other = kevy_read_varint(&payload);

    return other < KEVY_DATABASES ? kevy_db_swap(db, kevy_db_sibling(db, (unsigned)other))
                                  : KEVY_INVALID;
}

/* A declaration that cannot be taken up must not stay, or it would fail every later start too. The
 * next full copy brings them all anew. */
static enum kevy_status forget_if_unfit(struct kevy_catalog *catalog, enum kevy_status status)
{
    if (status != KEVY_CORRUPT)
        return status;
    KEVY_TRY(kevy_declarations_drop_all(catalog));
    return KEVY_INVALID;
}

/* Dropping one declaration may erase others, so the key need not be as the primary found it. A copy
 * brings declarations in no order, and so takes them up at its end. */
static enum kevy_status declare(struct kevy_db *db, struct kevy_effect effect,
                                struct kevy_buffer *scratch)
{
    struct kevy_catalog *catalog = kevy_catalog_of(db);
    bool is_live = db->keyspace->bookmark.wholeness == KEVY_WHOLE;
    struct kevy_key key;

    if (is_live)
        KEVY_TRY(kevy_declaration_drop(catalog, effect.key));
    KEVY_TRY(kevy_key_open(db, effect.key, &key));
    effect.before = kevy_key_exists(&key) ? KEVY_LASTING : KEVY_ABSENT;
    KEVY_TRY(kevy_replay_if_fitting(db, &effect, scratch));
    return is_live ? forget_if_unfit(catalog, kevy_declaration_take_up(catalog, effect.key))
                   : KEVY_OK;
}

static enum kevy_status apply_effect(struct kevy_keyspace *keyspace,
                                     const struct kevy_effect *effect, struct kevy_buffer *scratch)
{
    struct kevy_db *db = &keyspace->dbs[effect->db];

    KEVY_TRY(kevy_effect_screen(&keyspace->workbench, keyspace->seed, effect));
    if (effect->db == KEVY_SYSTEM_DB)
        return declare(db, *effect, scratch);
    keyspace->notifier.naming.name = events[effect->kind];
    switch (effect->kind) {
    case KEVY_EFFECT_FLUSH:
        return kevy_db_flush(db);
    case KEVY_EFFECT_FLUSH_ALL:
        return kevy_db_flush_all(db);
    case KEVY_EFFECT_SWAP:
        return swap(db, kevy_reader_of(effect->payload));
    default:
        return kevy_replay_if_fitting(db, effect, scratch);
    }
}

/* The first name that the effect looks up within its value, or NULL. */
static const struct kevy_bytes *member_of(const struct kevy_effect *effect, struct kevy_bytes *room)
{
    struct kevy_reader payload = kevy_reader_of(effect->payload);

    switch (effect->kind) {
    case KEVY_EFFECT_ZSET_ADD:
    case KEVY_EFFECT_HASH_SET_UNTIL:
        kevy_read_varint(&payload);
        break;
    case KEVY_EFFECT_ZSET_DELETE:
    case KEVY_EFFECT_HASH_SET:
    case KEVY_EFFECT_HASH_UPDATE:
    case KEVY_EFFECT_HASH_DELETE:
    case KEVY_EFFECT_SET_ADD:
    case KEVY_EFFECT_SET_REMOVE:
        break;
    default:
        return NULL;
    }
    *room = kevy_read_blob(&payload);
    return room;
}

KEVY_HOT_LOOP static bool read_group(struct kevy_keyspace *keyspace, struct kevy_reader *effects,
                                     struct group *group)
{
    group->hints.count = 0;
    for (group->count = 0; group->count < EFFECTS_AT_ONCE && kevy_reader_has_more(effects);) {
        struct kevy_bytes *room = &group->members[group->count];
        struct kevy_effect *effect = &group->effects[group->count++];

        if (!kevy_effect_read(effects, effect))
            return false;
        kevy_hints_add(&group->hints, &keyspace->dbs[effect->db], effect->key,
                       member_of(effect, room));
    }
    kevy_hints_finish(&group->hints);
    return true;
}

/* No KEVY_HOT_LOOP: with every type's code in one function, a link takes minutes. */
static enum kevy_status apply_groups(struct kevy_keyspace *keyspace, struct kevy_reader effects,
                                     struct group *group)
{
    while (kevy_reader_has_more(&effects)) {
        if (!read_group(keyspace, &effects, group))
            return KEVY_INVALID;
        for (size_t i = 0; i < group->count; i++) {
            keyspace->hint = &group->hints.items[i];
            if (keyspace->values.pool.has_searched_map)
                kevy_hint_fetch_members(keyspace->hint);
            keyspace->values.pool.has_searched_map = false;
            KEVY_TRY(apply_effect(keyspace, &group->effects[i], &group->scratch));
        }
    }
    return KEVY_OK;
}

/* The keys of a copy are no news to subscribers, and no reader waits while they are loaded. */
static enum kevy_status apply_effects(struct kevy_keyspace *keyspace, struct kevy_bytes effects)
{
    struct kevy_notifier *notifier = &keyspace->notifier;
    unsigned classes = notifier->classes;
    bool is_copy = keyspace->bookmark.wholeness != KEVY_WHOLE;
    struct group group;

    group.scratch = (struct kevy_buffer){ 0 };
    if (is_copy)
        notifier->classes = 0;
    kevy_heap_allow_stalls(keyspace->values.pool.heap, is_copy);
    enum kevy_status status = apply_groups(keyspace, kevy_reader_of(effects), &group);

    kevy_heap_allow_stalls(keyspace->values.pool.heap, false);
    notifier->classes = classes;
    notifier->naming.name = NULL;
    keyspace->hint = NULL;
    kevy_buffer_free(&group.scratch);
    return status;
}

/* Those of an unfinished copy may lack what they refer to, so no start must take them up. */
static enum kevy_status forget_copied_declarations(struct kevy_db *db)
{
    if (db->keyspace->bookmark.wholeness != KEVY_FILLING)
        return KEVY_OK;
    return kevy_declarations_drop_all(kevy_catalog_of(db));
}

static enum kevy_status begin_copy(struct kevy_call *call, struct kevy_apply_facts facts)
{
    bool is_import = facts.step == KEVY_APPLY_BEGIN_IMPORT;

    KEVY_TRY(is_import ? forget_copied_declarations(call->db)
                       : kevy_declarations_drop_all(kevy_catalog_of(call->db)));
    KEVY_TRY(kevy_db_flush_all(call->db));
    return kevy_bookmark_store(call->db->keyspace,
                               (struct kevy_bookmark){
                                   .tenure = facts.tenure,
                                   .wholeness = is_import ? KEVY_IMPORTING : KEVY_FILLING,
                               });
}

static bool may_follow(uint64_t step, struct kevy_bookmark bookmark)
{
    if (step == KEVY_APPLY_WRITES)
        return bookmark.wholeness == KEVY_WHOLE;
    if (step == KEVY_APPLY_END_COPY)
        return bookmark.wholeness == KEVY_FILLING;
    if (step == KEVY_APPLY_END_IMPORT)
        return bookmark.wholeness == KEVY_IMPORTING;
    return kevy_bookmark_is_loading(bookmark);
}

static enum kevy_status take_step(struct kevy_call *call, struct kevy_apply_facts facts)
{
    struct kevy_keyspace *keyspace = call->db->keyspace;
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    bool is_of_copy = facts.step != KEVY_APPLY_WRITES;

    if (facts.step == KEVY_APPLY_BEGIN_COPY || facts.step == KEVY_APPLY_BEGIN_IMPORT)
        return begin_copy(call, facts);
    if (!may_follow(facts.step, keyspace->bookmark))
        return KEVY_INVALID;
    KEVY_TRY(apply_effects(keyspace, call->argv[2]));
    if (facts.step == KEVY_APPLY_END_COPY)
        KEVY_TRY(forget_if_unfit(catalog, kevy_declarations_restore(catalog)));
    if (facts.step == KEVY_APPLY_COPY || (!is_of_copy && call->errands->shard != 0))
        return KEVY_OK;
    return kevy_bookmark_store(keyspace,
                               (struct kevy_bookmark){ facts.token, facts.tenure, KEVY_WHOLE });
}

enum kevy_status kevy_apply_miss(struct kevy_keyspace *keyspace)
{
    KEVY_TRY(forget_copied_declarations(&keyspace->dbs[KEVY_SYSTEM_DB]));
    return kevy_bookmark_break(keyspace);
}

static enum kevy_status refuse(struct kevy_call *call)
{
    struct kevy_keyspace *keyspace = call->db->keyspace;
    struct kevy_error cause = keyspace->error;

    keyspace->error.message[0] = '\0';
    KEVY_TRY(kevy_apply_miss(keyspace));
    return KEVY_REFUSE(call, "ERR the primary's writes do not fit the data of shard %u%s%s",
                       call->errands->shard, cause.message[0] != '\0' ? ": " : "", cause.message);
}

static enum kevy_status cmd_apply(struct kevy_call *call)
{
    struct kevy_apply_facts facts;

    KEVY_TRY(kevy_struct_of(call->argv[1], &facts, sizeof facts));
    enum kevy_status status = take_step(call, facts);

    if (status == KEVY_OK)
        return kevy_reply_ok(call->reply);
    if (kevy_status_is_failure(status))
        return status;
    return refuse(call);
}

const struct kevy_command kevy_apply_commands[] = {
    { .name = KEVY_APPLY_COMMAND,
      .run = cmd_apply,
      .merge = kevy_merge_same,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_ALL_SHARDS },
    { 0 },
};
