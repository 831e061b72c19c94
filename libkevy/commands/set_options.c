#include "commands/set_options.h"

static unsigned plain_option_of(struct kevy_bytes word)
{
    static const char *const names[] = { "NX",      "XX",      "IFEQ", "GET",
                                         "KEEPTTL", "PERSIST", "FNX",  "FXX" };

    return kevy_keyword_bit(word, names, KEVY_COUNT_OF(names));
}

/* Any option but IFEQ may be repeated. */
static unsigned rivals_of(unsigned option)
{
    if (option == KEVY_SET_IFEQ)
        return KEVY_SET_CONDITIONS;
    if (option & KEVY_SET_CONDITIONS)
        return KEVY_SET_CONDITIONS & ~option;
    if (option & KEVY_SET_FIELD_CONDITIONS)
        return KEVY_SET_FIELD_CONDITIONS & ~option;
    if (option & KEVY_SET_LIFETIMES)
        return KEVY_SET_LIFETIMES & ~option;
    return 0;
}

/* Returns how many of the `left` words the option has, or zero if it is refused. */
static size_t take_option(const struct kevy_bytes *words, size_t left,
                          struct kevy_set_options *options)
{
    enum kevy_time_form form = kevy_time_form_of(words[0]);
    unsigned option = form != KEVY_TIME_NONE ? KEVY_SET_TIME : plain_option_of(words[0]);
    size_t count = option & (KEVY_SET_TIME | KEVY_SET_IFEQ) ? 2 : 1;

    if (option == 0 || count > left || (options->given & rivals_of(option)))
        return 0;
    if (option == KEVY_SET_TIME && options->time_form != KEVY_TIME_NONE &&
        options->time_form != form)
        return 0;
    options->given |= option;
    if (option == KEVY_SET_TIME) {
        options->time_form = form;
        options->time = words[1];
    } else if (option == KEVY_SET_IFEQ) {
        options->expected = words[1];
    }
    return count;
}

enum kevy_status kevy_set_options_read(const struct kevy_bytes *words, size_t count,
                                       unsigned accepted, struct kevy_set_options *options_out)
{
    *options_out = (struct kevy_set_options){ 0 };
    for (size_t i = 0; i < count;) {
        size_t taken = take_option(words + i, count - i, options_out);

        if (taken == 0 || (options_out->given & ~accepted))
            return KEVY_SYNTAX;
        i += taken;
    }
    return KEVY_OK;
}

enum kevy_status kevy_set_options_parse(struct kevy_call *call, size_t first, unsigned accepted,
                                        struct kevy_set_options *options_out)
{
    KEVY_TRY(kevy_set_options_read(call->argv + first, call->argc - first, accepted, options_out));
    if (options_out->time_form == KEVY_TIME_NONE)
        return KEVY_OK;
    return kevy_deadline_parse_positive(call, options_out->time, options_out->time_form,
                                        &options_out->deadline_ms);
}
