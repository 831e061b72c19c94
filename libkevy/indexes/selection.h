/* Does a query's FILTER, FACET, SORT, DISTINCT, OFFSET and LIMIT on one shard, for any kind of
 * index, and makes that shard's part of the page (page.h). The kind offers it the rows that match.
 * Without a SORT they are ranked by their entries, so a kind with scores makes those the values. */
#ifndef KEVY_INDEXES_SELECTION_H
#define KEVY_INDEXES_SELECTION_H
#include "indexes/filters.h"
#include "indexes/ordered.h"
#include "indexes/page.h"
#include "indexes/tally.h"
#include "keyspace/key.h"

/* Must not move while it is open. */
struct kevy_selection {
    /* The caller may change these before the first offer. They suit a page of the index's values.
     */
    struct kevy_page_form form;
    struct kevy_bytes prefix;
    bool comes_in_order; /* the rows are offered in the order of their entries, or of REV */

    struct kevy_catalog *catalog;
    const struct kevy_index *global; /* NULL, or the index whose VALUES stand in for the rows */
    const struct kevy_clauses *clauses;
    struct kevy_stored_column sort;
    struct kevy_stored_column distinct;
    struct kevy_facet *facets;
    struct kevy_buffer rows;
    size_t row_count;
    size_t trimmed_count;         /* the rows that the last trim left */
    struct kevy_buffer last_rank; /* that can still be wanted, once `is_full` */
    bool is_full;
    bool has_last_number; /* which that row has in the SORT column */
    uint64_t last_ordinal;
    struct kevy_buffer scratch;
    struct kevy_filters filters;
    char memory[2048];
};

/* Pairs with kevy_selection_close(), after a refusal too. */
enum kevy_status kevy_selection_open(struct kevy_selection *selection,
                                     const struct kevy_index *index,
                                     const struct kevy_clauses *clauses, struct kevy_error *error);
void kevy_selection_close(struct kevy_selection *selection);

/* For entries that are a float's key and a handle. The rows are bare and nested. */
void kevy_selection_show_scores(struct kevy_selection *selection, bool is_descending,
                                unsigned decimals);

/* Copies what it keeps. KEVY_NOT_FOUND if rows come in order, and it needs no more. */
enum kevy_status kevy_selection_offer(struct kevy_selection *selection,
                                      const struct kevy_candidate *candidate);

/* Offers the records of an ordered index. KEVY_NOT_FOUND once that is done. */
enum kevy_status kevy_selection_offer_extent(struct kevy_selection *selection,
                                             struct kevy_index *index,
                                             const struct kevy_extent *extent);

/* Whether every matching row must be offered, however low its entry ranks. */
static inline bool kevy_selection_needs_all(const struct kevy_selection *selection)
{
    return (selection->clauses->given & (KEVY_SORT | KEVY_FACET)) != 0;
}

/* Otherwise: an entry past which none is wanted any more. False while there is none. */
bool kevy_selection_cutoff(const struct kevy_selection *selection, struct kevy_bytes *entry_out);

/* What is added to each row of the page. */
struct kevy_extras {
    size_t count; /* of the elements that `write` writes */
    enum kevy_status (*write)(const struct kevy_extras *extras, const struct kevy_key *row,
                              struct kevy_reply *reply);
    void *context;
};

/* Appends the part. The rows' FIELDS are read here, and are followed by `more`, which may be NULL.
 * No row is opened if there are neither. */
enum kevy_status kevy_selection_write(struct kevy_selection *selection,
                                      const struct kevy_extras *more, struct kevy_reply *reply);

/* Leaves just the wanted rows in `rows`, in order. Writing does so itself. */
enum kevy_status kevy_selection_trim(struct kevy_selection *selection);

struct kevy_facet {
    struct kevy_stored_column column;
    struct kevy_label_tally tally;
};
#endif
