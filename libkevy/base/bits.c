#include "base/bits.h"

#include "base/cloned.h"

/* A part of a cloned function must be compiled into each clone. */
#define PART static inline __attribute__((always_inline))

/* May lie anywhere. Passed by address, since the clones would not agree on how to pass one. */
typedef uint64_t block __attribute__((vector_size(32), aligned(1), may_alias));

PART uint64_t count_in(const block *bits)
{
    return (uint64_t)__builtin_popcountll((*bits)[0]) + __builtin_popcountll((*bits)[1]) +
           __builtin_popcountll((*bits)[2]) + __builtin_popcountll((*bits)[3]);
}

/* In each column of bits, adds the pair to a binary digit. */
PART void add_pair(block *digit, const block pair[2], block *carry_out)
{
    block odd = pair[0] ^ pair[1];

    *carry_out = (pair[0] & pair[1]) | (*digit & odd);
    *digit ^= odd;
}

PART void add_four(block digits[2], const block four[4], block *carry_out)
{
    block carries[2];

    add_pair(&digits[0], four, &carries[0]);
    add_pair(&digits[0], four + 2, &carries[1]);
    add_pair(&digits[1], carries, carry_out);
}

/* Harley and Seal's method: each column keeps a counter of three digits, and only what overflows
 * those is counted, which is one block in eight. */
PART uint64_t count_in_eights(const block *at, const block *end)
{
    block digits[3] = { 0 };
    uint64_t eights = 0;

    for (; at < end; at += 8) {
        block fours[2];
        block overflow;

        add_four(digits, at, &fours[0]);
        add_four(digits, at + 4, &fours[1]);
        add_pair(&digits[2], fours, &overflow);
        eights += count_in(&overflow);
    }
    return 8 * eights + 4 * count_in(&digits[2]) + 2 * count_in(&digits[1]) + count_in(&digits[0]);
}

KEVY_CLONED static uint64_t count_bits(struct kevy_bytes bytes)
{
    const block *blocks = (const block *)bytes.data;
    size_t done = bytes.len - bytes.len % (8 * sizeof(block));
    uint64_t count = done > 0 ? count_in_eights(blocks, blocks + done / sizeof(block)) : 0;

    for (; done + sizeof(block) <= bytes.len; done += sizeof(block))
        count += count_in(blocks + done / sizeof(block));
    for (; done < bytes.len; done++)
        count += __builtin_popcount((uint8_t)bytes.data[done]);
    return count;
}

uint64_t kevy_bits_count(struct kevy_bytes bytes)
{
    return count_bits(bytes);
}

KEVY_CLONED static size_t span_bytes(struct kevy_bytes bytes, uint8_t byte)
{
    uint64_t word = byte * UINT64_C(0x0101010101010101);
    size_t done = 0;

    for (; done + 4 * sizeof(block) <= bytes.len; done += 4 * sizeof(block)) {
        const block *four = (const block *)(bytes.data + done);
        block other = (four[0] ^ word) | (four[1] ^ word) | (four[2] ^ word) | (four[3] ^ word);

        if ((other[0] | other[1] | other[2] | other[3]) != 0)
            break;
    }
    while (done < bytes.len && (uint8_t)bytes.data[done] == byte)
        done++;
    return done;
}

size_t kevy_bits_span(struct kevy_bytes bytes, uint8_t byte)
{
    return span_bytes(bytes, byte);
}

PART void combine_block(enum kevy_bit_operator operation, block *to, const block *from)
{
    if (operation == KEVY_BITS_AND)
        *to &= *from;
    else if (operation == KEVY_BITS_OR)
        *to |= *from;
    else if (operation == KEVY_BITS_XOR)
        *to ^= *from;
    else
        *to = ~*from;
}

KEVY_CLONED static void combine_blocks(enum kevy_bit_operator operation, block *to,
                                       const block *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        combine_block(operation, &to[i], &from[i]);
}

void kevy_bits_combine(enum kevy_bit_operator operation, char *to, struct kevy_bytes from)
{
    size_t rest = from.len % sizeof(block);
    size_t whole = from.len - rest;
    block last_to = { 0 };
    block last_from = { 0 };

    combine_blocks(operation, (block *)to, (const block *)from.data, whole / sizeof(block));
    memcpy(&last_to, to + whole, rest);
    memcpy(&last_from, from.data + whole, rest);
    combine_block(operation, &last_to, &last_from);
    memcpy(to + whole, &last_to, rest);
}
