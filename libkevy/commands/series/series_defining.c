/* Commands that define series and the rules between them. */
#include "commands/access/needs.h"
#include "commands/blocking.h"
#include "commands/groups.h"
#include "commands/series/series_outline.h"
#include "commands/series/series_text.h"

static enum kevy_status create(struct kevy_call *call, struct kevy_error *error)
{
    struct kevy_series_options options = kevy_series_default_options();
    struct kevy_words words = kevy_words_from(call, 2, error);
    struct kevy_key key;

    KEVY_TRY(kevy_series_options_parse(&words, KEVY_TAKES_ENCODING, &options));
    KEVY_TRY(kevy_outline_first(call, &key));
    if (kevy_key_exists(&key))
        return KEVY_SERIES_REFUSAL(error, "key already exists");
    KEVY_TRY(kevy_series_define_by(&key, &options));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status alter(struct kevy_call *call, struct kevy_error *error)
{
    struct kevy_series_options options = kevy_series_default_options();
    struct kevy_words words = kevy_words_from(call, 2, error);
    struct kevy_key key;

    KEVY_TRY(kevy_series_open(call->db, call->argv[1], &key, error));
    options.settings = *kevy_series_settings(&key);
    KEVY_TRY(kevy_series_options_parse(&words, 0, &options));
    KEVY_TRY(kevy_series_define_by(&key, &options));
    return kevy_reply_ok(call->reply);
}

/* aggregator duration [align] */
static enum kevy_status parse_terms(struct kevy_words *words, struct kevy_rule_terms *terms_out)
{
    enum kevy_aggregator aggregator;
    struct kevy_bytes word;

    KEVY_TRY(kevy_words_take(words, &word));
    KEVY_TRY(kevy_aggregator_parse(word, &aggregator, words->error));
    *terms_out = (struct kevy_rule_terms){ .aggregator = aggregator };
    KEVY_TRY(kevy_duration_parse(words, &terms_out->grid.duration_ms));
    if (kevy_words_left(words) == 0)
        return KEVY_OK;
    return kevy_time_parse(*words->next++, &terms_out->grid.align_ms, words->error);
}

static enum kevy_status check_end(const struct kevy_words *words)
{
    return kevy_words_left(words) > 0 ? kevy_words_unexpected(words) : KEVY_OK;
}

static enum kevy_status check_apart(struct kevy_bytes source, struct kevy_bytes target,
                                    struct kevy_error *error)
{
    if (!kevy_bytes_equal(source, target))
        return KEVY_OK;
    return KEVY_SERIES_REFUSAL(error, "the source key and destination key should be different");
}

static enum kevy_status refuse_another_rule(struct kevy_error *error)
{
    return KEVY_SERIES_REFUSAL(error, "a series may have at most %d rules", KEVY_MAX_RULES);
}

/* Rules do not chain, so a delivery never makes another. */
static enum kevy_status check_roles(const struct kevy_series_outline *source,
                                    const struct kevy_series_outline *target,
                                    struct kevy_error *error)
{
    if (source->upstream.is_in_force)
        return KEVY_SERIES_REFUSAL(error, "the source key already has a source rule");
    if (target->upstream.is_in_force)
        return KEVY_SERIES_REFUSAL(error, "the destination key already has a src rule");
    if (target->count_in_force > 0)
        return KEVY_SERIES_REFUSAL(error, "the destination key already has a dst rule");
    return source->count_in_force == KEVY_MAX_RULES ? refuse_another_rule(error) : KEVY_OK;
}

static enum kevy_status drop_lapsed_rules(struct kevy_call *call,
                                          const struct kevy_series_outline *outline)
{
    for (size_t i = 0; i < outline->facts.rule_count; i++) {
        if (!outline->is_in_force[i])
            KEVY_TRY(kevy_ask_link(call, NULL, outline->upstream.target,
                                   (struct kevy_link){ .action = KEVY_DROP_RULE },
                                   outline->rules[i].target));
    }
    return KEVY_OK;
}

static enum kevy_status create_rule(struct kevy_call *call, struct kevy_error *error)
{
    struct kevy_words words = kevy_words_from(call, 3, error);
    struct kevy_link link = { .action = KEVY_SET_RULE };
    struct kevy_series_outline source;
    struct kevy_series_outline target;

