#include "commands/zsets/zset_bounds.h"

#include "base/double.h"
#include "commands/arguments.h"

struct bound {
    int64_t rank;
    double score;
    struct kevy_bytes member;
    char mark; /* '(' if exclusive; '-' and '+' stand before and after all members */
};

static enum kevy_status parse_score(struct kevy_call *call, struct kevy_bytes text,
                                    struct bound *bound)
{
    if (!kevy_parse_double_loosely(kevy_bytes_after(text, bound->mark == '('), &bound->score))
        return KEVY_REFUSE(call, "ERR min or max is not a float");
    return KEVY_OK;
}

static enum kevy_status parse_member(struct kevy_call *call, struct kevy_bytes text,
                                     struct bound *bound)
{
    bool is_end = text.len == 1 && (bound->mark == '-' || bound->mark == '+');

    if (!is_end && bound->mark != '(' && bound->mark != '[')
        return KEVY_REFUSE(call, "ERR min or max not valid string range item");
    bound->member = kevy_bytes_after(text, 1);
    return KEVY_OK;
}

static enum kevy_status parse(struct kevy_call *call, enum kevy_zset_axis axis,
                              struct kevy_bytes text, struct bound *bound_out)
{
    *bound_out = (struct bound){ 0 };
    if (text.len > 0)
        bound_out->mark = text.data[0];
    if (axis == KEVY_BY_RANK)
        return kevy_integer_of(text, &bound_out->rank);
    if (axis == KEVY_BY_SCORE)
        return parse_score(call, text, bound_out);
    return parse_member(call, text, bound_out);
}

/* How many members lie before the cut that the bound makes. */
static enum kevy_status locate(const struct kevy_key *key, enum kevy_zset_axis axis,
                               const struct bound *bound, bool is_upper, size_t *count_out)
{
    bool or_equal = is_upper != (bound->mark == '(');

    if (axis == KEVY_BY_SCORE)
        return kevy_zset_count_below(key, bound->score, or_equal, count_out);
    if (bound->mark != '-' && bound->mark != '+')
        return kevy_zset_count_before(key, bound->member, or_equal, count_out);
    *count_out = bound->mark == '-' ? 0 : kevy_zset_count(key);
    return KEVY_OK;
}

static struct kevy_zset_span span_of_ranks(int64_t start, int64_t stop, size_t size, bool backwards)
{
    struct kevy_index_range range = kevy_index_range_of(start, stop, size);

    return (struct kevy_zset_span){ backwards ? size - range.first - range.count : range.first,
                                    range.count };
}

enum kevy_status kevy_zset_open_range(struct kevy_call *call, enum kevy_zset_axis axis,
                                      bool backwards, struct kevy_key *key_out,
                                      struct kevy_zset_span *span_out)
{
    bool is_upper_first = backwards && axis != KEVY_BY_RANK;
    struct bound lower;
    struct bound upper;
    size_t first;
    size_t end;

    KEVY_TRY(parse(call, axis, call->argv[is_upper_first ? 3 : 2], &lower));
    KEVY_TRY(parse(call, axis, call->argv[is_upper_first ? 2 : 3], &upper));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, key_out));
    if (axis == KEVY_BY_RANK) {
        *span_out = span_of_ranks(lower.rank, upper.rank, kevy_zset_count(key_out), backwards);
        return KEVY_OK;
    }
    KEVY_TRY(locate(key_out, axis, &lower, false, &first));
    KEVY_TRY(locate(key_out, axis, &upper, true, &end));
    *span_out = (struct kevy_zset_span){ first, kevy_max(first, end) - first };
    return KEVY_OK;
}
