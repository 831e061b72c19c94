#include "commands/access/rules_edit.h"

#include <stdlib.h>

#include "base/blanks.h"
#include "base/number.h"
#include "commands/facts.h"

#define UNKNOWN_NAME "Unknown command or category name in ACL"
#define AFTER_ALL(flag, reset, things)                                                         \
    "Adding a pattern after the * pattern (or the '" flag "' flag) is not valid and does not " \
    "have any effect. Try '" reset "' to start with an empty list of " things

static const struct keyword {
    const char *word;
    enum kevy_rule_subject subject;
    bool allows_all;
} keywords[] = {
    { "allcommands", KEVY_ON_COMMANDS, true }, { "+@all", KEVY_ON_COMMANDS, true },
    { "nocommands", KEVY_ON_COMMANDS, false }, { "-@all", KEVY_ON_COMMANDS, false },
    { "allkeys", KEVY_ON_KEYS, true },         { "~*", KEVY_ON_KEYS, true },
    { "resetkeys", KEVY_ON_KEYS, false },      { "allchannels", KEVY_ON_CHANNELS, true },
    { "&*", KEVY_ON_CHANNELS, true },          { "resetchannels", KEVY_ON_CHANNELS, false },
    { "alldbs", KEVY_ON_DBS, true },           { "resetdbs", KEVY_ON_DBS, false },
};

static void start_over(struct kevy_draft_list *list, bool allows_all)
{
    list->allows_all = allows_all;
    list->rules.len = 0;
}

static void add_rule(struct kevy_draft_list *list, struct kevy_rule rule)
{
    kevy_buffer_put(&list->rules, &rule.tag, sizeof rule.tag);
    kevy_put_blob(&list->rules, rule.text);
}

/* A pattern that is there already keeps its place, and gains the tag. */
static void add_pattern(struct kevy_draft_list *list, struct kevy_rule pattern)
{
    struct kevy_bytes rest = kevy_buffer_bytes(&list->rules);
    struct kevy_rule rule;

    for (size_t at = 0; kevy_rule_next(&rest, &rule); at = list->rules.len - rest.len) {
        if (kevy_bytes_equal(rule.text, pattern.text)) {
            list->rules.data[at] = (char)(rule.tag | pattern.tag);
            return;
        }
    }
    add_rule(list, pattern);
}

/* Takes what follows the '%', up to the '~'. Zero if that is wrong. */
static uint8_t take_rights(struct kevy_bytes *word)
{
    uint8_t rights = 0;

    for (*word = kevy_bytes_after(*word, 1); word->len > 0 && word->data[0] != '~';) {
        struct kevy_bytes letter = { word->data, 1 };
        uint8_t right = kevy_bytes_is(letter, "R") ? KEVY_MAY_READ : KEVY_MAY_WRITE;

        if ((right == KEVY_MAY_WRITE && !kevy_bytes_is(letter, "W")) || (rights & right) != 0)
            return 0;
        rights |= right;
        *word = kevy_bytes_after(*word, 1);
    }
    return rights;
}

static const char *add_keys(struct kevy_draft_list *list, struct kevy_bytes word)
{
    uint8_t rights = word.data[0] == '%' ? take_rights(&word) : KEVY_MAY_READ_AND_WRITE;

    if (list->allows_all)
        return AFTER_ALL("allkeys", "resetkeys", "patterns");
    if (rights == 0 || !kevy_is_one_word(word))
        return KEVY_RULE_SYNTAX;
    add_pattern(list, (struct kevy_rule){ rights, kevy_bytes_after(word, word.len > 0) });
    return NULL;
}

static const char *add_channels(struct kevy_draft_list *list, struct kevy_bytes pattern)
{
    if (list->allows_all)
        return AFTER_ALL("allchannels", "resetchannels", "channels");
    if (!kevy_is_one_word(pattern))
        return KEVY_RULE_SYNTAX;
    add_pattern(list, (struct kevy_rule){ .text = pattern });
    return NULL;
}

