/* Counts RESP2 replies as they stream past, without keeping them. */
#ifndef BENCH_TALLY_H
#define BENCH_TALLY_H
#include "base/bytes.h"

struct tally {
    uint64_t replies;
    uint64_t errors; /* the first is printed */
    uint64_t nulls;
};

/* Where one connection stands within a reply. Zeroed, it stands between two. */
struct tally_cursor {
    size_t values_owed; /* by open arrays, after the value being read */
    size_t bytes_owed;  /* by the string being read */
};

/* Returns the unfinished line that ends `input`, to be given again with what follows it. */
struct kevy_bytes tally_scan(struct tally *tally, struct tally_cursor *cursor,
                             struct kevy_bytes input);
#endif
