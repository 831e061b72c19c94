/* Commands of every family, and the text of queries. */
#include <stdlib.h>

#include "keyspace/string.h"
#include "tests/fuzz/lines.h"
#include "tests/fuzz/probe.h"

static enum kevy_status note_length(void *longest, uint64_t place, struct kevy_key *key)
{
    (void)place;
    if (kevy_key_type(key) == KEVY_TYPE_STRING)
        *(size_t *)longest = kevy_max(*(size_t *)longest, kevy_string_length(key));
    return KEVY_OK;
}

static struct kevy_bytes digest_of(struct rig *rig)
{
    rig->next.db = 0;
    rig->next.resp3 = false;
    return RIG_RUN(rig, KEVY_BYTES("PREFIX.DIGEST"), KEVY_BYTES(""));
}

/* Its effects alone must lead to the same data. */
static void check_replica(struct rig *primary)
{
    struct kevy_buffer effects = { 0 };
    struct rig replica = { 0 };

    rig_put_effects(primary, &effects);
    rig_open(&replica, 1);
    replica.next.time_ms = primary->next.time_ms;
    if (probe_apply(&replica, KEVY_APPLY_WRITES, kevy_buffer_bytes(&effects)))
        EXPECT(kevy_bytes_equal(digest_of(primary), digest_of(&replica)));
    else
        EXPECT(replica.failure == KEVY_NO_MEMORY);
    rig_close(&replica);
    kevy_buffer_free(&effects);
}

static void run_commands(struct kevy_bytes script)
{
    struct rig rig = { 0 };
    size_t longest = 0;

    rig_open(&rig, lines_shard_count(script));
    lines_run(&rig, script);
    probe_screening(&rig);
    rig_each_key(&rig, note_length, &longest);
    EXPECT(rig.failure != KEVY_CORRUPT);
    if (rig.shard_count == 1 && rig.failure == KEVY_OK && longest < KEVY_MIB)
        check_replica(&rig);
    rig_close(&rig);
}

const struct target commands_target = { "commands", run_commands, .form = OF_COMMANDS };

static const char catalog[] =
    "TABLE.DECLARE t PREFIX r: PK n COLUMN n i64 COLUMN x f64 COLUMN s str INDEX n unique "
    "INDEX x range VALUES n s ORDERPATH p ON s THEN n DESC VALUES x\n"
    "IDX.CREATE s ON PREFIX r: FIELD s TYPE str KIND range VALUES n x TYPES i64 f64\n"
    "IDX.CREATE agg ON PREFIX r: FIELD x TYPE f64 KIND agg GROUPBY s\n"
    "IDX.CREATE text ON PREFIX r: FIELDS a b WEIGHTS 2 1 TYPE str KIND text WITH POSITIONS "
    "VALUES n s TYPES i64 str\n"
    "IDX.CREATE ann ON PREFIX r: FIELD v TYPE vector KIND ann DIM 2 VALUES n TYPES i64\n"
    "VIEW.CREATE view QUERY ( DIFF t.n RANGE 0 9 s EQ b ) ORDER BY t.x DESC VIA r:{key.1}\n"
    "VIEW.CREATE top QUERY ( OR t.x RANGE 0 9 s EQ a ) ORDER BY t.n MODE materialized TOPK 2\n"
    "REPEAT 6 HSET r:# n # x 0.# s a a 'red shoes and red socks' b word# v csv:1,#\n"
    "REPEAT 6 HSET r:1# n 1# x -# s b a '東京都の天気 Straße' b 'running shoes' v csv:#,0\n"
    "JSON.SET r:j $ '{\"n\":7,\"x\":1e300,\"s\":\"\",\"a\":\"red\",\"v\":[0,0]}'\n"
    "SLEEP 1\n";

static void run_if_query(void *rig, const struct kevy_bytes *argv, size_t argc)
{
    const struct kevy_registered *entry = kevy_registry_find(rig_registry(), argv[0]);
    struct kevy_bytes *copies = calloc(argc, sizeof *copies);

    for (size_t i = 0; i < argc; i++)
        copies[i] = exact_copy(argv[i]);
    if (entry != NULL && (entry->command->flags & KEVY_CMD_READONLY) != 0)
        rig_run(rig, copies, argc);
    for (size_t i = 0; i < argc; i++)
        free((void *)copies[i].data);
    free(copies);
}

/* They only read, so one rig serves them all. */
static void run_queries(struct kevy_bytes script)
{
    static struct rig rig;

    if (rig.shard_count == 0) {
        rig_open(&rig, 2);
        lines_run(&rig, kevy_bytes_of(catalog));
    }
    lines_each(script, run_if_query, &rig);
    EXPECT(rig.failure == KEVY_OK);
}

const struct target queries_target = { "queries", run_queries, .form = OF_WORDS };
