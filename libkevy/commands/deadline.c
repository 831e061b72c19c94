#include "commands/deadline.h"

#include "commands/arguments.h"

static const struct {
    const char *option;
    int64_t unit_ms;
    bool from_now;
} forms[] = {
    [KEVY_TIME_EX] = { "EX", 1000, true },
    [KEVY_TIME_PX] = { "PX", 1, true },
    [KEVY_TIME_EXAT] = { "EXAT", 1000, false },
    [KEVY_TIME_PXAT] = { "PXAT", 1, false },
};

enum kevy_time_form kevy_time_form_of(struct kevy_bytes word)
{
    for (enum kevy_time_form form = KEVY_TIME_EX; form <= KEVY_TIME_PXAT; form++) {
        if (kevy_bytes_is(word, forms[form].option))
            return form;
    }
    return KEVY_TIME_NONE;
}

static int64_t origin_ms(const struct kevy_call *call, enum kevy_time_form form)
{
    return forms[form].from_now ? call->now_ms : 0;
}

static enum kevy_status refuse_time(struct kevy_call *call)
{
    return KEVY_REFUSE(call, "ERR invalid expire time in '%s' command", call->command->name);
}

enum kevy_status kevy_deadline_parse(struct kevy_call *call, struct kevy_bytes text,
                                     enum kevy_time_form form, int64_t *deadline_ms_out)
{
    int64_t time;

    KEVY_TRY(kevy_integer_of(text, &time));
    if (__builtin_mul_overflow(time, forms[form].unit_ms, &time) ||
        __builtin_add_overflow(time, origin_ms(call, form), deadline_ms_out))
        return refuse_time(call);
    return KEVY_OK;
}

enum kevy_status kevy_deadline_parse_unsigned(struct kevy_call *call, struct kevy_bytes text,
                                              enum kevy_time_form form, int64_t *deadline_ms_out)
{
    KEVY_TRY(kevy_deadline_parse(call, text, form, deadline_ms_out));
    return *deadline_ms_out >= origin_ms(call, form) ? KEVY_OK : refuse_time(call);
}

enum kevy_status kevy_deadline_parse_positive(struct kevy_call *call, struct kevy_bytes text,
                                              enum kevy_time_form form, int64_t *deadline_ms_out)
{
    KEVY_TRY(kevy_deadline_parse(call, text, form, deadline_ms_out));
    return *deadline_ms_out > origin_ms(call, form) ? KEVY_OK : refuse_time(call);
}

int64_t kevy_deadline_express(const struct kevy_call *call, int64_t deadline_ms,
                              enum kevy_time_form form)
{
    int64_t time_ms = deadline_ms - origin_ms(call, form);
    uint64_t unit_ms = (uint64_t)forms[form].unit_ms;

    return time_ms > 0 ? (int64_t)(((uint64_t)time_ms + unit_ms / 2) / unit_ms) : 0;
}

static unsigned condition_of(struct kevy_bytes word)
{
    static const char *const names[] = { "NX", "XX", "GT", "LT" };

    return kevy_keyword_bit(word, names, KEVY_COUNT_OF(names));
}

/* Line ends in an error become blanks, which it should not end with. */
static enum kevy_status refuse_condition(struct kevy_call *call, struct kevy_bytes word)
{
    word.len = strnlen(word.data, word.len);
    while (word.len > 0 && (word.data[word.len - 1] == '\r' || word.data[word.len - 1] == '\n'))
        word.len--;
    return KEVY_REFUSE(call, "ERR Unsupported option %.*s", (int)word.len, word.data);
}

enum kevy_status kevy_deadline_parse_conditions(struct kevy_call *call, size_t first, size_t end,
                                                unsigned *conditions_out)
{
    unsigned conditions = 0;

    for (size_t i = first; i < end; i++) {
        unsigned condition = condition_of(call->argv[i]);

        if (condition == 0)
            return refuse_condition(call, call->argv[i]);
        conditions |= condition;
    }
    if ((conditions & KEVY_DEADLINE_NX) && conditions != KEVY_DEADLINE_NX)
        return KEVY_REFUSE(call,
                           "ERR NX and XX, GT or LT options at the same time are not compatible");
    if ((conditions & KEVY_DEADLINE_GT) && (conditions & KEVY_DEADLINE_LT))
        return KEVY_REFUSE(call, "ERR GT and LT options at the same time are not compatible");
    *conditions_out = conditions;
    return KEVY_OK;
}

bool kevy_deadline_may_change(unsigned conditions, int64_t current_ms, int64_t wanted_ms)
{
    unsigned met = KEVY_DEADLINE_XX;

    if (current_ms == KEVY_NO_DEADLINE)
        met = KEVY_DEADLINE_NX | KEVY_DEADLINE_LT;
    else if (wanted_ms > current_ms)
        met |= KEVY_DEADLINE_GT;
    else if (wanted_ms < current_ms)
        met |= KEVY_DEADLINE_LT;
    return (conditions & ~met) == 0;
}

enum kevy_status kevy_deadline_apply(const struct kevy_call *call, struct kevy_key *key,
                                     int64_t deadline_ms)
{
    if (kevy_deadline_is_due(call, deadline_ms))
        return kevy_key_expire(key);
    return kevy_key_set_deadline(key, deadline_ms);
}
