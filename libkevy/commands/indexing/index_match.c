/* The leader asks every shard for its survey, and then for its page under their sum. One shard
 * alone needs no survey, nor any hold.
 *
 * A briefing is a byte for the round. For a page, a varint follows that replaces LIMIT unless it is
 * zero, and then the statistics. */
#include "commands/indexing/index_match.h"

#include "base/hash.h"
#include "indexes/text/statistics.h"
#include "protocol/answer.h"

enum round { SURVEY = 'S', PAGE = 'P' };

static enum kevy_status write_page(struct kevy_query *query, struct kevy_match *match,
                                   const struct kevy_clauses *clauses, struct kevy_bytes statistics)
{
    struct kevy_extras highlights = kevy_match_highlights(match);
    struct kevy_selection selection;
    enum kevy_status status =
        kevy_selection_open(&selection, query->index, clauses, query->words.error);

    if (status == KEVY_OK && !query->is_only_checked)
        status = kevy_match_search(match, statistics, &selection);
    if (status == KEVY_OK && !query->is_only_checked)
        status = kevy_selection_write(
            &selection, clauses->given & KEVY_HIGHLIGHT ? &highlights : NULL, query->call->reply);
    kevy_selection_close(&selection);
    return status;
}

/* A survey starts with the round, so that it cannot be taken for an error. It counts as no hit. */
static enum kevy_status write_part(struct kevy_query *query, struct kevy_match *match,
                                   struct kevy_clauses *clauses)
{
    struct kevy_reader briefing = kevy_reader_of(query->briefing);

    if (kevy_read_byte(&briefing) == SURVEY) {
        query->index->hits--;
        kevy_put_varint(query->call->reply->out, SURVEY);
        kevy_survey_put(query->call->reply->out, match);
        return KEVY_OK;
    }
    uint64_t limit = kevy_read_varint(&briefing);

    if (limit > 0)
        clauses->limit = (int64_t)limit;
    return write_page(query, match, clauses, kevy_reader_rest(&briefing));
}

enum kevy_status kevy_query_match(struct kevy_query *query)
{
    struct kevy_bytes text;
    struct kevy_clauses clauses;
    struct kevy_match match;

    query->words.next++;
    KEVY_TRY(kevy_words_take(&query->words, &text));
    KEVY_TRY(kevy_clauses_parse(&query->words, &kevy_match_rules, &clauses));
    enum kevy_status status =
        kevy_match_open(&match, query->index, text, &clauses, query->words.error);

    if (status == KEVY_OK)
        status = write_part(query, &match, &clauses);
    kevy_match_close(&match);
    return status;
}

static enum kevy_status put_statistics(struct kevy_query *query, struct kevy_buffer *out)
{
    struct kevy_bytes surveys[KEVY_MAX_SHARDS];

    KEVY_TRY(kevy_query_ask(query, (struct kevy_bytes){ &(char){ SURVEY }, 1 }, surveys));
    for (size_t i = 0; i < query->call->shard_count; i++)
        surveys[i] = kevy_bytes_after(surveys[i], 1);
    return kevy_surveys_add(surveys, query->call->shard_count, out, query->words.error);
}

static enum kevy_status ask_for_pages(struct kevy_query *query, size_t limit,
                                      struct kevy_bytes *pages_out)
{
    char memory[256];
    struct kevy_buffer briefing = kevy_buffer_over(memory, sizeof memory);

    kevy_put_varint(&briefing, PAGE);
    kevy_put_varint(&briefing, limit);
    enum kevy_status status =
        query->call->shard_count > 1 ? put_statistics(query, &briefing) : KEVY_OK;

    if (status == KEVY_OK)
        status = kevy_query_ask(query, kevy_buffer_bytes(&briefing), pages_out);
    kevy_buffer_free(&briefing);
    return status;
}

static void merge_pages(const struct kevy_call *call, const struct kevy_bytes *pages,
                        struct kevy_reply *reply)
{
    kevy_page_merge(pages, call->shard_count, kevy_random(call->random_state), reply);
}

enum kevy_status kevy_query_lead_match(struct kevy_query *query)
{
    struct kevy_bytes pages[KEVY_MAX_SHARDS];

    KEVY_TRY(ask_for_pages(query, 0, pages));
    merge_pages(query->call, pages, query->call->reply);
    return KEVY_OK;
}

/* From a reply whose rows are a key and a score. */
static void put_keys(struct kevy_bytes rows, struct kevy_buffer *keys_out)
{
    struct kevy_bytes key;

    for (int64_t left = kevy_answer_number(&rows); left > 0; left--) {
        kevy_answer_number(&rows);
        kevy_answer_string(&rows, &key);
        kevy_put_blob(keys_out, key);
        kevy_answer_element(&rows);
    }
}

enum kevy_status kevy_put_best_keys(const struct kevy_call *call, const struct kevy_bytes *pages,
                                    struct kevy_buffer *keys_out)
{
    struct kevy_buffer rows = { 0 };

    merge_pages(call, pages, &(struct kevy_reply){ &rows, false });
    if (!rows.failed)
        put_keys(kevy_buffer_bytes(&rows), keys_out);
    bool has_failed = rows.failed || keys_out->failed;

    kevy_buffer_free(&rows);
    return has_failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status find_best(struct kevy_query *query, size_t count,
                                  struct kevy_buffer *keys_out)
{
    struct kevy_bytes pages[KEVY_MAX_SHARDS];

    KEVY_TRY(kevy_named_index(query->call, query->argv[1], &query->index, query->words.error));
    KEVY_TRY(ask_for_pages(query, count, pages));
    return count > 0 ? kevy_put_best_keys(query->call, pages, keys_out) : KEVY_OK;
}

enum kevy_status kevy_best_matches(struct kevy_call *call, struct kevy_bytes index_name,
                                   struct kevy_bytes text, size_t count,
                                   struct kevy_buffer *keys_out)
{
    const struct kevy_bytes argv[] = { call->argv[0], index_name, KEVY_BYTES("MATCH"), text };
    struct kevy_error error;
    struct kevy_query query = { call, argv, KEVY_COUNT_OF(argv), KEVY_BYTES(""),
                                .words = kevy_call_words(call, &error) };

    return kevy_call_end(call, find_best(&query, count, keys_out), &error);
}
