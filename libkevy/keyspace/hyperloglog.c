#include "keyspace/hyperloglog.h"

#include "keyspace/string.h"
#include "keyspace/write.h"
#include "values/hll_estimate.h"

enum { USUAL_VOTES = 1024 };

/* The value, and room for a copy of it. A copy is made to change the sparse form, since that may
 * fail half way, and to read a string that is not in one run of bytes. */
struct draft {
    struct kevy_bytes hll;
    struct kevy_buffer copy;
    char memory[KEVY_HLL_DENSE_BYTES + 1];
};

KEVY_RARE static enum kevy_status copy_long(const struct kevy_key *key, struct draft *draft)
{
    size_t len = kevy_string_length(key);

    KEVY_TRY(kevy_string_read(key, 0, KEVY_HLL_HEADER_BYTES, draft->memory));
    if (!kevy_hll_is_valid(draft->memory, len))
        return KEVY_WRONG_TYPE;
    if (kevy_buffer_extend(&draft->copy, len) == NULL)
        return KEVY_NO_MEMORY;
    draft->hll = kevy_buffer_bytes(&draft->copy);
    return kevy_string_read(key, 0, len, draft->copy.data);
}

/* Pairs with close_draft(), after a failure too. */
static enum kevy_status open_draft(const struct kevy_key *key, struct draft *draft)
{
    draft->copy = kevy_buffer_over(draft->memory, sizeof draft->memory);
    draft->hll = KEVY_HLL_EMPTY;
    if (kevy_key_exists(key) && !kevy_string_lend(key, &draft->hll))
        return copy_long(key, draft);
    if (draft->hll.len < KEVY_HLL_HEADER_BYTES ||
        !kevy_hll_is_valid(draft->hll.data, draft->hll.len))
        return KEVY_WRONG_TYPE;
    return KEVY_OK;
}

static enum kevy_status close_draft(struct draft *draft, enum kevy_status status)
{
    kevy_buffer_free(&draft->copy);
    return status;
}

static enum kevy_status need_copy(struct draft *draft)
{
    if (draft->copy.len == 0)
        kevy_buffer_append(&draft->copy, draft->hll);
    return draft->copy.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status commit_votes(struct kevy_write *write, const struct kevy_hll_vote *votes,
                                     size_t count)
{
    struct kevy_payload payload = { .bytes = { (const char *)votes, count * sizeof *votes } };

    return kevy_write_commit(write, KEVY_EFFECT_HLL_RAISE, &payload);
}

static enum kevy_status raise_in_place(struct kevy_key *key, struct kevy_bytes dense,
                                       struct kevy_hll_vote *votes, size_t count, bool *changed_out)
{
    struct kevy_buffer hll = { .data = (char *)dense.data, .len = dense.len };

    for (; count > 0 && !kevy_hll_would_raise(dense.data, *votes); count--)
        votes++;
    *changed_out = count > 0;
    if (!*changed_out)
        return KEVY_OK;
    struct kevy_write write = kevy_write_begin(key);

    KEVY_TRY(kevy_hll_raise(&hll, votes, &count));
    kevy_hll_void_count(hll.data);
    return commit_votes(&write, votes, count);
}

static enum kevy_status raise_in_copy(struct kevy_key *key, struct draft *draft,
                                      struct kevy_hll_vote *votes, size_t count, bool *changed_out)
{
    KEVY_TRY(need_copy(draft));
    KEVY_TRY(kevy_hll_raise(&draft->copy, votes, &count));
    *changed_out = count > 0 || !kevy_key_exists(key);
    if (!*changed_out)
        return KEVY_OK;
    struct kevy_write write = kevy_write_begin(key);

