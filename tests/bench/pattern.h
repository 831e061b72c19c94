/* One command, framed once, with holes that are filled in afresh for each request:
 *
 *   {N}      a uniform random number below N, padded with zeros to the width of N
 *   {seq:N}  a counter modulo N, padded in the same way
 *   {x:N}    N random letters, drawn once for each copy */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H
#include "base/buffer.h"

struct pattern {
    struct kevy_buffer request; /* every filling has this length */
    struct kevy_buffer holes;
    uint64_t random_state;
};

/* Exits with a message if a hole is not valid. */
void pattern_init(struct pattern *pattern, char **words, int word_count, uint64_t seed);
void pattern_free(struct pattern *pattern);

/* Appends a copy of the request, with its letters drawn. */
void pattern_copy(struct pattern *pattern, struct kevy_buffer *to);

/* Writes the next numbers into such a copy. */
void pattern_vary(struct pattern *pattern, char *copy);
#endif
