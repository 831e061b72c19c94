/* For a loop that gains by the wider vectors of newer processors. */
#ifndef KEVY_BASE_CLONED_H
#define KEVY_BASE_CLONED_H
#include "base/bytes.h"

/* Compiles a function for several generations of x86; the loader picks one. Other processors have
 * vectors and a bit count in their base instruction set. It picks before ThreadSanitizer has
 * started, which would crash that. */
#if defined __x86_64__ && !defined __SANITIZE_THREAD__ && !KEVY_SMALL
#define KEVY_CLONED __attribute__((target_clones("avx2", "popcnt", "default")))
#else
#define KEVY_CLONED
#endif
#endif
