#include "commands/access/check.h"

#include "base/glob.h"
#include "commands/facts.h"
#include "commands/find_keys.h"

#define SHOWN(bytes) (int)kevy_min((bytes).len, 400), (bytes).data

static bool names_first_argument(struct kevy_bytes rule, const struct kevy_request *request)
{
    struct kevy_bytes name = request->command->name;

    return kevy_is_in_family(rule, name) && request->argc > 1 &&
           rule.len == name.len + 1 + request->argv[1].len &&
           kevy_bytes_match_folded(request->argv[1], rule.data + name.len + 1);
}

static bool is_about(struct kevy_rule rule, const struct kevy_request *request)
{
    const struct kevy_registered *command = request->command;

    if ((rule.tag & KEVY_RULE_IS_CATEGORY) != 0)
        return command->categories >> (rule.tag & KEVY_RULE_CATEGORY_BITS) & 1;
    return kevy_bytes_equal(rule.text, command->name) ||
           kevy_is_in_family(command->name, rule.text) || names_first_argument(rule.text, request);
}

/* The last rule that is about it decides. */
static bool allows_command(const struct kevy_selector *selector, const struct kevy_request *request)
{
    struct kevy_rule_list list = selector->on[KEVY_ON_COMMANDS];
    bool is_allowed = list.allows_all;
    struct kevy_rule rule;

    while (kevy_rule_next(&list.rules, &rule)) {
        bool allows = (rule.tag & KEVY_RULE_ALLOWS) != 0;

        if (allows != is_allowed && is_about(rule, request))
            is_allowed = allows;
    }
    return is_allowed;
}

static bool allows_db(const struct kevy_selector *selector, unsigned db)
{
    struct kevy_rule_list list = selector->on[KEVY_ON_DBS];
    struct kevy_rule rule;

    while (kevy_rule_next(&list.rules, &rule)) {
        if (rule.tag == db)
            return true;
    }
    return list.allows_all;
}

typedef bool matcher(struct kevy_bytes pattern, struct kevy_bytes text);

static bool matches(struct kevy_bytes pattern, struct kevy_bytes text)
{
    return kevy_glob_match(pattern, text, false);
}

static bool has_pattern(struct kevy_rule_list list, matcher *match, struct kevy_bytes text,
                        unsigned rights)
{
    struct kevy_rule rule;

    while (kevy_rule_next(&list.rules, &rule)) {
        if ((rule.tag & rights) == rights && match(rule.text, text))
            return true;
    }
    return list.allows_all;
}

/* A pattern of channels must be one of the rules, letter for letter. */
static bool allows_channel(const struct kevy_selector *selector, struct kevy_bytes name,
                           bool is_pattern)
{
    return has_pattern(selector->on[KEVY_ON_CHANNELS], is_pattern ? kevy_bytes_equal : matches,
                       name, 0);
}

static bool deny(struct kevy_trial *trial, enum kevy_denial_reason reason, size_t at)
{
    trial->denial = (struct kevy_denial){ reason, trial->request->argv[at], at };
    return false;
}

bool kevy_trial_db(struct kevy_trial *trial, unsigned db, size_t at)
{
    return allows_db(&trial->selector, db) || deny(trial, KEVY_DENIED_DB, at);
}

bool kevy_trial_own_db(struct kevy_trial *trial)
{
    return kevy_trial_db(trial, trial->request->db, 0);
}

bool kevy_trial_key(struct kevy_trial *trial, size_t at, unsigned rights)
{
    return has_pattern(trial->selector.on[KEVY_ON_KEYS], matches, trial->request->argv[at],
                       rights) ||
           deny(trial, KEVY_DENIED_KEY, at);
}

bool kevy_trial_channel(struct kevy_trial *trial, size_t at, bool is_pattern)
{
    return allows_channel(&trial->selector, trial->request->argv[at], is_pattern) ||
           deny(trial, KEVY_DENIED_CHANNEL, at);
}

bool kevy_trial_prefix(struct kevy_trial *trial, struct kevy_bytes prefix, unsigned rights)
{
    if (!kevy_trial_own_db(trial))
        return false;
    trial->denial = (struct kevy_denial){ KEVY_DENIED_PREFIX, prefix, 0 };
    return has_pattern(trial->selector.on[KEVY_ON_KEYS], kevy_glob_covers, prefix, rights);
}

/* A command that only tells of a key, as EXISTS does, needs either right. */
static bool try_run(struct kevy_trial *trial, const struct kevy_key_run *run)
{
    unsigned rights =
        ((run->use & KEVY_KEY_ACCESS) != 0 ? KEVY_MAY_READ : 0) |
        ((run->use & (KEVY_KEY_INSERT | KEVY_KEY_UPDATE | KEVY_KEY_DELETE)) != 0 ? KEVY_MAY_WRITE
                                                                                 : 0);

    for (size_t i = 0; i < run->count; i++) {
        if (!kevy_trial_key(trial, run->first + i * run->step, rights))
            return false;
    }
    return true;
}

