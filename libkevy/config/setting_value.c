#include "config/setting_value.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/blanks.h"
#include "base/double.h"
#include "base/limits.h"
#include "base/machine.h"
#include "base/number.h"
#include "config/amount.h"
#include "config/event_classes.h"

#define HOST_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_*"

_Static_assert(sizeof(enum kevy_level) == sizeof(int), "a choice is stored as an int");

static const struct kevy_choice booleans[] = {
    { "yes", true },  { "no", false }, { "true", true }, { "false", false }, { "on", true },
    { "off", false }, { "1", true },   { "0", false },   { NULL, 0 },
};

static const struct kevy_choice client_classes[] = {
    { "normal", KEVY_CLASS_NORMAL },
    { "slave", KEVY_CLASS_REPLICA },
    { "replica", KEVY_CLASS_REPLICA },
    { "pubsub", KEVY_CLASS_PUBSUB },
    { NULL, 0 },
};

static bool choose(const struct kevy_choice *choice, struct kevy_bytes text, int *value_out)
{
    while (choice->name != NULL && !kevy_bytes_is(text, choice->name))
        choice++;
    *value_out = choice->value;
    return choice->name != NULL;
}

static const char *name_of(const struct kevy_choice *choice, int value)
{
    while (choice->name != NULL && choice->value != value)
        choice++;
    return choice->name;
}

static enum kevy_status set_number(int64_t *field, const struct kevy_setting *setting,
                                   struct kevy_bytes text)
{
    int64_t number;

    if (setting->kind == KEVY_SETTING_SIZE ? !kevy_amount_parse(text, KEVY_IN_BYTES, &number)
                                           : !kevy_parse_integer(text, &number))
        return KEVY_SYNTAX;
    if (number < setting->min || number > setting->max)
        return KEVY_INVALID;
    *field = number;
    return KEVY_OK;
}

/* "auto" leaves the rest of the memory to the page cache. */
static enum kevy_status set_share(struct kevy_share *field, struct kevy_bytes text)
{
    struct kevy_share share = { 0 };

    if (kevy_bytes_is(text, "auto"))
        text = KEVY_BYTES("70%");
    if (text.len > 0 && text.data[text.len - 1] == '%') {
        text.len -= 1 + (text.len > 1 && text.data[text.len - 2] == ' ');
        if (!kevy_parse_integer(text, &share.percent) || share.percent < 1 || share.percent > 100)
            return KEVY_SYNTAX;
        share.bytes = (int64_t)(kevy_machine_memory_bytes() / 100) * share.percent;
    } else if (!kevy_amount_parse(text, KEVY_IN_BYTES, &share.bytes)) {
        return KEVY_SYNTAX;
    }
    *field = share;
    return KEVY_OK;
}

static void show_share(const struct kevy_share *share, struct kevy_buffer *out)
{
    if (share->percent > 0)
        kevy_buffer_printf(out, "%" PRId64 "%%", share->percent);
    else
        kevy_buffer_printf(out, "%" PRId64, share->bytes);
}

/* "m" is minutes here. */
static enum kevy_status set_retention(struct kevy_retention *field, struct kevy_bytes text)
{
    int64_t amount;

    if (kevy_amount_parse(text, KEVY_IN_MS, &amount))
        *field = (struct kevy_retention){ .ms = amount };
    else if (kevy_amount_parse(text, KEVY_IN_BYTES, &amount))
        *field = (struct kevy_retention){ .bytes = amount };
    else
        return KEVY_SYNTAX;
    return KEVY_OK;
}

static enum kevy_status add_number(struct kevy_number_list *numbers,
                                   const struct kevy_setting *setting, struct kevy_bytes word)
{
    double number;

    if (numbers->count == KEVY_MAX_NUMBERS || !kevy_parse_double(word, &number))
        return KEVY_SYNTAX;
    if (signbit(number) || number > (double)setting->max ||
        (setting->is_in_pairs && number != (double)(int64_t)number))
        return KEVY_INVALID;
    numbers->values[numbers->count++] = number;
    return KEVY_OK;
}

