#include "values/hll.h"

#include "base/cloned.h"
#include "values/hll_sparse.h"

enum { FORM_AT = 4, COUNT_AT = 8, RANK_BITS = 6, RANK_MASK = KEVY_HLL_RANKS - 1 };
enum { COMPARED_RANKS = 128 };

typedef uint64_t four_words __attribute__((vector_size(32)));

bool kevy_hll_is_valid(const char header[KEVY_HLL_HEADER_BYTES], size_t len)
{
    return memcmp(header, "HYLL", FORM_AT) == 0 &&
           (header[FORM_AT] == 1 || (header[FORM_AT] == 0 && len == KEVY_HLL_DENSE_BYTES));
}

bool kevy_hll_noted_count(struct kevy_bytes hll, uint64_t *count_out)
{
    memcpy(count_out, hll.data + COUNT_AT, sizeof *count_out);
    return *count_out >> 63 == 0;
}

void kevy_hll_void_count(char *hll)
{
    hll[KEVY_HLL_HEADER_BYTES - 1] |= (char)0x80;
}

/* The two bytes that end with a register's last bit. The first may be the header's last. */
struct pair {
    size_t offset;
    unsigned shift;
    uint16_t bits;
};

static struct pair pair_with(const char *dense, size_t index)
{
    size_t first_bit = KEVY_HLL_HEADER_BYTES * 8 + index * RANK_BITS;
    struct pair pair = { .offset = (first_bit + RANK_BITS - 1) / 8 - 1 };

    pair.shift = (unsigned)(first_bit - pair.offset * 8);
    memcpy(&pair.bits, dense + pair.offset, sizeof pair.bits);
    return pair;
}

bool kevy_hll_would_raise(const char *hll, struct kevy_hll_vote vote)
{
    struct pair pair = pair_with(hll, vote.index);

    return (pair.bits >> pair.shift & RANK_MASK) < vote.rank;
}

static bool raise_dense(char *dense, struct kevy_hll_vote vote)
{
    struct pair pair = pair_with(dense, vote.index);

    if (!kevy_hll_would_raise(dense, vote))
        return false;
    pair.bits = (pair.bits & ~(RANK_MASK << pair.shift)) | vote.rank << pair.shift;
    memcpy(dense + pair.offset, &pair.bits, sizeof pair.bits);
    return true;
}

/* Eight registers are six bytes when dense. From two bytes early, so that the last read does not
 * pass the end. */
static inline uint64_t group_at(const char *dense, size_t group)
{
    uint64_t word;

    memcpy(&word, dense + KEVY_HLL_HEADER_BYTES + group * RANK_BITS - 2, sizeof word);
    return word;
}

/* Moves half of each group of bits up, three times. */
KEVY_CLONED static void unpack_dense(const char *dense, uint8_t ranks_out[KEVY_HLL_REGISTERS])
{
    for (size_t group = 0; group < KEVY_HLL_REGISTERS / 8; group += 4) {
        four_words words = { group_at(dense, group), group_at(dense, group + 1),
                             group_at(dense, group + 2), group_at(dense, group + 3) };

        words = (words >> 16 & 0x0000000000ffffff) | (words >> 8 & 0x00ffffff00000000);
        words = (words & 0x00000fff00000fff) | (words << 4 & 0x0fff00000fff0000);
        words = (words & 0x003f003f003f003f) | (words << 2 & 0x3f003f003f003f00);
        memcpy(ranks_out + group * 8, &words, sizeof words);
    }
}

static enum kevy_status store_dense(struct kevy_buffer *hll, const struct kevy_hll_union *all)
{
    hll->len = KEVY_HLL_HEADER_BYTES;
    char *to = kevy_buffer_extend(hll, KEVY_HLL_DENSE_BYTES - KEVY_HLL_HEADER_BYTES);

    if (to == NULL)
        return KEVY_NO_MEMORY;
    hll->data[FORM_AT] = 0;
    for (const uint8_t *four = all->ranks; four < all->ranks + KEVY_HLL_REGISTERS; four += 4) {
        uint32_t bits = four[0] | four[1] << 6 | four[2] << 12 | four[3] << 18;

        to = mempcpy(to, &bits, 3);
    }
    return KEVY_OK;
}

typedef void run_visitor(void *context, size_t index, struct kevy_hll_run run);

static inline enum kevy_status visit_runs(struct kevy_bytes sparse, run_visitor *visit,
                                          void *context)
{
    const char *end = sparse.data + sparse.len;
    size_t index = 0;

    for (const char *at = sparse.data + KEVY_HLL_HEADER_BYTES; at < end;) {
        struct kevy_hll_run run = kevy_hll_run_at(at, end);

        if (index + run.count > KEVY_HLL_REGISTERS)
            return KEVY_INVALID;
        visit(context, index, run);
        index += run.count;
        at += run.bytes;
    }
    return index == KEVY_HLL_REGISTERS ? KEVY_OK : KEVY_INVALID;
}

static void add_run(void *context, size_t index, struct kevy_hll_run run)
{
    struct kevy_hll_union *all = context;

    for (size_t i = index; run.rank > 0 && i < index + run.count; i++)
        all->ranks[i] = (uint8_t)kevy_max(all->ranks[i], run.rank);
}

