/* The options that define a series, and those that go with a new point. */
#include "commands/series/series_text.h"

enum { USUAL_CHUNK_BYTES = 4096 };

struct kevy_series_options kevy_series_default_options(void)
{
    return (struct kevy_series_options){ .settings.chunk_bytes = USUAL_CHUNK_BYTES,
                                         .on_duplicate = KEVY_DUPLICATE_POLICIES,
                                         .timestamp = KEVY_BYTES("*") };
}

static enum kevy_status parse_policy(struct kevy_words *words,
                                     enum kevy_duplicate_policy *policy_out)
{
    for (*policy_out = 0; *policy_out < KEVY_DUPLICATE_POLICIES; ++*policy_out) {
        if (kevy_words_accept(words, kevy_duplicate_policy_names[*policy_out]))
            return KEVY_OK;
    }
    return KEVY_SERIES_REFUSAL(words->error, "Unknown DUPLICATE_POLICY; there are BLOCK, FIRST, "
                                             "LAST, MIN, MAX, SUM and KEEP");
}

static enum kevy_status parse_own_policy(struct kevy_words *words,
                                         struct kevy_series_settings *settings)
{
    enum kevy_duplicate_policy policy;

    KEVY_TRY(parse_policy(words, &policy));
    settings->policy = policy;
    return KEVY_OK;
}

static enum kevy_status parse_ignore(struct kevy_words *words,
                                     struct kevy_series_settings *settings)
{
    struct kevy_bytes word;

    KEVY_TRY(kevy_words_integer(words, 0, INT64_MAX, &settings->ignored_ms));
    KEVY_TRY(kevy_words_take(words, &word));
    KEVY_TRY(kevy_value_parse(word, &settings->ignored_difference, words->error));
    if (settings->ignored_difference < 0)
        return KEVY_SERIES_REFUSAL(words->error, "IGNORE values cannot be negative");
    return KEVY_OK;
}

/* Older clients leave out the keyword. */
static bool accept_encoding(struct kevy_words *words, struct kevy_series_settings *settings)
{
    const struct kevy_bytes *start = words->next;

    kevy_words_accept(words, "ENCODING");
    bool is_uncompressed = kevy_words_accept(words, "UNCOMPRESSED");

    if (is_uncompressed || kevy_words_accept(words, "COMPRESSED")) {
        settings->is_uncompressed = is_uncompressed;
        return true;
    }
    words->next = start;
    return false;
}

static enum kevy_status check_label(const struct kevy_bytes *first, const struct kevy_bytes *label,
                                    struct kevy_error *error)
{
    if (label[0].len == 0 || label[1].len == 0)
        return KEVY_SERIES_REFUSAL(error, "a label's name and value cannot be empty");
    for (const struct kevy_bytes *earlier = first; earlier < label; earlier += 2) {
        if (kevy_bytes_equal(*earlier, *label))
            return KEVY_SERIES_REFUSAL(error, "the label " KEVY_QUOTED " is given twice",
                                       KEVY_QUOTE(*label));
    }
    return KEVY_OK;
}

static enum kevy_status parse_labels(struct kevy_words *words, struct kevy_word_list *labels_out)
{
    *labels_out = (struct kevy_word_list){ words->next, kevy_words_left(words) };
    if (labels_out->count % 2 != 0 || labels_out->count / 2 > KEVY_MAX_LABELS)
        return KEVY_SERIES_REFUSAL(words->error,
                                   "LABELS comes last, and takes up to %d names, each with a value",
                                   KEVY_MAX_LABELS);
    for (; words->next < words->end; words->next += 2)
        KEVY_TRY(check_label(labels_out->words, words->next, words->error));
    return KEVY_OK;
}

static enum kevy_status parse_setting(struct kevy_words *words,
                                      struct kevy_series_settings *settings)
{
    if (kevy_words_accept(words, "RETENTION"))
        return kevy_words_integer(words, 0, INT64_MAX, &settings->retention_ms);
    if (kevy_words_accept(words, "CHUNK_SIZE"))
        return kevy_words_integer(words, KEVY_LEAST_CHUNK_SIZE, KEVY_MAX_CHUNK_BYTES,
                                  &settings->chunk_bytes);
    if (kevy_words_accept(words, "DUPLICATE_POLICY"))
        return parse_own_policy(words, settings);
    if (kevy_words_accept(words, "IGNORE"))
        return parse_ignore(words, settings);
    return kevy_words_unexpected(words);
}

static enum kevy_status parse_option(struct kevy_words *words, unsigned takes,
                                     struct kevy_series_options *options)
{
    if ((takes & KEVY_TAKES_ON_DUPLICATE) != 0 && kevy_words_accept(words, "ON_DUPLICATE"))
        return parse_policy(words, &options->on_duplicate);
    if ((takes & KEVY_TAKES_ON_DUPLICATE) != 0 && kevy_words_accept(words, "NORULES")) {
        options->skips_rules = true;
        return KEVY_OK;
    }
    if ((takes & KEVY_TAKES_TIMESTAMP) != 0 && kevy_words_accept(words, "TIMESTAMP"))
        return kevy_words_take(words, &options->timestamp);
    if ((takes & KEVY_TAKES_ENCODING) != 0 && accept_encoding(words, &options->settings))
        return KEVY_OK;
    if (kevy_words_accept(words, "LABELS"))
        return parse_labels(words, &options->labels);
    return parse_setting(words, &options->settings);
}

enum kevy_status kevy_series_options_parse(struct kevy_words *words, unsigned takes,
                                           struct kevy_series_options *options)
{
    while (kevy_words_left(words) > 0)
        KEVY_TRY(parse_option(words, takes, options));
    return KEVY_OK;
}

KEVY_RARE enum kevy_status kevy_series_define_by(struct kevy_key *key,
                                                 const struct kevy_series_options *options)
{
    struct kevy_buffer blobs = { 0 };
    enum kevy_status status = KEVY_NO_MEMORY;

    for (size_t i = 0; i < options->labels.count; i++)
        kevy_put_blob(&blobs, options->labels.words[i]);
    struct kevy_bytes labels = kevy_buffer_bytes(&blobs);

    if (!blobs.failed)
        status = kevy_series_define(key, options->settings,
                                    options->labels.words != NULL ? &labels : NULL);
    kevy_buffer_free(&blobs);
    return status;
}