static enum kevy_status set_numbers(struct kevy_number_list *field,
                                    const struct kevy_setting *setting, struct kevy_bytes text)
{
    struct kevy_number_list numbers = { 0 };
    struct kevy_bytes word;

    while (kevy_next_word(&text, &word))
        KEVY_TRY(add_number(&numbers, setting, word));
    if (setting->is_in_pairs && numbers.count % 2 != 0)
        return KEVY_SYNTAX;
    *field = numbers;
    return KEVY_OK;
}

static void show_numbers(const struct kevy_number_list *numbers, struct kevy_buffer *out)
{
    char text[KEVY_DOUBLE_TEXT_MAX];

    for (size_t i = 0; i < numbers->count; i++) {
        kevy_buffer_put(out, " ", i > 0);
        kevy_buffer_put(out, text, (size_t)(kevy_write_double(text, numbers->values[i]) - text));
    }
}

/* Takes the four words of one class off the text. */
static enum kevy_status take_limit(struct kevy_output_limit *limits, struct kevy_bytes class_name,
                                   struct kevy_bytes *text)
{
    struct kevy_bytes hard;
    struct kevy_bytes soft;
    struct kevy_bytes seconds;
    int kind;

    if (!kevy_next_word(text, &hard) || !kevy_next_word(text, &soft) ||
        !kevy_next_word(text, &seconds))
        return KEVY_SYNTAX;
    if (!choose(client_classes, class_name, &kind))
        return KEVY_NOT_FOUND;
    struct kevy_output_limit *limit = &limits[kind];
    bool is_valid = kevy_amount_parse(hard, KEVY_IN_BYTES, &limit->hard_bytes) &&
                    kevy_amount_parse(soft, KEVY_IN_BYTES, &limit->soft_bytes) &&
                    kevy_parse_integer(seconds, &limit->soft_seconds) && limit->soft_seconds >= 0;

    return is_valid ? KEVY_OK : KEVY_INVALID;
}

/* A class that is not named keeps its limits. */
static enum kevy_status set_limits(struct kevy_output_limit *field, struct kevy_bytes text)
{
    struct kevy_output_limit limits[KEVY_CLIENT_CLASSES];
    struct kevy_bytes class_name;

    memcpy(limits, field, sizeof limits);
    while (kevy_next_word(&text, &class_name))
        KEVY_TRY(take_limit(limits, class_name, &text));
    memcpy(field, limits, sizeof limits);
    return KEVY_OK;
}

static void show_limits(const struct kevy_output_limit *limits, struct kevy_buffer *out)
{
    for (int kind = 0; kind < KEVY_CLIENT_CLASSES; kind++)
        kevy_buffer_printf(out, "%s%s %" PRId64 " %" PRId64 " %" PRId64, kind > 0 ? " " : "",
                           name_of(client_classes, kind), limits[kind].hard_bytes,
                           limits[kind].soft_bytes, limits[kind].soft_seconds);
}

static enum kevy_status set_choice(void *field, const struct kevy_setting *setting,
                                   struct kevy_bytes text)
{
    bool is_boolean = setting->kind == KEVY_SETTING_BOOLEAN;
    int value;

    if (!choose(is_boolean ? booleans : setting->choices, text, &value))
        return KEVY_SYNTAX;
    if (is_boolean)
        *(bool *)field = value;
    else
        *(int *)field = value;
    return KEVY_OK;
}

/* Clears the rest, so that no part of an old password stays and equal settings are equal bytes. */
static enum kevy_status set_text(char *field, const struct kevy_setting *setting,
                                 struct kevy_bytes text)
{
    if (text.len < (size_t)setting->min || text.len >= setting->size)
        return KEVY_INVALID;
    if (memchr(text.data, '\0', text.len) != NULL)
        return KEVY_SYNTAX;
    memset(field, 0, setting->size);
    kevy_bytes_copy(field, text);
    return KEVY_OK;
}

/* Only the form is checked. Whether a name resolves shows when the server listens. */
static bool is_address(const char *word)
{
    struct in6_addr ignored;
    char without_zone[INET6_ADDRSTRLEN];

    if (strchr(word, ':') != NULL) {
        snprintf(without_zone, sizeof without_zone, "%.*s", (int)strcspn(word, "%"), word);
        return inet_pton(AF_INET6, without_zone, &ignored) == 1;
    }
    if (word[strspn(word, "0123456789.")] == '\0')
        return inet_pton(AF_INET, word, &ignored) == 1;
    return word[strspn(word, HOST_LETTERS)] == '\0';
}

