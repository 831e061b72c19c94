#include "commands/set_options.h"

#include "commands/deadline.h"

/* The time is read last, since a wrong option anywhere is reported before a wrong time. */
struct stated_time {
    enum kevy_time_form form;
    struct kevy_bytes text;
};

static unsigned plain_option_of(struct kevy_bytes word)
{
    static const char *const names[] = { "NX", "XX", "IFEQ", "GET", "KEEPTTL", "PERSIST" };

    for (unsigned bit = 0; bit < KEVY_COUNT_OF(names); bit++) {
        if (kevy_bytes_is(word, names[bit]))
            return 1U << bit;
    }
    return 0;
}

/* Any option but IFEQ may be repeated. */
static unsigned rivals_of(unsigned option)
{
    if (option == KEVY_SET_IFEQ)
        return KEVY_SET_CONDITIONS;
    if (option & KEVY_SET_CONDITIONS)
        return KEVY_SET_CONDITIONS & ~option;
    if (option & KEVY_SET_LIFETIMES)
        return KEVY_SET_LIFETIMES & ~option;
    return 0;
}

/* Returns how many of the `left` words the option has, or zero if it is refused. */
static size_t take_option(const struct kevy_bytes *words, size_t left,
                          struct kevy_set_options *options, struct stated_time *time)
{
    enum kevy_time_form form = kevy_time_form_of(words[0]);
    unsigned option = form != KEVY_TIME_NONE ? KEVY_SET_TIME : plain_option_of(words[0]);
    size_t count = option & (KEVY_SET_TIME | KEVY_SET_IFEQ) ? 2 : 1;

    if (option == 0 || count > left || (options->given & rivals_of(option)))
        return 0;
    if (option == KEVY_SET_TIME && time->form != KEVY_TIME_NONE && time->form != form)
        return 0;
    options->given |= option;
    if (option == KEVY_SET_TIME)
        *time = (struct stated_time){ form, words[1] };
    else if (option == KEVY_SET_IFEQ)
        options->expected = words[1];
    return count;
}

enum kevy_status kevy_set_options_parse(struct kevy_call *call, size_t first, unsigned accepted,
                                        struct kevy_set_options *options_out)
{
    struct stated_time time = { .form = KEVY_TIME_NONE };

    *options_out = (struct kevy_set_options){ 0 };
    for (size_t i = first; i < call->argc;) {
        size_t count = take_option(call->argv + i, call->argc - i, options_out, &time);

        if (count == 0 || (options_out->given & ~accepted))
            return KEVY_SYNTAX;
        i += count;
    }
    if (time.form == KEVY_TIME_NONE)
        return KEVY_OK;
    return kevy_deadline_parse_positive(call, time.text, time.form, &options_out->deadline_ms);
}
