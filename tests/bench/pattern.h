/* A request, framed once, with holes that are filled in afresh each time. It is one command, or
 * several with the word ";" between them.
 *
 *   {N}      a uniform random number below N, padded with zeros to the width of N
 *   {seq:N}  a counter modulo N, padded in the same way
 *   {x:N}    N random letters, drawn once for each copy
 *
 * The word {file:PATH} stands for the bytes of that file. */
#ifndef BENCH_PATTERN_H
#define BENCH_PATTERN_H
#include "base/buffer.h"

struct pattern {
    struct kevy_buffer request; /* every filling has this length */
    struct kevy_buffer holes;
    size_t command_count;
    uint64_t random_state;
};

/* Exits with a message if a hole is not valid, or a command is empty. */
void pattern_init(struct pattern *pattern, char **words, int word_count, uint64_t seed);
void pattern_free(struct pattern *pattern);

/* Appends a copy of the request, with its letters drawn. */
void pattern_copy(struct pattern *pattern, struct kevy_buffer *to);

/* Writes the next numbers into such a copy. */
void pattern_vary(struct pattern *pattern, char *copy);
#endif
