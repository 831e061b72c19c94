#include "embed/conditions.h"

static void add_datum(struct kevy_draft *draft, const struct kevy_datum *datum, const char *absent)
{
    if (!datum->is_given)
        kevy_draft_text(draft, absent);
    else if (datum->type == KEVY_AS_I64)
        kevy_draft_integer(draft, datum->i64);
    else if (datum->type == KEVY_AS_F64)
        kevy_draft_float(draft, datum->f64);
    else
        kevy_draft_word(draft, datum->str);
}

static bool is_number(const struct kevy_datum *datum)
{
    return datum->is_given && datum->type != KEVY_AS_STR;
}

/* Among strings, "-inf" and "+inf" would be two more of them. */
static void add_values(struct kevy_draft *draft, const struct kevy_condition *condition)
{
    const struct kevy_datum *min = &condition->min;
    const struct kevy_datum *max = &condition->max;

    if (condition->equal.is_given == (min->is_given || max->is_given))
        kevy_draft_object(draft, "a condition has either `equal`, or `min` and `max`");
    if (condition->equal.is_given) {
        add_datum(draft, &condition->equal, "");
        return;
    }
    if (min->is_given != max->is_given && !is_number(min) && !is_number(max))
        kevy_draft_object(draft, "only a range of numbers may lack an end");
    add_datum(draft, min, "-inf");
    add_datum(draft, max, "+inf");
}

static void draft_bounds(struct kevy_draft *draft, const struct kevy_condition *condition)
{
    kevy_draft_text(draft, condition->equal.is_given ? "EQ" : "RANGE");
    add_values(draft, condition);
}

void kevy_draft_condition(struct kevy_draft *draft, const struct kevy_condition *condition)
{
    if (condition == NULL) {
        kevy_draft_object(draft, "a condition is NULL");
        return;
    }
    kevy_draft_text(draft, condition->name);
    draft_bounds(draft, condition);
}

static void add_term(struct kevy_draft *draft, const struct kevy_condition *condition)
{
    if (condition->equal.is_given) {
        kevy_draft_condition(draft, condition);
        return;
    }
    kevy_draft_text(draft, "RANGE");
    kevy_draft_text(draft, condition->name);
    add_values(draft, condition);
}

void kevy_draft_shape(struct kevy_draft *draft, const struct kevy_condition *where, size_t count)
{
    if (where == NULL || count == 0) {
        kevy_draft_object(draft, "a query needs a condition");
    } else if (count == 1 && where->name == NULL) {
        draft_bounds(draft, where);
    } else {
        kevy_draft_text(draft, "WHERE");
        for (size_t i = 0; i < count; i++)
            add_term(draft, &where[i]);
    }
}

void kevy_draft_operator(struct kevy_draft *draft, enum kevy_view_operator op)
{
    static const char *const names[] = { "AND", "OR", "DIFF", NULL };

    kevy_draft_choice(draft, names, (unsigned)op - KEVY_VIEW_AND);
}
