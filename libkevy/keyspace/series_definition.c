/* All of a series but its points: settings, labels and links. */
#include "base/hash.h"
#include "base/ties.h"
#include "keyspace/labels.h"
#include "keyspace/series_layout.h"

static struct kevy_tree *tree_of(const struct kevy_key *key)
{
    return &kevy_series_of(key)->definition;
}

static uint64_t rank_of_rule(size_t number)
{
    return KEVY_FIRST_RULE_RANK + number * KEVY_RECORDS_PER_RULE;
}

static enum kevy_status read_record(const struct kevy_key *key, uint64_t rank,
                                    struct kevy_bytes *record_out)
{
    *record_out = KEVY_BYTES("");
    if (rank >= tree_of(key)->container.size)
        return KEVY_OK;
    return kevy_series_record(key, tree_of(key), rank, record_out);
}

/* Any records that are missing before it become empty ones. */
static enum kevy_status write_record(const struct kevy_key *key, uint64_t rank,
                                     struct kevy_bytes head, struct kevy_bytes tail)
{
    struct kevy_piece_pool *pool = kevy_key_pool(key);
    struct kevy_tree_record record = { head, tail };
    struct kevy_tree *tree = tree_of(key);

    if (rank < tree->container.size)
        return kevy_tree_replace_at(pool, tree, rank, record);
    while (tree->container.size < rank)
        KEVY_TRY(kevy_tree_insert_at(pool, tree, tree->container.size,
                                     kevy_tree_record_of(KEVY_BYTES(""))));
    return kevy_tree_insert_at(pool, tree, rank, record);
}

const struct kevy_series_settings *kevy_series_settings(const struct kevy_key *key)
{
    return &kevy_series_numbers_of(key)->settings;
}

enum kevy_status kevy_series_labels(const struct kevy_key *key, struct kevy_bytes *labels_out)
{
    return read_record(key, KEVY_LABELS_RANK, labels_out);
}

enum kevy_status kevy_series_source(const struct kevy_key *key, struct kevy_bytes *source_out)
{
    KEVY_TRY(read_record(key, KEVY_SOURCE_RANK, source_out));
    if (source_out->len == 0)
        return KEVY_NOT_FOUND;
    *source_out = kevy_bytes_after(*source_out, 1);
    return KEVY_OK;
}

size_t kevy_series_rule_count(const struct kevy_key *key)
{
    return (kevy_max(tree_of(key)->container.size, KEVY_FIRST_RULE_RANK) - KEVY_FIRST_RULE_RANK) /
           KEVY_RECORDS_PER_RULE;
}

enum kevy_status kevy_rule_state_read(const struct kevy_key *key, size_t number,
                                      struct kevy_rule_state *state_out)
{
    struct kevy_bytes record;

    KEVY_TRY(read_record(key, rank_of_rule(number), &record));
    if (record.len != sizeof *state_out)
        return kevy_error_set(&key->db->keyspace->error, KEVY_CORRUPT, "a rule is malformed");
    memcpy(state_out, record.data, sizeof *state_out);
    return KEVY_OK;
}

enum kevy_status kevy_rule_state_write(const struct kevy_key *key, size_t number,
                                       const struct kevy_rule_state *state)
{
    return write_record(key, rank_of_rule(number),
                        (struct kevy_bytes){ (const char *)state, sizeof *state }, KEVY_BYTES(""));
}

enum kevy_status kevy_series_rule_at(const struct kevy_key *key, size_t number,
                                     struct kevy_series_rule *rule_out)
{
    struct kevy_rule_state state;

    KEVY_TRY(kevy_rule_state_read(key, number, &state));
    rule_out->terms = state.terms;
    return read_record(key, rank_of_rule(number) + 1, &rule_out->target);
}

enum kevy_status kevy_series_find_rule(const struct kevy_key *key, struct kevy_bytes target,
                                       size_t *number_out)
{
    struct kevy_series_rule rule;

    for (*number_out = 0; *number_out < kevy_series_rule_count(key); ++*number_out) {
        KEVY_TRY(kevy_series_rule_at(key, *number_out, &rule));
        if (kevy_bytes_equal(rule.target, target))
            return KEVY_OK;
    }
    return KEVY_NOT_FOUND;
}

static void tie(const struct kevy_key *key, struct kevy_bytes other)
{
    kevy_ties_note(key->db->keyspace->ties, key->name, other, key->db->keyspace->shard_count);
}

static enum kevy_status tie_all(const struct kevy_key *key)
{
    struct kevy_series_rule rule;
    struct kevy_bytes source;

    for (size_t i = 0; i < kevy_series_rule_count(key); i++) {
        KEVY_TRY(kevy_series_rule_at(key, i, &rule));
        tie(key, rule.target);
    }
    enum kevy_status status = kevy_series_source(key, &source);