void kevy_hll_join_unions(struct kevy_hll_union *restrict all,
                          const struct kevy_hll_union *restrict more)
{
    all->has_dense |= more->has_dense;
    for (size_t i = 0; i < KEVY_HLL_REGISTERS; i++)
        all->ranks[i] = all->ranks[i] > more->ranks[i] ? all->ranks[i] : more->ranks[i];
}

enum kevy_status kevy_hll_add_to_union(struct kevy_hll_union *all, struct kevy_bytes hll)
{
    struct kevy_hll_union more;

    if (!kevy_hll_is_dense(hll))
        return visit_runs(hll, add_run, all);
    more.has_dense = true;
    unpack_dense(hll.data, more.ranks);
    kevy_hll_join_unions(all, &more);
    return KEVY_OK;
}

KEVY_RARE static enum kevy_status make_dense(struct kevy_buffer *hll)
{
    struct kevy_hll_union all = { 0 };

    KEVY_TRY(visit_runs(kevy_buffer_bytes(hll), add_run, &all));
    return store_dense(hll, &all);
}

static enum kevy_status raise_one(struct kevy_buffer *hll, struct kevy_hll_place *place,
                                  struct kevy_hll_vote vote, bool *raised_out)
{
    if (!kevy_hll_is_dense(kevy_buffer_bytes(hll))) {
        enum kevy_status status = kevy_hll_raise_sparse(hll, place, vote, raised_out);

        if (status != KEVY_TOO_BIG)
            return status;
        KEVY_TRY(make_dense(hll));
    }
    *raised_out = raise_dense(hll->data, vote);
    return KEVY_OK;
}

enum kevy_status kevy_hll_raise(struct kevy_buffer *hll, struct kevy_hll_vote *votes, size_t *count)
{
    size_t kept = 0;

    for (size_t i = 0; i < *count; i++) {
        bool raised;

        KEVY_TRY(raise_one(hll, &(struct kevy_hll_place){ 0 }, votes[i], &raised));
        if (raised)
            votes[kept++] = votes[i];
    }
    *count = kept;
    return KEVY_OK;
}

enum kevy_status kevy_hll_raise_to(struct kevy_buffer *hll, const struct kevy_hll_union *all)
{
    struct kevy_hll_place place = { 0 };
    enum kevy_status status = all->has_dense ? KEVY_TOO_BIG : KEVY_OK;

    for (size_t index = 0; index < KEVY_HLL_REGISTERS && status == KEVY_OK; index++) {
        struct kevy_hll_vote vote = { (uint16_t)index, all->ranks[index] };
        bool raised;

        if (vote.rank > 0)
            status = kevy_hll_raise_sparse(hll, &place, vote, &raised);
    }
    return status == KEVY_TOO_BIG ? store_dense(hll, all) : status;
}

size_t kevy_hll_votes_for(const char *dense, const struct kevy_hll_union *all,
                          struct kevy_hll_vote *votes_out, size_t most)
{
    uint8_t ranks[KEVY_HLL_REGISTERS];
    size_t count = 0;

    unpack_dense(dense, ranks);
    for (size_t start = 0; start < KEVY_HLL_REGISTERS; start += COMPARED_RANKS) {
        if (memcmp(ranks + start, all->ranks + start, COMPARED_RANKS) == 0)
            continue;
        for (size_t i = start; i < start + COMPARED_RANKS; i++) {
            if (ranks[i] == all->ranks[i])
                continue;
            if (count == most || all->ranks[i] > KEVY_HLL_RANK_MAX)
                return SIZE_MAX;
            votes_out[count++] = (struct kevy_hll_vote){ (uint16_t)i, all->ranks[i] };
        }
    }
    return count;
}

/* Neighbours often have the same rank. In tallies of their own, they do not wait for each other. */
static void tally_ranks(const uint8_t *ranks, uint32_t tally_out[KEVY_HLL_RANKS])
{
    uint32_t tallies[4][KEVY_HLL_RANKS] = { 0 };

    for (const uint8_t *four = ranks; four < ranks + KEVY_HLL_REGISTERS; four += 4) {
        tallies[0][four[0]]++;
        tallies[1][four[1]]++;
        tallies[2][four[2]]++;
        tallies[3][four[3]]++;
    }
    for (size_t rank = 0; rank < KEVY_HLL_RANKS; rank++)
        tally_out[rank] = tallies[0][rank] + tallies[1][rank] + tallies[2][rank] + tallies[3][rank];
}

void kevy_hll_tally_union(const struct kevy_hll_union *all, uint32_t tally_out[KEVY_HLL_RANKS])
{
    tally_ranks(all->ranks, tally_out);
}

static void tally_run(void *context, size_t index, struct kevy_hll_run run)
{
    (void)index;
    ((uint32_t *)context)[run.rank] += run.count;
}

enum kevy_status kevy_hll_tally(struct kevy_bytes hll, uint32_t tally_out[KEVY_HLL_RANKS])
{
    uint8_t ranks[KEVY_HLL_REGISTERS];

    if (!kevy_hll_is_dense(hll)) {
        memset(tally_out, 0, KEVY_HLL_RANKS * sizeof *tally_out);
        return visit_runs(hll, tally_run, tally_out);
    }
    unpack_dense(hll.data, ranks);
    tally_ranks(ranks, tally_out);
    return KEVY_OK;
}
