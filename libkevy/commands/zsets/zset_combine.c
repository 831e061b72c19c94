#include "commands/zsets/zset_combine.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"

enum { PAGE_MEMBERS = 4096 };

typedef enum kevy_status page_handler(struct kevy_call *call, struct kevy_combination *combination);

static double zero_if_nan(double score)
{
    return isnan(score) ? 0 : score;
}

static double aggregate(enum kevy_aggregate how, double so_far, double score)
{
    if (how == KEVY_AGGREGATE_MIN)
        return score < so_far ? score : so_far;
    if (how == KEVY_AGGREGATE_MAX)
        return score > so_far ? score : so_far;
    return zero_if_nan(so_far + score);
}

static bool has_counted_enough(const struct kevy_combination *combination)
{
    return combination->count_limit != 0 && combination->count >= combination->count_limit;
}

/* Hands over each page with its scores weighted. A count that may soon be done starts small. */
static enum kevy_status read_input(struct kevy_call *call, struct kevy_combination *combination,
                                   const struct kevy_zset_input *input, page_handler *handle)
{
    struct kevy_zset_page *page = &combination->page;
    size_t limit = combination->count_limit != 0 ? combination->count_limit : PAGE_MEMBERS;

    for (bool has_more = input->size > 0; has_more; limit *= 2) {
        limit = kevy_min(limit, PAGE_MEMBERS);
        KEVY_TRY(kevy_zset_page_turn(call, input->key, limit, page));
        for (size_t i = 0; i < page->count; i++)
            page->members[i].score = zero_if_nan(page->members[i].score * input->weight);
        KEVY_TRY(handle(call, combination));
        has_more = page->cursor != 0 && !has_counted_enough(combination);
    }
    return KEVY_OK;
}

/* The member's bytes must last. */
static enum kevy_status append(struct kevy_combination *combination, struct kevy_scored scored)
{
    kevy_buffer_put(&combination->members, &scored, sizeof scored);
    combination->count++;
    return combination->members.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status append_page(struct kevy_combination *combination)
{
    struct kevy_zset_page *page = &combination->page;

    for (size_t i = 0; i < page->count; i++) {
        struct kevy_scored scored = page->members[i];

        if (!kevy_arena_copy(&combination->copies, scored.member, &scored.member))
            return KEVY_NO_MEMORY;
        KEVY_TRY(append(combination, scored));
    }
    return KEVY_OK;
}

static enum kevy_status unite_page(struct kevy_call *call, struct kevy_combination *combination)
{
    struct kevy_roster *roster = &combination->roster;

    (void)call;
    for (size_t i = 0; i < combination->page.count; i++) {
        struct kevy_scored scored = combination->page.members[i];
        char *note = kevy_roster_note(roster, scored.member);
        double so_far;

        if (note != NULL) {
            memcpy(&so_far, note, sizeof so_far);
            scored.score = aggregate(combination->aggregate, so_far, scored.score);
        } else if (kevy_roster_add(roster, scored.member)) {
            note = roster->names.data + roster->names.len - roster->note_bytes;
        } else {
            return KEVY_NO_MEMORY;
        }
        memcpy(note, &scored.score, sizeof scored.score);
    }
    return KEVY_OK;
}

static enum kevy_status unite(struct kevy_call *call, struct kevy_combination *combination)
{
    struct kevy_scored scored;

    combination->roster.note_bytes = sizeof scored.score;
    for (size_t i = 0; i < combination->input_count; i++) {
        kevy_roster_expect(&combination->roster, combination->inputs[i].size);
        KEVY_TRY(read_input(call, combination, &combination->inputs[i], unite_page));
    }
    struct kevy_reader rest = kevy_reader_of(kevy_buffer_bytes(&combination->roster.names));

