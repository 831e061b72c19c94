/* The effects on time series as commands. A rule's target has effects of its own, so what is done
 * to a source must not set its rules off again. */
#include "feed/translate_parts.h"
#include "keyspace/series_effects.h"
#include "keyspace/series_range.h"

static void say_definition(struct kevy_script *script, bool is_new,
                           const struct kevy_series_effect *effect)
{
    const struct kevy_series_settings *settings = &effect->settings;

    kevy_script_begin(script, is_new ? "TS.CREATE" : "TS.ALTER");
    kevy_script_option(script, "RETENTION", settings->retention_ms);
    if (is_new && settings->is_uncompressed)
        kevy_script_text(script, "UNCOMPRESSED");
    kevy_script_option(script, "CHUNK_SIZE", settings->chunk_bytes);
    kevy_script_text(script, "DUPLICATE_POLICY");
    kevy_script_text(script, kevy_duplicate_policy_names[settings->policy]);
    kevy_script_option(script, "IGNORE", settings->ignored_ms);
    kevy_script_score(script, settings->ignored_difference);
    kevy_script_text(script, "LABELS");
    for (struct kevy_reader labels = kevy_reader_of(effect->rest); kevy_reader_has_more(&labels);)
        kevy_script_word(script, kevy_read_blob(&labels));
}

static void say_point(struct kevy_script *script, const struct kevy_series_effect *effect)
{
    kevy_script_begin(script, "TS.ADD");
    kevy_script_number(script, effect->point.ms);
    kevy_script_score(script, effect->point.value);
    kevy_script_text(script, "ON_DUPLICATE");
    kevy_script_text(script, kevy_duplicate_policy_names[kevy_series_policy_of(effect)]);
}

static void say_deletion(struct kevy_script *script, struct kevy_period period)
{
    kevy_script_begin(script, "TS.DEL");
    kevy_script_number(script, period.from_ms);
    kevy_script_number(script, period.to_ms);
}

static void say_link(struct kevy_script *script, struct kevy_link link, struct kevy_bytes other)
{
    static const char *const keywords[KEVY_LINK_ACTIONS] = {
        [KEVY_SET_SOURCE] = "SOURCE",    [KEVY_DROP_SOURCE] = "NOSOURCE", [KEVY_SET_RULE] = "RULE",
        [KEVY_SET_FILLED_RULE] = "RULE", [KEVY_DROP_RULE] = "NORULE",
    };

    kevy_script_begin(script, "TS.LINK");
    kevy_script_text(script, keywords[link.action]);
    if (link.action != KEVY_DROP_SOURCE)
        kevy_script_word(script, other);
    if (link.action != KEVY_SET_RULE && link.action != KEVY_SET_FILLED_RULE)
        return;
    kevy_script_option(script, kevy_aggregator_names[link.terms.aggregator],
                       link.terms.grid.duration_ms);
    kevy_script_number(script, link.terms.grid.align_ms);
    if (link.action == KEVY_SET_FILLED_RULE)
        kevy_script_text(script, "FILL");
}

enum kevy_status kevy_phrase_series(struct kevy_translation *translation)
{
    enum kevy_effect_kind kind = translation->kind;
    struct kevy_script *script = translation->script;
    struct kevy_series_effect effect;

    if (!kevy_series_effect_read(kind, translation->payload, &effect))
        return KEVY_CORRUPT;
    if (kind == KEVY_EFFECT_SERIES_DEFINE)
        say_definition(script, translation->is_new, &effect);
    else if (kind == KEVY_EFFECT_SERIES_ADD)
        say_point(script, &effect);
    else if (kind == KEVY_EFFECT_SERIES_DELETE)
        say_deletion(script, effect.period);
    else
        say_link(script, effect.link, effect.rest);
    if ((effect.flags & KEVY_SERIES_HAS_RULES) != 0)
        kevy_script_text(script, "NORULES");
    return KEVY_OK;
}

struct rebuilt_points {
    struct kevy_script *script;
    int64_t last_ms;
};

static void rebuild_point(void *context, int64_t ms, const double *value)
{
    struct rebuilt_points *rebuilt = context;
    struct kevy_series_effect effect = { ms == rebuilt->last_ms ? KEVY_SERIES_KEEPS_BOTH : 0,
                                         .point = { ms, *value } };

    say_point(rebuilt->script, &effect);
    rebuilt->last_ms = ms;
}

static enum kevy_status rebuild_links(struct kevy_script *script, const struct kevy_key *key)
{
    struct kevy_bytes source;
    struct kevy_series_rule rule;

    for (size_t i = 0; i < kevy_series_rule_count(key); i++) {
        KEVY_TRY(kevy_series_rule_at(key, i, &rule));
        say_link(script, (struct kevy_link){ KEVY_SET_FILLED_RULE, rule.terms }, rule.target);
    }
    enum kevy_status status = kevy_series_source(key, &source);

    if (status == KEVY_OK)
        say_link(script, (struct kevy_link){ .action = KEVY_SET_SOURCE }, source);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

enum kevy_status kevy_rebuild_series(struct kevy_script *script, const struct kevy_key *key)
{
    struct kevy_series_effect definition = { .settings = *kevy_series_settings(key) };
    struct kevy_series_range all = kevy_series_range_of(KEVY_ALL_TIME);

    KEVY_TRY(kevy_series_labels(key, &definition.rest));
    say_definition(script, true, &definition);
    KEVY_TRY(kevy_series_visit(key, &all, rebuild_point, &(struct rebuilt_points){ script, -1 }));
    return rebuild_links(script, key);
}
