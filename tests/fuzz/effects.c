/* What a log or a primary says: effects of every kind, and whole values with their pieces. */
#include "feed/translate.h"
#include "keyspace/parcel.h"
#include "tests/fuzz/lines.h"
#include "tests/fuzz/probe.h"

/* The feed reads what a replica has logged. */
static void translate_log(struct rig *rig)
{
    struct kevy_translator translator = { .seed = RIG_SEED };
    struct kevy_script script = { 0 };
    struct kevy_buffer effects = { 0 };

    rig_put_effects(rig, &effects);
    struct kevy_frame frame = { .payload = kevy_buffer_bytes(&effects) };

    EXPECT(kevy_translate(&translator, &frame, &script) != KEVY_CORRUPT);
    kevy_translator_free(&translator);
    kevy_script_free(&script);
    kevy_buffer_free(&effects);
}

static void run_effects(struct kevy_bytes effects)
{
    struct rig rig = { 0 };

    rig_open(&rig, 1);
    if (probe_apply(&rig, KEVY_APPLY_WRITES, effects)) {
        translate_log(&rig);
        rig_settle(&rig);
        probe_keys(&rig);
    }
    EXPECT(rig.failure != KEVY_CORRUPT);
    rig_close(&rig);
}

static void derive_effects(struct kevy_bytes script, struct sink *sink)
{
    struct kevy_buffer effects = { 0 };
    struct rig rig = { 0 };

    lines_run_alone(&rig, script);
    rig_put_effects(&rig, &effects);
    sink_take_buffer(sink, &effects);
    rig_close(&rig);
}

const struct target effects_target = { "effects", run_effects, .derive = derive_effects };

static void run_value(struct kevy_bytes parcel)
{
    struct kevy_effect effect = { KEVY_EFFECT_PARCEL, .key = KEVY_BYTES("k"), .payload = parcel };
    struct kevy_buffer bytes = { 0 };
    char *room = kevy_buffer_reserve(&bytes, KEVY_EFFECT_OVERHEAD_MAX + 1 + parcel.len);

    EXPECT(room != NULL);
    kevy_buffer_end_at(&bytes, kevy_bytes_copy(kevy_effect_write_head(room, &effect), parcel));
    run_effects(kevy_buffer_bytes(&bytes));
    kevy_buffer_free(&bytes);
}

static enum kevy_status take_parcel(void *sink, uint64_t place, struct kevy_key *key)
{
    struct kevy_buffer parcel = { 0 };
    enum kevy_status status = kevy_parcel_pack(key, &parcel);

    (void)place;
    sink_take_buffer(sink, &parcel);
    return status;
}

static void derive_values(struct kevy_bytes script, struct sink *sink)
{
    struct rig rig = { 0 };

    lines_run_alone(&rig, script);
    rig_each_key(&rig, take_parcel, sink);
    rig_close(&rig);
}

const struct target values_target = { "values", run_value, .derive = derive_values };