    if (status == KEVY_OK)
        tie(key, source);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

KEVY_RARE enum kevy_status kevy_series_adopt(const struct kevy_key *key)
{
    struct kevy_series_numbers *numbers = kevy_series_numbers_of(key);
    uint64_t record_count = tree_of(key)->container.size;
    uint64_t name_hash = kevy_xxh3(key->name, 0);
    struct kevy_bytes labels;

    if (numbers->name_hash != name_hash && record_count > KEVY_SOURCE_RANK)
        KEVY_TRY(kevy_tree_remove_range(kevy_key_pool(key), tree_of(key), KEVY_SOURCE_RANK,
                                        record_count - KEVY_SOURCE_RANK));
    numbers->name_hash = name_hash;
    KEVY_TRY(tie_all(key));
    KEVY_TRY(kevy_series_labels(key, &labels));
    return kevy_labels_set(key, labels);
}

static enum kevy_status create(struct kevy_write *write)
{
    struct kevy_value value;

    KEVY_TRY(kevy_value_new_large(kevy_key_values(write->key), KEVY_ENCODING_SERIES, &value));
    return kevy_write_value(write, value, KEVY_NO_DEADLINE);
}

/* A longer retention must bring nothing back, and a shorter one frees its memory at once. */
static enum kevy_status set_settings(const struct kevy_key *key,
                                     struct kevy_series_settings settings)
{
    KEVY_TRY(kevy_chunks_trim(key, true));
    kevy_series_numbers_of(key)->settings = settings;
    return kevy_chunks_trim(key, false);
}

static enum kevy_status is_defined_so(const struct kevy_key *key,
                                      const struct kevy_series_settings *settings,
                                      const struct kevy_bytes *labels, bool *is_so_out)
{
    struct kevy_bytes new = { (const char *)settings, sizeof *settings };
    struct kevy_bytes old = { (const char *)kevy_series_settings(key), sizeof *settings };
    struct kevy_bytes old_labels;

    KEVY_TRY(kevy_series_labels(key, &old_labels));
    *is_so_out =
        kevy_bytes_equal(old, new) && (labels == NULL || kevy_bytes_equal(old_labels, *labels));
    return KEVY_OK;
}

enum kevy_status kevy_series_define(struct kevy_key *key, struct kevy_series_settings settings,
                                    const struct kevy_bytes *labels)
{
    struct kevy_series_effect effect = { .settings = settings };
    bool is_unchanged = false;

    if (kevy_key_exists(key))
        KEVY_TRY(is_defined_so(key, &settings, labels, &is_unchanged));
    if (is_unchanged)
        return KEVY_OK;
    struct kevy_write write = kevy_write_begin(key);

    if (!kevy_key_exists(key))
        KEVY_TRY(create(&write));
    KEVY_TRY(set_settings(key, settings));
    if (labels != NULL && (labels->len > 0 || tree_of(key)->container.size > 0)) {
        KEVY_TRY(write_record(key, KEVY_LABELS_RANK, *labels, KEVY_BYTES("")));
        KEVY_TRY(kevy_labels_set(key, *labels));
    }
    KEVY_TRY(kevy_series_labels(key, &effect.rest));
    return kevy_series_commit(&write, KEVY_EFFECT_SERIES_DEFINE, &effect);
}

static enum kevy_status set_rule(const struct kevy_key *key, size_t number, struct kevy_link link,
                                 struct kevy_bytes target)
{
    struct kevy_rule_state state = { link.terms, .before = KEVY_NO_POINT };

    if (link.action == KEVY_SET_FILLED_RULE)
        KEVY_TRY(kevy_rule_state_fill(key, &state));
    KEVY_TRY(kevy_rule_state_write(key, number, &state));
    return write_record(key, rank_of_rule(number) + 1, target, KEVY_BYTES(""));
}

static enum kevy_status relink(const struct kevy_key *key, size_t number, struct kevy_link link,
                               struct kevy_bytes other)
{
    if (link.action == KEVY_DROP_SOURCE)
        return write_record(key, KEVY_SOURCE_RANK, KEVY_BYTES(""), KEVY_BYTES(""));
    if (link.action == KEVY_DROP_RULE)
        return kevy_tree_remove_range(kevy_key_pool(key), tree_of(key), rank_of_rule(number),
                                      KEVY_RECORDS_PER_RULE);
    tie(key, other);
    if (link.action == KEVY_SET_SOURCE)
        return write_record(key, KEVY_SOURCE_RANK, KEVY_BYTES("="), other);
    return set_rule(key, number, link, other);
}

enum kevy_status kevy_series_link(struct kevy_key *key, struct kevy_link link,
                                  struct kevy_bytes other)
{
    bool is_dropped = link.action == KEVY_DROP_SOURCE || link.action == KEVY_DROP_RULE;
    struct kevy_bytes source;
    size_t number = 0;
    enum kevy_status status = link.action < KEVY_SET_RULE
                                  ? kevy_series_source(key, &source)
                                  : kevy_series_find_rule(key, other, &number);

    if (kevy_status_is_failure(status))
        return status;
    if (status == KEVY_NOT_FOUND && is_dropped)
        return KEVY_OK;
    if (number == KEVY_MAX_RULES)
        return KEVY_TOO_BIG;
    struct kevy_write write = kevy_write_begin(key);

    KEVY_TRY(relink(key, number, link, other));
    return kevy_series_commit(&write, KEVY_EFFECT_SERIES_LINK,
                              &(struct kevy_series_effect){ .link = link, .rest = other });
}
