/* A log whose newest file has been deleted would look like one that ends earlier. So an empty file,
 * the *witness*, is named after the newest log file that is known to be on the disk.
 *
 * 1. It is made only once that file's name is durable, and need not be durable itself.
 * 2. It goes durably before a cut removes that file. */
#ifndef KEVY_STORAGE_WITNESS_H
#define KEVY_STORAGE_WITNESS_H
#include "storage/series.h"

#define KEVY_WITNESS_SERIES "witness"

/* The log must be durable up to `offset`. A failure leaves the older witness, which is still true.
 */
void kevy_witness_advance(const struct kevy_home *home, uint64_t offset);

/* The start of the file that it names, or KEVY_NOT_FOUND. */
enum kevy_status kevy_witness_read(const struct kevy_home *home, uint64_t *start_out,
                                   struct kevy_error *error);
#endif
