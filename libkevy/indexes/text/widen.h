/* Finds the indexed tokens that one word of a query stands for. */
#ifndef KEVY_INDEXES_TEXT_WIDEN_H
#define KEVY_INDEXES_TEXT_WIDEN_H
#include "indexes/text/dictionary.h"

struct kevy_widening {
    struct kevy_index *index;
    enum kevy_status (*visit)(void *context, const struct kevy_listing *listing);
    void *context;
};

enum kevy_status kevy_widen_prefix(const struct kevy_widening *widening, struct kevy_bytes prefix);

/* The pairs that end with a character. */
enum kevy_status kevy_widen_backward(const struct kevy_widening *widening,
                                     struct kevy_bytes character);

/* Those within a Levenshtein distance of the word, counted in characters. */
enum kevy_status kevy_widen_typos(const struct kevy_widening *widening, struct kevy_bytes word,
                                  unsigned typos);

static inline enum kevy_status kevy_widening_visit(const struct kevy_widening *widening,
                                                   struct kevy_bytes record)
{
    struct kevy_listing listing = kevy_dictionary_listing(widening->index, record);

    return widening->visit(widening->context, &listing);
}
#endif