static enum kevy_status set_addresses(char *field, const struct kevy_setting *setting,
                                      struct kevy_bytes text)
{
    char words[sizeof(struct kevy_settings)]; /* no field is larger */
    char joined[sizeof words];
    char *end = joined;
    char *rest = words;
    const char *word;

    KEVY_TRY(set_text(words, setting, text));
    while ((word = strtok_r(rest, ", \t\n", &rest)) != NULL) {
        if (!is_address(word))
            return KEVY_SYNTAX;
        end = stpcpy(stpcpy(end, end == joined ? "" : " "), word);
    }
    *end = '\0';
    return set_text(field, setting, kevy_bytes_of(joined));
}

enum kevy_status kevy_setting_set(struct kevy_settings *settings,
                                  const struct kevy_setting *setting, struct kevy_bytes text)
{
    void *field = (char *)settings + setting->offset;

    switch (setting->kind) {
    case KEVY_SETTING_BOOLEAN:
    case KEVY_SETTING_CHOICE:
        return set_choice(field, setting, text);
    case KEVY_SETTING_INTEGER:
    case KEVY_SETTING_SIZE:
        return set_number(field, setting, text);
    case KEVY_SETTING_SHARE:
        return set_share(field, text);
    case KEVY_SETTING_RETENTION:
        return set_retention(field, text);
    case KEVY_SETTING_EVENTS:
        return kevy_event_classes_parse(text, field) ? KEVY_OK : KEVY_SYNTAX;
    case KEVY_SETTING_NUMBERS:
        return set_numbers(field, setting, text);
    case KEVY_SETTING_ENDPOINT:
        return kevy_endpoint_parse(field, text) ? KEVY_OK : KEVY_SYNTAX;
    case KEVY_SETTING_LIMITS:
        return set_limits(field, text);
    case KEVY_SETTING_ADDRESSES:
        return set_addresses(field, setting, text);
    default:
        return set_text(field, setting, text);
    }
}

static void show_retention(const struct kevy_retention *retention, struct kevy_buffer *out)
{
    struct kevy_unit unit = kevy_amount_unit(retention->ms, KEVY_IN_MS);

    if (retention->ms == 0)
        kevy_buffer_printf(out, "%" PRId64, retention->bytes);
    else
        kevy_buffer_printf(out, "%" PRId64 "%s", retention->ms / unit.amount, unit.name);
}

void kevy_setting_show(const struct kevy_settings *settings, const struct kevy_setting *setting,
                       struct kevy_buffer *out)
{
    const void *field = (const char *)settings + setting->offset;

    switch (setting->kind) {
    case KEVY_SETTING_BOOLEAN:
        kevy_buffer_printf(out, "%s", name_of(booleans, *(const bool *)field));
        break;
    case KEVY_SETTING_CHOICE:
        kevy_buffer_printf(out, "%s", name_of(setting->choices, *(const int *)field));
        break;
    case KEVY_SETTING_INTEGER:
    case KEVY_SETTING_SIZE:
        kevy_buffer_printf(out, "%" PRId64, *(const int64_t *)field);
        break;
    case KEVY_SETTING_SHARE:
        show_share(field, out);
        break;
    case KEVY_SETTING_RETENTION:
        show_retention(field, out);
        break;
    case KEVY_SETTING_ENDPOINT:
        kevy_endpoint_show(field, out);
        break;
    case KEVY_SETTING_EVENTS:
        kevy_event_classes_show(*(const unsigned *)field, out);
        break;
    case KEVY_SETTING_NUMBERS:
        show_numbers(field, out);
        break;
    case KEVY_SETTING_LIMITS:
        show_limits(field, out);
        break;
    default:
        kevy_buffer_put(out, field, strnlen(field, setting->size));
    }
}

bool kevy_setting_differs(const struct kevy_setting *setting, const struct kevy_settings *one,
                          const struct kevy_settings *other)
{
    return memcmp((const char *)one + setting->offset, (const char *)other + setting->offset,
                  setting->size) != 0;
}

void kevy_setting_copy(const struct kevy_setting *setting, struct kevy_settings *to,
                       const struct kevy_settings *from)
{
    memcpy((char *)to + setting->offset, (const char *)from + setting->offset, setting->size);
}
