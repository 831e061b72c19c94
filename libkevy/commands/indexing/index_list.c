/* IDX.LIST. Each slice replies for a few more indexes. Its state is a struct place, and the
 * progress of a census of the next index, if that needs one. */
#include "commands/access/guards.h"
#include "commands/blocking.h"
#include "commands/groups.h"
#include "commands/indexing/index_inspection.h"
#include "indexes/catalog.h"
#include "indexes/ordered.h"

enum { INDEXES_PER_SLICE = 64 };

struct place {
    uint64_t listed_count;
    uint64_t next_birth; /* indexes born before this epoch have been listed */
    uint64_t tries;
    struct kevy_figures counted; /* with the epochs and versions at which the census began */
};

struct listing {
    struct kevy_inspection inspection;
    struct place place;
    struct kevy_buffer progress;
    size_t reply_count;
};

/* A leader that has restarted has other epochs, and can only go by the count. */
static struct kevy_index *find_next(const struct kevy_catalog *catalog, const struct place *place)
{
    bool has_restarted = place->next_birth < catalog->first_epoch;
    uint64_t passed = 0;
    struct kevy_index *index;

    TAILQ_FOREACH(index, &catalog->indexes, link) {
        if (has_restarted ? passed++ == place->listed_count
                          : index->birth_epoch >= place->next_birth)
            break;
    }
    return index;
}

static enum kevy_status finish_census(struct listing *listing, const struct kevy_index *index)
{
    enum kevy_status status = KEVY_OK;

    while (status == KEVY_OK) {
        if (!kevy_inspection_has_time(&listing->inspection))
            return KEVY_NOT_FOUND;
        status = kevy_inspection_count(&listing->inspection, index, &listing->progress,
                                       &listing->place.counted);
    }
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

/* KEVY_NOT_FOUND if it needs another slice. A census starts over if the index was replaced. */
static enum kevy_status find_duplicates(struct listing *listing, struct kevy_index *index,
                                        struct kevy_figures *totals)
{
    struct kevy_figures *counted = &listing->place.counted;
    struct kevy_known_duplicates *known = &index->known_duplicates;

    if (!kevy_is_ordered(index) || totals->state != KEVY_INDEX_READY || totals->entries < 2)
        return KEVY_OK;
    if (known->epochs != totals->epochs || known->versions != totals->versions) {
        if (counted->epochs != totals->epochs) {
            *counted = *totals;
            listing->progress.len = 0;
        }
        KEVY_TRY(finish_census(listing, index));
        *known = (struct kevy_known_duplicates){ counted->epochs, counted->versions,
                                                 counted->duplicates };
    }
    totals->duplicates = known->count;
    return KEVY_OK;
}

static void reply_index(struct kevy_call *call, const struct kevy_index *index,
                        const struct kevy_figures *totals)
{
    struct kevy_pairs pairs = kevy_pairs_begin(call->reply);

    kevy_pairs_bytes(&pairs, "name", index->spec.name);
    kevy_pairs_bytes(&pairs, "prefix", index->spec.prefix);
    kevy_pairs_text(&pairs, "kind", kevy_kind_name(index->spec.kind));
    kevy_pairs_text(&pairs, "state", kevy_state_name(totals->state));
    kevy_pairs_number(&pairs, "entries", totals->entries);
    kevy_pairs_number(&pairs, "bytes", totals->bytes);
    kevy_pairs_number(&pairs, "hits", totals->hits + totals->partition_hits);
    kevy_pairs_number(&pairs, "last_hit", totals->last_hit_s);
    kevy_pairs_number(&pairs, "auto", index->spec.is_auto);
    kevy_pairs_number(&pairs, "coerce_failures",
                      totals->rows - kevy_min(totals->rows, totals->entries));
    kevy_pairs_number(&pairs, "duplicates", totals->duplicates);
    kevy_pairs_text(&pairs, "partitioning", index->spec.is_global ? "global" : "local");
    if (index->spec.is_enforced)
        kevy_pairs_number(&pairs, "enforced", 1);
    if (kevy_inspector_of(index)->reply_listed != NULL)
        kevy_inspector_of(index)->reply_listed(index, totals, &pairs);
    if (totals->state == KEVY_INDEX_BUILDING)
        kevy_pairs_number(&pairs, "built_percent",
                          totals->built_millionths / call->shard_count / (KEVY_WHOLLY_BUILT / 100));
    kevy_pairs_end(&pairs);
}

static enum kevy_status list_index(struct listing *listing, struct kevy_index *index,
                                   struct kevy_figures *totals)
{
    struct place *place = &listing->place;

    if (kevy_may_see_rows(listing->inspection.call, index->spec.prefix)) {
        if (kevy_inspection_must_wait(totals, &place->tries))
            return KEVY_NOT_FOUND;
        KEVY_TRY(find_duplicates(listing, index, totals));
        reply_index(listing->inspection.call, index, totals);
        listing->reply_count++;
    }
    *place = (struct place){ .listed_count = place->listed_count + 1,
                             .next_birth = index->birth_epoch + 1 };
    return KEVY_OK;
}

/* A slice that goes on with a census is unlikely to get to another index. */
static enum kevy_status list_some(struct listing *listing, const struct kevy_catalog *catalog)
{
    size_t most = listing->place.counted.epochs != 0 ? 1 : INDEXES_PER_SLICE;
    struct kevy_index *next = find_next(catalog, &listing->place);
    struct kevy_index *indexes[INDEXES_PER_SLICE] = { 0 };
    struct kevy_figures totals[INDEXES_PER_SLICE];
    size_t count = 0;

    for (; next != NULL && count < most; next = TAILQ_NEXT(next, link))
        indexes[count++] = next;
    KEVY_TRY(kevy_inspection_measure(&listing->inspection, indexes, count, totals));
    for (size_t i = 0; i < count; i++)
        KEVY_TRY(list_index(listing, indexes[i], &totals[i]));
    return next != NULL ? KEVY_NOT_FOUND : KEVY_OK;
}

static enum kevy_status list_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct kevy_reader saved = kevy_reader_of(kevy_buffer_bytes(state));
    struct listing listing = { .inspection.call = call };

    kevy_read_struct(&saved, &listing.place, sizeof listing.place);
    kevy_buffer_append(&listing.progress, kevy_reader_rest(&saved));
    enum kevy_status status = list_some(&listing, kevy_catalog_of(call->db));

    if (status == KEVY_OK || status == KEVY_NOT_FOUND)
        kevy_reply_array_at(call->reply, call->reply_start, listing.reply_count);
    state->len = 0;
    kevy_buffer_put(state, &listing.place, sizeof listing.place);
    kevy_buffer_absorb(state, &listing.progress);
    return status;
}

static enum kevy_status cmd_list(struct kevy_call *call)
{
    return kevy_run_in_slices(call, list_slice);
}

const struct kevy_command kevy_index_list_commands[] = {
    { .name = "idx.list",
      .run = cmd_list,
      .needs_hold = kevy_always_needs_hold,
      .arity = 1,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_IN_SLICES,
      .summary = "Lists the indexes, with their states and sizes." },
    { 0 },
};