static bool outdoes(struct kevy_rule later, struct kevy_rule earlier)
{
    return ((later.tag ^ earlier.tag) & KEVY_RULE_IS_CATEGORY) == 0 &&
           (kevy_bytes_equal(earlier.text, later.text) ||
            kevy_is_in_family(earlier.text, later.text));
}

static void add_on_commands(struct kevy_draft_list *list, struct kevy_rule added)
{
    struct kevy_buffer old = list->rules;
    struct kevy_bytes rest = kevy_buffer_bytes(&old);
    struct kevy_rule rule;

    list->rules = (struct kevy_buffer){ .failed = old.failed };
    while (kevy_rule_next(&rest, &rule)) {
        if (!outdoes(added, rule))
            add_rule(list, rule);
    }
    add_rule(list, added);
    kevy_buffer_free(&old);
}

static const char *add_category(struct kevy_draft_list *list, uint8_t tag, struct kevy_bytes name)
{
    int category = kevy_category_find(name);

    if (category < 0)
        return UNKNOWN_NAME;
    add_on_commands(list, (struct kevy_rule){ tag | KEVY_RULE_IS_CATEGORY | category,
                                              kevy_bytes_of(kevy_category_name(category)) });
    return NULL;
}

static const char *check_first_argument(struct kevy_bytes name,
                                        const struct kevy_registry *registry)
{
    const char *bar = memrchr(name.data, '|', name.len);
    size_t command_len = bar != NULL ? (size_t)(bar - name.data) : 0;
    const struct kevy_registered *found =
        kevy_registry_find(registry, (struct kevy_bytes){ name.data, command_len });

    if (found == NULL)
        return UNKNOWN_NAME;
    if (strchr(found->command->name, '|') != NULL)
        return "Allowing first-arg of a subcommand is not supported";
    if (command_len + 1 == name.len || !kevy_is_one_word(name))
        return KEVY_RULE_SYNTAX;
    return found->command->subcommands != NULL ? UNKNOWN_NAME : NULL;
}

/* "command|word" allows a command without subcommands only with that first argument. */
static const char *add_first_argument(struct kevy_draft_list *list, struct kevy_bytes name,
                                      const struct kevy_registry *registry)
{
    const char *fault = check_first_argument(name, registry);
    struct kevy_buffer lowered = { 0 };

    if (fault != NULL)
        return fault;
    kevy_buffer_append(&lowered, name);
    for (size_t i = 0; i < lowered.len; i++)
        lowered.data[i] = (char)kevy_ascii_lower((uint8_t)lowered.data[i]);
    add_on_commands(list, (struct kevy_rule){ KEVY_RULE_ALLOWS, kevy_buffer_bytes(&lowered) });
    list->rules.failed |= lowered.failed;
    kevy_buffer_free(&lowered);
    return NULL;
}

static const char *add_commands(struct kevy_draft_list *list, struct kevy_bytes word,
                                const struct kevy_registry *registry)
{
    uint8_t tag = word.data[0] == '+' ? KEVY_RULE_ALLOWS : 0;
    struct kevy_bytes name = kevy_bytes_after(word, 1);
    const struct kevy_registered *found = kevy_registry_find(registry, name);

    if (kevy_bytes_start_with(name, KEVY_BYTES("@")))
        return add_category(list, tag, kevy_bytes_after(name, 1));
    if (found == NULL)
        return tag == KEVY_RULE_ALLOWS ? add_first_argument(list, name, registry) : UNKNOWN_NAME;
    add_on_commands(list, (struct kevy_rule){ tag, found->name });
    return NULL;
}

static const char *parse_dbs(struct kevy_bytes text, struct kevy_buffer *numbers)
{
    for (bool has_more = true; has_more;) {
        struct kevy_bytes digits;
        int64_t number;

        has_more = kevy_bytes_cut(&text, ',', &digits);
        while (digits.len > 1 && digits.data[0] == '0')
            digits = kevy_bytes_after(digits, 1);
        if (!kevy_parse_integer(digits, &number))
            return KEVY_RULE_SYNTAX;
        if (number < 0 || number > INT32_MAX)
            return "The provided database ID is out of range";
        kevy_buffer_put(numbers, &(int){ (int)number }, sizeof(int));
    }
    return NULL;
}