bool kevy_trial_usual(struct kevy_trial *trial)
{
    const struct kevy_request *request = trial->request;

    if (kevy_command_has_data(request->command) && !kevy_trial_own_db(trial))
        return false;
    if (trial->selector.on[KEVY_ON_KEYS].allows_all)
        return true;
    struct kevy_found_keys found =
        kevy_find_keys(request->command->command, request->argv, request->argc);

    return try_run(trial, &found.runs[0]) && try_run(trial, &found.runs[1]);
}

static bool try_selector(struct kevy_trial *trial)
{
    const struct kevy_registered *command = trial->request->command;
    bool is_permitted = command->command->permits != NULL ? command->command->permits(trial)
                                                          : kevy_trial_usual(trial);

    if (allows_command(&trial->selector, trial->request))
        return is_permitted;
    if (is_permitted || trial->denial.reason != KEVY_DENIED_DB)
        trial->denial = (struct kevy_denial){ KEVY_DENIED_COMMAND, command->name, 0 };
    return false;
}

static bool is_more_telling(const struct kevy_denial *denial, const struct kevy_denial *other)
{
    return denial->reason != other->reason ? denial->reason > other->reason
                                           : denial->at >= other->at;
}

KEVY_HOT_LOOP bool kevy_rules_allow(struct kevy_bytes selectors, const struct kevy_request *request,
                                    struct kevy_denial *denial_out)
{
    struct kevy_trial trial;

    if ((request->command->command->flags & KEVY_CMD_NO_AUTH) != 0)
        return true;
    trial.request = request;
    *denial_out = (struct kevy_denial){ KEVY_DENIED_DB, request->argv[0], 0 };
    while (selectors.len > 0 && kevy_selector_next(&selectors, &trial.selector)) {
        if (try_selector(&trial))
            return true;
        if (is_more_telling(&trial.denial, denial_out))
            *denial_out = trial.denial;
    }
    return false;
}

bool kevy_rules_allow_everything(struct kevy_bytes selectors)
{
    struct kevy_selector first;
    bool allows_all = kevy_selector_next(&selectors, &first);

    for (size_t subject = 0; subject < KEVY_SUBJECTS; subject++)
        allows_all &= first.on[subject].allows_all && first.on[subject].rules.len == 0;
    return allows_all;
}

bool kevy_rules_allow_listening(struct kevy_bytes selectors, struct kevy_bytes name,
                                bool is_pattern)
{
    struct kevy_selector selector;

    while (kevy_selector_next(&selectors, &selector)) {
        if (allows_channel(&selector, name, is_pattern))
            return true;
    }
    return false;
}

bool kevy_rules_allow_reading(struct kevy_bytes selectors, unsigned db, struct kevy_bytes key)
{
    struct kevy_selector selector;

    while (kevy_selector_next(&selectors, &selector)) {
        if (allows_db(&selector, db) &&
            has_pattern(selector.on[KEVY_ON_KEYS], matches, key, KEVY_MAY_READ))
            return true;
    }
    return false;
}

bool kevy_rules_allow_prefix(struct kevy_bytes selectors, const struct kevy_request *request,
                             struct kevy_bytes prefix, unsigned rights)
{
    struct kevy_trial trial = { .request = request };

    while (kevy_selector_next(&selectors, &trial.selector)) {
        if (allows_command(&trial.selector, request) && kevy_trial_prefix(&trial, prefix, rights))
            return true;
    }
    return false;
}

struct kevy_error kevy_denial_words(const struct kevy_denial *denial, struct kevy_bytes user,
                                    bool in_full)
{
    const char *thing = denial->reason == KEVY_DENIED_KEY ? "key" : "channel";
    struct kevy_error who = { "No" };
    struct kevy_error words;

    if (in_full || denial->reason == KEVY_DENIED_COMMAND)
        kevy_error_format(&who, "User %.*s has no", SHOWN(user));
    if (denial->reason == KEVY_DENIED_COMMAND)
        kevy_error_format(&words, "%s permissions to run the '%.*s' command", who.message,
                          SHOWN(denial->object));
    else if (denial->reason == KEVY_DENIED_PREFIX && denial->object.len == 0)
        kevy_error_format(&words, "%s permissions to access all keys", who.message);
    else if (denial->reason == KEVY_DENIED_PREFIX)
        kevy_error_format(&words, "%s permissions to access all keys with the prefix '%.*s'",
                          who.message, SHOWN(denial->object));
    else if (denial->reason == KEVY_DENIED_DB && in_full)
        kevy_error_format(&words, "%s permissions to access database %.*s", who.message,
                          SHOWN(denial->object));
    else if (denial->reason == KEVY_DENIED_DB)
        kevy_error_format(&words, "No permissions to access database");
    else if (in_full)
        kevy_error_format(&words, "%s permissions to access the '%.*s' %s", who.message,
                          SHOWN(denial->object), thing);
    else
        kevy_error_format(&words, "No permissions to access a %s", thing);
    return words;
}