    while (kevy_reader_has_more(&rest)) {
        scored.member = kevy_read_blob(&rest);
        kevy_read_struct(&rest, &scored.score, sizeof scored.score);
        KEVY_TRY(append(combination, scored));
    }
    return KEVY_OK;
}

/* Leaves the members that the other input has or, for a difference, those that it lacks. */
static enum kevy_status sift_page(struct kevy_call *call, struct kevy_combination *combination,
                                  const struct kevy_zset_input *other)
{
    bool keeps_common = combination->operation == KEVY_ZSET_INTERSECTION;
    struct kevy_zset_page *page = &combination->page;
    struct kevy_reader scores;
    size_t kept = 0;

    KEVY_TRY(kevy_zset_page_probe(call, other->key, page, &scores));
    for (size_t i = 0; i < page->count; i++) {
        struct kevy_bytes stored = kevy_read_blob(&scores);
        struct kevy_scored scored = page->members[i];

        if (stored.len > 0)
            scored.score = aggregate(combination->aggregate, scored.score,
                                     kevy_score_of_stored(stored) * other->weight);
        if ((stored.len > 0) == keeps_common)
            page->members[kept++] = scored;
    }
    page->count = kept;
    return KEVY_OK;
}

static enum kevy_status intersect_page(struct kevy_call *call, struct kevy_combination *combination)
{
    for (size_t i = 1; i < combination->input_count && combination->page.count > 0; i++)
        KEVY_TRY(sift_page(call, combination, &combination->inputs[i]));
    if (combination->count_limit == 0)
        return append_page(combination);
    combination->count += combination->page.count;
    return KEVY_OK;
}

/* What is subtracted is read whole if it is smaller than the first input, and otherwise probed. */
static bool is_read_whole(const struct kevy_combination *combination, size_t index)
{
    return combination->inputs[index].size < combination->inputs[0].size;
}

static enum kevy_status exclude_page(struct kevy_call *call, struct kevy_combination *combination)
{
    (void)call;
    for (size_t i = 0; i < combination->page.count; i++)
        kevy_roster_add(&combination->roster, combination->page.members[i].member);
    return combination->roster.names.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status subtract_page(struct kevy_call *call, struct kevy_combination *combination)
{
    struct kevy_zset_page *page = &combination->page;
    size_t kept = 0;

    for (size_t i = 0; i < page->count; i++) {
        if (!kevy_roster_has(&combination->roster, page->members[i].member))
            page->members[kept++] = page->members[i];
    }
    page->count = kept;
    for (size_t i = 1; i < combination->input_count && page->count > 0; i++) {
        if (!is_read_whole(combination, i))
            KEVY_TRY(sift_page(call, combination, &combination->inputs[i]));
    }
    return append_page(combination);
}

static enum kevy_status subtract(struct kevy_call *call, struct kevy_combination *combination)
{
    const struct kevy_zset_input *inputs = combination->inputs;

    for (size_t i = 1; i < combination->input_count; i++) {
        if (is_read_whole(combination, i))
            KEVY_TRY(read_input(call, combination, &inputs[i], exclude_page));
    }
    return read_input(call, combination, &inputs[0], subtract_page);
}

static int compare_inputs(const void *left_input, const void *right_input)
{
    const struct kevy_zset_input *left = left_input;
    const struct kevy_zset_input *right = right_input;

    if (left->size != right->size)
        return left->size < right->size ? -1 : 1;
    return (left->place > right->place) - (left->place < right->place);
}

/* A sum's rounding depends on its order, which is Valkey's: from the smallest input on. */
static enum kevy_status gather(struct kevy_call *call, struct kevy_combination *combination)
{
    if (combination->operation == KEVY_ZSET_DIFFERENCE)
        return subtract(call, combination);
    qsort(combination->inputs, combination->input_count, sizeof *combination->inputs,
          compare_inputs);
    if (combination->operation == KEVY_ZSET_INTERSECTION)
        return read_input(call, combination, &combination->inputs[0], intersect_page);
    return unite(call, combination);
}

static int compare_members(const void *left, const void *right)
{
    return kevy_scored_compare(*(const struct kevy_scored *)left,
                               *(const struct kevy_scored *)right);
}

enum kevy_status kevy_combine(struct kevy_call *call, struct kevy_combination *combination)
{
    combination->roster.seed = kevy_random(call->random_state);
    KEVY_TRY(gather(call, combination));
    if (combination->members.len > 0)
        qsort(combination->members.data, combination->count, sizeof(struct kevy_scored),
              compare_members);
    return KEVY_OK;
}

void kevy_combination_free(struct kevy_combination *combination)
{
    kevy_buffer_free(&combination->members);
    kevy_roster_free(&combination->roster);
    kevy_arena_free(&combination->copies);
    kevy_zset_page_free(&combination->page);
}
