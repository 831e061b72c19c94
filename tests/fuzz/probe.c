#include "tests/fuzz/probe.h"

#include "commands/arguments.h"
#include "keyspace/parcel.h"
#include "keyspace/screen.h"
#include "keyspace/string.h"
#include "keyspace/workbench.h"
#include "protocol/answer.h"
#include "replication/shipment.h"
#include "tests/fuzz/lines.h"

enum { MOST_KEYS = 3 };

static const char *const scripts[KEVY_TYPES] = {
    [KEVY_TYPE_STRING] =
        "GETRANGE k -20000 -1\nPFCOUNT k\nPFADD k a\nSETRANGE k 17000 a\nAPPEND k a",
    [KEVY_TYPE_HASH] = "HGETALL k\nHRANDFIELD k 2\nHSET k a 1 b %3000\nHPEXPIRE k 5 FIELDS 1 a\n"
                       "SLEEP 9\nHSET k c %9000\nHDEL k a b c f f1\nHSCAN k 0",
    [KEVY_TYPE_LIST] =
        "LRANGE k 0 -1\nLPUSH k a\nLSET k 1 bb\nRPUSH k %3000\nLINSERT k AFTER bb c\n"
        "LREM k 0 a\nLTRIM k 1 -2\nRPOP k 2",
    [KEVY_TYPE_SET] =
        "SMEMBERS k\nSRANDMEMBER k 2\nSADD k 70000 a\nSADD k %9000\nSREM k a\nSPOP k 2",
    [KEVY_TYPE_ZSET] =
        "ZRANGE k 0 -1 WITHSCORES\nZRANDMEMBER k 2\nZINCRBY k 1 a\nZADD k 2 %11000\n"
        "ZRANK k a\nZCOUNT k 0 5\nGEOSEARCH k FROMLONLAT 1 1 BYRADIUS 9999 km\nZPOPMAX k 2",
    [KEVY_TYPE_STREAM] = "XINFO STREAM k FULL\nXADD k * f v\nXREADGROUP GROUP g c STREAMS k >\n"
                         "XPENDING k g\nXAUTOCLAIM k g d 0 0\nXINFO CONSUMERS k g\nXINFO GROUPS k\n"
                         "XGROUP DELCONSUMER k g c\nXTRIM k MAXLEN ~ 1\nXGROUP DESTROY k g",
    [KEVY_TYPE_DOCUMENT] = "JSON.GET k\nJSON.NUMINCRBY k $.n 1\nJSON.ARRAPPEND k $.a 1\n"
                           "JSON.DEL k $.a[0]\nJSON.MERGE k $ '{\"o\":{\"x\":1}}'",
    [KEVY_TYPE_SERIES] = "TS.INFO k DEBUG\nTS.RANGE k - + AGGREGATION twa 10\nTS.ADD k * 1\n"
                         "TS.ADD k 5 1 ON_DUPLICATE sum\nTS.DEL k 3 20\nTS.REVRANGE k - +",
};

static enum kevy_status screen_key(void *workbench, uint64_t place, struct kevy_key *key)
{
    struct kevy_buffer parcel = { 0 };
    enum kevy_status status = kevy_parcel_pack(key, &parcel);
    struct kevy_effect effect = { KEVY_EFFECT_PARCEL, .payload = kevy_buffer_bytes(&parcel) };

    (void)place;
    if (status == KEVY_OK && !parcel.failed)
        EXPECT(kevy_effect_screen(workbench, RIG_SEED, &effect) != KEVY_INVALID);
    kevy_buffer_free(&parcel);
    return status;
}

void probe_screening(struct rig *rig)
{
    static struct kevy_keyspace *workbench;

    rig_each_key(rig, screen_key, (void *)&workbench);
}

/* Appends its type and its name. A sparse string may be long, and then costs too much to read. */
static enum kevy_status list_key(void *list, uint64_t place, struct kevy_key *key)
{
    (void)place;
    if (kevy_key_type(key) == KEVY_TYPE_STRING && kevy_string_length(key) > KEVY_MIB)
        return KEVY_OK;
    kevy_put_varint(list, kevy_key_type(key));
    kevy_put_blob(list, key->name);
    return KEVY_OK;
}

void probe_keys(struct rig *rig)
{
    struct kevy_buffer list = { 0 };

    probe_screening(rig);
    rig_each_key(rig, list_key, &list);
    struct kevy_reader keys = kevy_reader_of(kevy_buffer_bytes(&list));

    for (int i = 0; i < MOST_KEYS && kevy_reader_has_more(&keys); i++) {
        const char *script = scripts[kevy_read_varint(&keys)];
        struct kevy_bytes name = kevy_read_blob(&keys);

        EXPECT(script != NULL);
        RIG_RUN(rig, KEVY_BYTES("DUMP"), name);
        RIG_RUN(rig, KEVY_BYTES("PTTL"), name);
        RIG_RUN(rig, KEVY_BYTES("RENAME"), name, KEVY_BYTES("k"));
        lines_run(rig, kevy_bytes_of(script));
        probe_screening(rig);
    }
    kevy_buffer_free(&list);
}

bool probe_apply(struct rig *rig, enum kevy_apply_step step, struct kevy_bytes effects)
{
    struct kevy_shipment shipment = { .facts.step = step };
    struct kevy_error error;
    bool is_applied = kevy_shipment_deal(&shipment, effects, rig->shard_count, &error) == KEVY_OK;

    for (unsigned shard = 0; shard < rig->shard_count && is_applied; shard++) {
        struct kevy_bytes argv[] = { KEVY_BYTES(KEVY_APPLY_COMMAND),
                                     KEVY_BYTES_OF_STRUCT(shipment.facts),
                                     exact_copy(kevy_buffer_bytes(&shipment.parts[shard])) };
        struct kevy_request request = { kevy_registry_find_any(rig_registry(), argv[0]), argv,
                                        KEVY_COUNT_OF(argv), .sender = KEVY_FROM_UPSTREAM };

        is_applied = !kevy_answer_is_error(rig_run_on(rig, shard, request));
        free((void *)argv[2].data);
    }
    kevy_shipment_free(&shipment);
    return is_applied && rig->failure == KEVY_OK;
}
