#include "commands/keys/sort_options.h"

#include "commands/access/pass.h"
#include "commands/arguments.h"
#include "commands/keys/sort_pattern.h"
#include "keyspace/db.h"

#define PAST_ANY_END (INT64_MAX / 2)

enum { FIRST_OPTION = 2 };

static bool takes_pattern(struct kevy_bytes option)
{
    return kevy_bytes_is(option, "BY") || kevy_bytes_is(option, "GET");
}

/* With the option itself. */
static size_t words_of(struct kevy_bytes option)
{
    if (kevy_bytes_is(option, "LIMIT"))
        return 3;
    return takes_pattern(option) || kevy_bytes_is(option, "STORE") ? 2 : 1;
}

static enum kevy_status parse_limit(const struct kevy_bytes *words,
                                    struct kevy_sort_options *options)
{
    int64_t offset;
    int64_t count;

    KEVY_TRY(kevy_integer_of(words[1], &offset));
    KEVY_TRY(kevy_integer_of(words[2], &count));
    options->offset = offset > 0 ? kevy_min((uint64_t)offset, PAST_ANY_END) : 0;
    options->count = kevy_min((uint64_t)count, PAST_ANY_END);
    return KEVY_OK;
}

static enum kevy_status parse_option(const struct kevy_bytes *words, bool may_store,
                                     struct kevy_sort_options *options)
{
    if (kevy_bytes_is(words[0], "ASC") || kevy_bytes_is(words[0], "DESC")) {
        options->order.is_descending = kevy_bytes_is(words[0], "DESC");
    } else if (kevy_bytes_is(words[0], "ALPHA")) {
        options->order.by_text = true;
    } else if (kevy_bytes_is(words[0], "BY")) {
        options->by = &words[1];
        options->keeps_order |= !kevy_sort_pattern_names_keys(words[1]);
    } else if (kevy_bytes_is(words[0], "GET")) {
        options->get_count++;
    } else if (kevy_bytes_is(words[0], "STORE") && may_store) {
        options->destination = &words[1];
    } else {
        return kevy_bytes_is(words[0], "LIMIT") ? parse_limit(words, options) : KEVY_SYNTAX;
    }
    return KEVY_OK;
}

/* As in Valkey, a pattern counts as naming any key. */
static enum kevy_status check_rights(struct kevy_call *call,
                                     const struct kevy_sort_options *options)
{
    bool looks_up_order = options->by != NULL && kevy_sort_pattern_names_keys(*options->by);

    if ((!looks_up_order && options->get_count == 0) ||
        kevy_pass_allows_prefix(call, kevy_db_index(call->db), KEVY_BYTES(""), KEVY_MAY_READ))
        return KEVY_OK;
    return KEVY_REFUSE(call, "ERR %s option of SORT denied due to insufficient ACL permissions.",
                       looks_up_order ? "BY" : "GET");
}

enum kevy_status kevy_sort_options_parse(struct kevy_call *call,
                                         struct kevy_sort_options *options_out)
{
    bool may_store = (call->command->flags & KEVY_CMD_WRITE) != 0;

    *options_out = (struct kevy_sort_options){ .count = PAST_ANY_END };
    for (size_t i = FIRST_OPTION; i < call->argc; i += words_of(call->argv[i])) {
        if (i + words_of(call->argv[i]) > call->argc)
            return KEVY_SYNTAX;
        KEVY_TRY(parse_option(call->argv + i, may_store, options_out));
    }
    return check_rights(call, options_out);
}

const struct kevy_bytes *kevy_sort_next_get(const struct kevy_call *call,
                                            const struct kevy_bytes *pattern)
{
    const struct kevy_bytes *option = pattern != NULL ? pattern + 1 : call->argv + FIRST_OPTION;

    while (!kevy_bytes_is(*option, "GET"))
        option += words_of(*option);
    return option + 1;
}

void kevy_sort_find_keys(const struct kevy_bytes *argv, size_t argc, struct kevy_found_keys *found)
{
    for (size_t i = FIRST_OPTION; i + 1 < argc; i += words_of(argv[i])) {
        if (kevy_bytes_is(argv[i], "STORE"))
            found->runs[1] = (struct kevy_key_run){ i + 1, 1, 1, KEVY_KEY_OW | KEVY_KEY_UPDATE };
        else if (takes_pattern(argv[i]))
            found->reaches_any_key |= kevy_sort_pattern_names_keys(argv[i + 1]);
    }
}

void kevy_sort_ro_find_keys(const struct kevy_bytes *argv, size_t argc,
                            struct kevy_found_keys *found)
{
    kevy_sort_find_keys(argv, argc, found);
    found->runs[1].count = 0;
}