    KEVY_TRY(kevy_words_expect(&words, "AGGREGATION"));
    KEVY_TRY(parse_terms(&words, &link.terms));
    KEVY_TRY(check_end(&words));
    KEVY_TRY(check_apart(call->argv[1], call->argv[2], error));
    KEVY_TRY(kevy_ask_outline(call, call->argv[1], false, &source));
    KEVY_TRY(kevy_ask_outline(call, call->argv[2], false, &target));
    KEVY_TRY(check_roles(&source, &target, error));
    KEVY_TRY(drop_lapsed_rules(call, &source));
    KEVY_TRY(kevy_ask_link(call, "ts.createrule:src", call->argv[1], link, call->argv[2]));
    KEVY_TRY(kevy_ask_link(call, "ts.createrule:dest", call->argv[2],
                           (struct kevy_link){ .action = KEVY_SET_SOURCE }, call->argv[1]));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_deleterule(struct kevy_call *call)
{
    struct kevy_upstream upstream = { .target = call->argv[2] };
    bool is_target;

    KEVY_TRY(kevy_ask_is_target(call, call->argv[2], call->argv[1], &is_target));
    if (is_target)
        KEVY_TRY(kevy_ask_upstream(call, &upstream, 1));
    if (!upstream.is_in_force)
        return KEVY_REFUSE(call, "ERR TSDB: compaction rule does not exist");
    KEVY_TRY(kevy_ask_link(call, "ts.deleterule:src", call->argv[1],
                           (struct kevy_link){ .action = KEVY_DROP_RULE }, call->argv[2]));
    KEVY_TRY(kevy_ask_link(call, "ts.deleterule:dest", call->argv[2],
                           (struct kevy_link){ .action = KEVY_DROP_SOURCE }, KEVY_BYTES("")));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status parse_link(struct kevy_words *words, struct kevy_link *link,
                                   struct kevy_bytes *other)
{
    if (kevy_words_accept(words, "NOSOURCE")) {
        link->action = KEVY_DROP_SOURCE;
        return KEVY_OK;
    }
    if (kevy_words_accept(words, "SOURCE")) {
        link->action = KEVY_SET_SOURCE;
        return kevy_words_take(words, other);
    }
    if (kevy_words_accept(words, "NORULE")) {
        link->action = KEVY_DROP_RULE;
        return kevy_words_take(words, other);
    }
    if (!kevy_words_accept(words, "RULE"))
        return kevy_words_unexpected(words);
    KEVY_TRY(kevy_words_take(words, other));
    KEVY_TRY(parse_terms(words, &link->terms));
    link->action = kevy_words_accept(words, "FILL") ? KEVY_SET_FILLED_RULE : KEVY_SET_RULE;
    return KEVY_OK;
}

static enum kevy_status link_one_end(struct kevy_call *call, struct kevy_error *error)
{
    struct kevy_words words = kevy_words_from(call, 2, error);
    struct kevy_bytes other = KEVY_BYTES("");
    struct kevy_link link = { 0 };
    struct kevy_key key;

    KEVY_TRY(parse_link(&words, &link, &other));
    KEVY_TRY(check_end(&words));
    if (link.action != KEVY_DROP_SOURCE)
        KEVY_TRY(check_apart(call->argv[1], other, error));
    KEVY_TRY(kevy_series_open(call->db, call->argv[1], &key, error));
    enum kevy_status status = kevy_series_link(&key, link, other);

    if (status == KEVY_TOO_BIG)
        return refuse_another_rule(error);
    return status == KEVY_OK ? kevy_reply_ok(call->reply) : status;
}

static enum kevy_status cmd_create(struct kevy_call *call)
{
    return kevy_run_wordy(call, create);
}

static enum kevy_status cmd_alter(struct kevy_call *call)
{
    return kevy_run_wordy(call, alter);
}

static enum kevy_status cmd_createrule(struct kevy_call *call)
{
    return kevy_run_wordy(call, create_rule);
}

static enum kevy_status cmd_link(struct kevy_call *call)
{
    return kevy_run_wordy(call, link_one_end);
}

const struct kevy_command kevy_series_defining_commands[] = {
    { .name = "ts.create",
      .run = cmd_create,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key " KEVY_NEW_SERIES_SYNTAX,
      .summary = "Creates an empty time series." },
    { .name = "ts.alter",
      .run = cmd_alter,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key " KEVY_SERIES_SYNTAX,
      .summary = "Changes the settings of a series, or replaces its labels." },
    { .name = "ts.createrule",
      .run = cmd_createrule,
      .needs_hold = kevy_always_needs_hold,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_TIES,
      .keys = KEVY_KEYS(1, 2, KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "source destination AGGREGATION aggregator duration [align]",
      .summary = "Has each bucket of a series summed up in a point of another." },
    { .name = "ts.deleterule",
      .run = cmd_deleterule,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_KEYS(1, 2, KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "source destination",
      .summary = "Ends a rule, and leaves the points that it made." },
    { .name = "ts.link",
      .run = cmd_link,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .permits = kevy_needs_of_series_link,
      .syntax = "key <SOURCE source | NOSOURCE | RULE destination aggregator duration align [FILL] "
                "| NORULE destination>",
      .summary = "Sets or removes one end of a rule, as the feed and exports do." },
    { 0 },
};