    kevy_hll_void_count(draft->copy.data);
    KEVY_TRY(kevy_string_store(&write, kevy_buffer_bytes(&draft->copy), kevy_key_deadline_ms(key)));
    return commit_votes(&write, votes, count);
}

static enum kevy_status cast_votes(struct kevy_key *key, const struct kevy_buffer *ballot,
                                   bool *changed_out)
{
    struct kevy_hll_vote *votes = KEVY_ITEMS(ballot, struct kevy_hll_vote);
    size_t count = KEVY_ITEM_COUNT(ballot, struct kevy_hll_vote);
    struct draft draft;

    if (ballot->failed)
        return KEVY_NO_MEMORY;
    enum kevy_status status = open_draft(key, &draft);

    if (status == KEVY_OK && kevy_hll_is_dense(draft.hll))
        status = raise_in_place(key, draft.hll, votes, count, changed_out);
    else if (status == KEVY_OK)
        status = raise_in_copy(key, &draft, votes, count, changed_out);
    return close_draft(&draft, status);
}

enum kevy_status kevy_hyperloglog_add(struct kevy_key *key, const struct kevy_bytes *elements,
                                      size_t count, bool *changed_out)
{
    char memory[USUAL_VOTES * sizeof(struct kevy_hll_vote)];
    struct kevy_buffer ballot = kevy_buffer_over(memory, sizeof memory);
    struct kevy_hll_vote *votes = kevy_buffer_extend(&ballot, count * sizeof *votes);

    for (size_t i = 0; votes != NULL && i < count; i++)
        votes[i] = kevy_hll_vote_of(elements[i]);
    enum kevy_status status = cast_votes(key, &ballot, changed_out);

    kevy_buffer_free(&ballot);
    return status;
}

enum kevy_status kevy_hyperloglog_replay(struct kevy_key *key, struct kevy_replayed *effect)
{
    struct kevy_buffer *ballot = effect->scratch;
    bool changed;

    ballot->len = 0;
    kevy_buffer_append(ballot, kevy_reader_rest(&effect->payload));
    for (size_t i = 0; i < KEVY_ITEM_COUNT(ballot, struct kevy_hll_vote); i++) {
        struct kevy_hll_vote vote = KEVY_ITEMS(ballot, struct kevy_hll_vote)[i];

        if (vote.index >= KEVY_HLL_REGISTERS || vote.rank > KEVY_HLL_RANK_MAX)
            return KEVY_INVALID;
    }
    return cast_votes(key, ballot, &changed);
}

enum kevy_status kevy_hyperloglog_count(const struct kevy_key *key, uint64_t *count_out)
{
    struct kevy_keyspace *keyspace = key->db->keyspace;
    struct draft draft;
    enum kevy_status status = open_draft(key, &draft);

    if (status == KEVY_OK)
        status = kevy_hll_estimate_of(&keyspace->hll_memo, keyspace->seed, draft.hll, count_out);
    return close_draft(&draft, status);
}

enum kevy_status kevy_hyperloglog_add_to_union(const struct kevy_key *key,
                                               struct kevy_hll_union *all)
{
    struct draft draft;
    enum kevy_status status = open_draft(key, &draft);

    if (status == KEVY_OK)
        status = kevy_hll_add_to_union(all, draft.hll);
    return close_draft(&draft, status);
}

/* Logs only the registers that rise. KEVY_TOO_BIG if that will not do. Even with none it is a
 * write, as in Valkey. */
static enum kevy_status raise_dense_to(struct kevy_key *key, struct kevy_bytes dense,
                                       const struct kevy_hll_union *all)
{
    struct kevy_buffer hll = { .data = (char *)dense.data, .len = dense.len };
    struct kevy_hll_vote votes[USUAL_VOTES];
    size_t count = kevy_hll_votes_for(dense.data, all, votes, USUAL_VOTES);

    /* A replay voids a count only if it raises a register. */
    if (count == SIZE_MAX || kevy_hll_noted_count(dense, &(uint64_t){ 0 }))
        return KEVY_TOO_BIG;
    struct kevy_write write = kevy_write_begin(key);

    KEVY_TRY(kevy_hll_raise(&hll, votes, &count));
    return commit_votes(&write, votes, count);
}

static enum kevy_status store_union(struct kevy_key *key, struct draft *draft,
                                    const struct kevy_hll_union *all)
{
    KEVY_TRY(open_draft(key, draft));
    bool is_in_place = kevy_hll_is_dense(draft->hll) && draft->copy.len == 0;
    enum kevy_status status = is_in_place ? raise_dense_to(key, draft->hll, all) : KEVY_TOO_BIG;

    if (status != KEVY_TOO_BIG)
        return status;
    KEVY_TRY(need_copy(draft));
    KEVY_TRY(kevy_hll_raise_to(&draft->copy, all));
    kevy_hll_void_count(draft->copy.data);
    return kevy_string_set(key, kevy_buffer_bytes(&draft->copy), kevy_key_deadline_ms(key));
}

enum kevy_status kevy_hyperloglog_store_union(struct kevy_key *key,
                                              const struct kevy_hll_union *all)
{
    struct draft draft;

    return close_draft(&draft, store_union(key, &draft, all));
}