static int ascending(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void list_dbs(struct kevy_draft_list *list, int *numbers, size_t count)
{
    char room[KEVY_INTEGER_TEXT_MAX];

    start_over(list, false);
    qsort(numbers, count, sizeof *numbers, ascending);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || numbers[i] != numbers[i - 1])
            add_rule(list, (struct kevy_rule){ kevy_min(numbers[i], UINT8_MAX),
                                               kevy_integer_text(room, numbers[i]) });
    }
}

static const char *set_dbs(struct kevy_draft_list *list, struct kevy_bytes text)
{
    struct kevy_buffer numbers = { 0 };
    const char *fault = parse_dbs(text, &numbers);

    if (fault == NULL && numbers.data != NULL)
        list_dbs(list, KEVY_ITEMS(&numbers, int), KEVY_ITEM_COUNT(&numbers, int));
    list->rules.failed |= numbers.failed;
    kevy_buffer_free(&numbers);
    return fault;
}

const char *kevy_draft_apply(struct kevy_selector_draft *draft, struct kevy_bytes word,
                             const struct kevy_registry *registry)
{
    char sign = word.len > 0 ? word.data[0] : '\0';
    struct kevy_bytes start = { word.data, kevy_min(word.len, strlen("db=")) };

    for (size_t i = 0; i < KEVY_COUNT_OF(keywords); i++) {
        if (kevy_bytes_is(word, keywords[i].word)) {
            start_over(&draft->on[keywords[i].subject], keywords[i].allows_all);
            return NULL;
        }
    }
    if (sign == '~' || sign == '%')
        return add_keys(&draft->on[KEVY_ON_KEYS], word);
    if (sign == '&')
        return add_channels(&draft->on[KEVY_ON_CHANNELS], kevy_bytes_after(word, 1));
    if (sign == '+' || sign == '-')
        return add_commands(&draft->on[KEVY_ON_COMMANDS], word, registry);
    if (kevy_bytes_is(start, "db="))
        return set_dbs(&draft->on[KEVY_ON_DBS], kevy_bytes_after(word, start.len));
    return KEVY_RULE_SYNTAX;
}

void kevy_draft_reset(struct kevy_selector_draft *draft, bool has_channels)
{
    start_over(&draft->on[KEVY_ON_COMMANDS], false);
    start_over(&draft->on[KEVY_ON_KEYS], false);
    start_over(&draft->on[KEVY_ON_CHANNELS], has_channels);
    start_over(&draft->on[KEVY_ON_DBS], true);
}

void kevy_draft_load(struct kevy_selector_draft *draft, const struct kevy_selector *selector)
{
    for (size_t subject = 0; subject < KEVY_SUBJECTS; subject++) {
        start_over(&draft->on[subject], selector->on[subject].allows_all);
        kevy_buffer_append(&draft->on[subject].rules, selector->on[subject].rules);
    }
}

void kevy_draft_put(const struct kevy_selector_draft *draft, struct kevy_buffer *out)
{
    for (const struct kevy_draft_list *list = draft->on; list < draft->on + KEVY_SUBJECTS; list++) {
        kevy_put_varint(out, sizeof list->allows_all + list->rules.len);
        kevy_buffer_put(out, &list->allows_all, sizeof list->allows_all);
        kevy_buffer_append(out, kevy_buffer_bytes(&list->rules));
        out->failed |= list->rules.failed;
    }
}

size_t kevy_draft_size(const struct kevy_selector_draft *draft)
{
    size_t size = 0;

    for (size_t subject = 0; subject < KEVY_SUBJECTS; subject++)
        size += draft->on[subject].rules.len;
    return size;
}

void kevy_draft_free(struct kevy_selector_draft *draft)
{
    for (size_t subject = 0; subject < KEVY_SUBJECTS; subject++)
        kevy_buffer_free(&draft->on[subject].rules);
}
