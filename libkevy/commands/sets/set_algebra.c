#include "commands/sets/set_algebra.h"

#include <stdlib.h>

#include "base/codec.h"
#include "base/hash.h"
#include "base/roster.h"
#include "commands/sets/set_errands.h"

struct evaluation {
    struct kevy_call *call;
    const struct kevy_set_formula *formula;
    struct kevy_set_result *result;
    struct kevy_set_source *sources;
    size_t source_count;
    struct kevy_roster gathered; /* the union, or members that a difference leaves out */
    struct kevy_buffer rooms[2]; /* a page goes back and forth between them */
};

static enum kevy_status gather(struct evaluation *evaluation, const struct kevy_set_source *source)
{
    struct kevy_set_pager pager = { source, .page_size = SIZE_MAX };
    struct kevy_bytes page;

    kevy_roster_expect(&evaluation->gathered, source->count);
    while (!pager.is_done) {
        KEVY_TRY(kevy_set_pager_next(evaluation->call, &pager, evaluation->rooms, &page));
        kevy_roster_add_all(&evaluation->gathered, page);
    }
    return evaluation->gathered.names.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static bool has_enough(const struct evaluation *evaluation)
{
    return evaluation->formula->count_up_to != 0 &&
           evaluation->result->count == evaluation->formula->count_up_to;
}

static void accept_page(struct evaluation *evaluation, struct kevy_reader page)
{
    while (kevy_reader_has_more(&page) && !has_enough(evaluation)) {
        struct kevy_bytes member = kevy_read_blob(&page);

        if (kevy_roster_has(&evaluation->gathered, member))
            continue;
        evaluation->result->count++;
        if (evaluation->formula->count_up_to == 0)
            kevy_put_blob(&evaluation->result->members, member);
    }
}

/* Passes each page of the first source by all the others. */
static enum kevy_status sift_first(struct evaluation *evaluation)
{
    bool keeps_members = evaluation->formula->operation == KEVY_SET_INTERSECTION;
    size_t enough = evaluation->formula->count_up_to;
    struct kevy_set_pager pager = { evaluation->sources,
                                    .page_size = enough > 0 ? enough : SIZE_MAX };
    struct kevy_bytes page;

    while (!pager.is_done && !has_enough(evaluation)) {
        KEVY_TRY(kevy_set_pager_next(evaluation->call, &pager, evaluation->rooms, &page));
        for (size_t i = 1; i < evaluation->source_count && page.len > 0; i++)
            KEVY_TRY(kevy_set_sift(evaluation->call, evaluation->sources[i].key, keeps_members,
                                   &evaluation->rooms[i % 2], &page));
        accept_page(evaluation, kevy_reader_of(page));
    }
    return evaluation->result->members.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status unite(struct evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->source_count; i++)
        KEVY_TRY(gather(evaluation, &evaluation->sources[i]));
    *evaluation->result =
        (struct kevy_set_result){ evaluation->gathered.names, evaluation->gathered.count };
    evaluation->gathered.names = (struct kevy_buffer){ 0 };
    return KEVY_OK;
}

/* Tickets rise, so equal sets keep their order. */
static int compare_sizes(const void *left, const void *right)
{
    const struct kevy_set_source *one = left;
    const struct kevy_set_source *other = right;

    if (one->count != other->count)
        return one->count < other->count ? -1 : 1;
    return one->ticket < other->ticket ? -1 : 1;
}

static enum kevy_status intersect(struct evaluation *evaluation)
{
    qsort(evaluation->sources, evaluation->source_count, sizeof *evaluation->sources,
          compare_sizes);
    return sift_first(evaluation);
}

/* A set that is much smaller than the first is cheaper to fetch than to ask about every member. */
static enum kevy_status subtract(struct evaluation *evaluation)
{
    struct kevy_set_source *sources = evaluation->sources;
    size_t asked_count = 1;

    for (size_t i = 1; i < evaluation->source_count; i++) {
        if (sources[i].members.len > 0 || sources[i].count <= sources[0].count / 4)
            KEVY_TRY(gather(evaluation, &sources[i]));
        else
            sources[asked_count++] = sources[i];
    }
    evaluation->source_count = asked_count;
    return sift_first(evaluation);
}

static enum kevy_status evaluate(struct evaluation *evaluation)
{
    enum kevy_set_operation operation = evaluation->formula->operation;

    for (size_t i = 0; i < evaluation->source_count; i++)
        evaluation->sources[i].key = evaluation->formula->keys[i];
    KEVY_TRY(kevy_set_sources_survey(evaluation->call, evaluation->sources,
                                     evaluation->source_count, operation != KEVY_SET_INTERSECTION));
    if (operation == KEVY_SET_UNION)
        return unite(evaluation);
    return operation == KEVY_SET_INTERSECTION ? intersect(evaluation) : subtract(evaluation);
}

enum kevy_status kevy_set_evaluate(struct kevy_call *call, const struct kevy_set_formula *formula,
                                   struct kevy_set_result *result)
{
    struct evaluation evaluation = {
        .call = call,
        .formula = formula,
        .result = result,
        .sources = calloc(formula->key_count, sizeof *evaluation.sources),
        .source_count = formula->key_count,
        .gathered = { .seed = kevy_random(call->random_state) },
    };
    enum kevy_status status = evaluation.sources != NULL ? evaluate(&evaluation) : KEVY_NO_MEMORY;

    free(evaluation.sources);
    kevy_roster_free(&evaluation.gathered);
    kevy_buffer_free(&evaluation.rooms[0]);
    kevy_buffer_free(&evaluation.rooms[1]);
    return status;
}
