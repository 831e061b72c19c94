/* A HyperLogLog, in the string format that Redis gave it.
 *
 * The header is "HYLL", a byte for the form (0 dense, 1 sparse), three unused bytes, and a
 * little-endian count in eight, which holds unless its top bit is set. 16,384 registers follow.
 * The dense form has six bits for each, low bits first. The sparse form has runs of equal ones:
 *
 *   00nnnnnn            n + 1 zeros
 *   01nnnnnn nnnnnnnn   n + 1 zeros
 *   1rrrrrnn            n + 1 times the rank r + 1 */
#ifndef KEVY_VALUES_HLL_H
#define KEVY_VALUES_HLL_H
#include "base/buffer.h"
#include "base/status.h"

enum {
    KEVY_HLL_REGISTERS = 16384,
    KEVY_HLL_RANK_MAX = 51, /* of an element; a register has room for more */
    KEVY_HLL_HEADER_BYTES = 16,
    KEVY_HLL_DENSE_BYTES = KEVY_HLL_HEADER_BYTES + KEVY_HLL_REGISTERS * 6 / 8,
};

#define KEVY_HLL_EMPTY KEVY_BYTES("HYLL\1\0\0\0\0\0\0\0\0\0\0\x80\x7f\xff")

/* Asks that a register be at least `rank`. Stored in the log. */
struct __attribute__((packed)) kevy_hll_vote {
    uint16_t index;
    uint8_t rank;
};

/* The registers of one or more, a byte each. Zeroed, it is that of none. */
struct kevy_hll_union {
    bool has_dense;
    uint8_t ranks[KEVY_HLL_REGISTERS];
};

/* Whether a string of `len` bytes, which starts with `header`, is one. All that follows needs that.
 * KEVY_INVALID there says that the runs of the sparse form are damaged. */
bool kevy_hll_is_valid(const char header[KEVY_HLL_HEADER_BYTES], size_t len);

static inline bool kevy_hll_is_dense(struct kevy_bytes hll)
{
    return hll.data[4] == 0;
}

/* False unless the header has a count that holds. */
bool kevy_hll_noted_count(struct kevy_bytes hll, uint64_t *count_out);
void kevy_hll_void_count(char *hll);

/* For the dense form. */
bool kevy_hll_would_raise(const char *hll, struct kevy_hll_vote vote);

/* Drops the votes that raise nothing, and applies the others. A dense one changes in place, and a
 * sparse one may turn dense. */
enum kevy_status kevy_hll_raise(struct kevy_buffer *hll, struct kevy_hll_vote *votes,
                                size_t *count);

enum kevy_status kevy_hll_add_to_union(struct kevy_hll_union *all, struct kevy_bytes hll);
void kevy_hll_join_unions(struct kevy_hll_union *restrict all,
                          const struct kevy_hll_union *restrict more);

/* Raises the registers to those of a union that it is part of. */
enum kevy_status kevy_hll_raise_to(struct kevy_buffer *hll, const struct kevy_hll_union *all);

/* The votes that would do that for a dense one. Returns how many there are, or SIZE_MAX if there
 * are more than `most`, or no element could cast one of them. */
size_t kevy_hll_votes_for(const char *dense, const struct kevy_hll_union *all,
                          struct kevy_hll_vote *votes_out, size_t most);

/* Counts the registers of each rank. */
enum { KEVY_HLL_RANKS = 64 };
enum kevy_status kevy_hll_tally(struct kevy_bytes hll, uint32_t tally_out[KEVY_HLL_RANKS]);
void kevy_hll_tally_union(const struct kevy_hll_union *all, uint32_t tally_out[KEVY_HLL_RANKS]);
#endif
