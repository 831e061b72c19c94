#include "config/config_command.h"

#include <inttypes.h>

#include "base/glob.h"
#include "config/setting_value.h"
#include "config/tunings.h"

#define SET_FAILED "ERR CONFIG SET failed (possibly related to argument '%.*s') - "

static const struct kevy_setting *find_parameter(struct kevy_bytes name)
{
    const struct kevy_setting *tuning;

    for (size_t i = 0; (tuning = kevy_tuning_at(i)) != NULL; i++) {
        if (kevy_setting_answers_to(tuning, name))
            return tuning;
    }
    return kevy_setting_find(NULL, name);
}

/* A name that is not known may be a mistyped one of a password. */
bool kevy_config_is_secret(const struct kevy_bytes *argv, size_t index)
{
    if (index < 3)
        return false;
    const struct kevy_setting *parameter = find_parameter(argv[index - 1]);

    return parameter != NULL ? parameter->kind == KEVY_SETTING_SECRET : index % 2 == 1;
}

static bool has_wildcard(struct kevy_bytes pattern)
{
    for (const char *at = pattern.data; at < pattern.data + pattern.len; at++) {
        if (*at == '*' || *at == '?' || *at == '[' || *at == '\\')
            return true;
    }
    return false;
}

/* Like Redis, answers a plain name in the client's own spelling. Returns whether it wrote. */
static bool reply_name_if_asked(const struct kevy_setting *parameter,
                                const struct kevy_bytes *patterns, size_t count,
                                struct kevy_reply *reply)
{
    for (size_t i = 0; i < count; i++) {
        if (kevy_setting_answers_to(parameter, patterns[i])) {
            kevy_reply_bulk(reply, patterns[i]);
            return true;
        }
        if (!has_wildcard(patterns[i]))
            continue;
        struct kevy_name name = kevy_setting_config_name(parameter);

        if (kevy_glob_match(patterns[i], kevy_bytes_of(name.text), true)) {
            kevy_reply_text(reply, name.text);
            return true;
        }
    }
    return false;
}

static void reply_value(const struct kevy_settings *settings, const struct kevy_setting *parameter,
                        struct kevy_reply *reply)
{
    struct kevy_buffer value = { 0 };

    kevy_setting_show(settings, parameter, &value);
    kevy_reply_bulk_and_free(reply, &value);
}

/* Returns how many pairs it wrote. */
static size_t reply_asked(const struct kevy_settings *settings,
                          const struct kevy_setting *(*parameter_at)(size_t),
                          const struct kevy_bytes *patterns, size_t count, struct kevy_reply *reply)
{
    const struct kevy_setting *parameter;
    size_t pair_count = 0;

    for (size_t i = 0; (parameter = parameter_at(i)) != NULL; i++) {
        if (reply_name_if_asked(parameter, patterns, count, reply)) {
            reply_value(settings, parameter, reply);
            pair_count++;
        }
    }
    return pair_count;
}

void kevy_config_get(const struct kevy_settings *settings, const struct kevy_bytes *patterns,
                     size_t count, struct kevy_reply *reply)
{
    struct kevy_buffer pairs = { 0 };
    struct kevy_reply body = { &pairs, reply->resp3 };
    const struct kevy_setting *named = count == 1 ? kevy_setting_find(NULL, patterns[0]) : NULL;

    if (named != NULL) {
        kevy_reply_map(reply, 1);
        kevy_reply_bulk(reply, patterns[0]);
        reply_value(settings, named, reply);
        return;
    }
    size_t pair_count = reply_asked(settings, kevy_setting_at, patterns, count, &body);

    pair_count += reply_asked(settings, kevy_tuning_at, patterns, count, &body);
    kevy_reply_map(reply, pair_count);
    kevy_buffer_absorb(reply->out, &pairs);
}

static bool refuse(struct kevy_bytes name, const char *reason, struct kevy_reply *reply)
{
    kevy_reply_error(reply, SET_FAILED "%s", KEVY_SHOWN(name), reason);
    return false;
}

/* Tools set a parameter to make sure of it, so even a fixed one takes the value that it has. */
static bool has_value(const struct kevy_settings *settings, const struct kevy_setting *parameter,
                      struct kevy_bytes value)
{
    struct kevy_settings trial = *settings;

    return kevy_setting_set(&trial, parameter, value) == KEVY_OK &&
           !kevy_setting_differs(parameter, &trial, settings);
}

/* The search for a repeat stays short: there is one before the parameters run out. */
static bool check_name(const struct kevy_settings *settings, const struct kevy_bytes *pairs,
                       size_t index, struct kevy_reply *reply)
{
    struct kevy_bytes name = pairs[index];
    const struct kevy_setting *parameter = find_parameter(name);

    if (parameter == NULL) {
        kevy_reply_error(reply, "ERR Unknown option or number of arguments for CONFIG SET - '%.*s'",
                         KEVY_SHOWN(name));
        return false;
    }
    if (parameter->access == KEVY_PROTECTED)
        return refuse(name, "can't set protected config", reply);
    if (parameter->access == KEVY_IMMUTABLE && !has_value(settings, parameter, pairs[index + 1]))
        return refuse(name, "can't set immutable config", reply);
    for (size_t earlier = 0; earlier < index; earlier += 2) {
        if (find_parameter(pairs[earlier]) == parameter)
            return refuse(name, "duplicate parameter", reply);
    }
    return true;
}

static const char *fault_of_limits(enum kevy_status status)
{
    if (status == KEVY_SYNTAX)
        return "Wrong number of arguments in buffer limit configuration.";
    if (status == KEVY_NOT_FOUND)
        return "Invalid client class specified in buffer limit configuration.";
    return "Error in hard, soft or soft_seconds setting in buffer limit configuration.";
}

static void refuse_value(const struct kevy_setting *setting, enum kevy_status status,
                         struct kevy_reply *reply)
{
    struct kevy_name spelled = kevy_setting_config_name(setting);
    struct kevy_bytes name = kevy_bytes_of(spelled.text);
    bool is_size = setting->kind == KEVY_SETTING_SIZE;

    if (setting->kind == KEVY_SETTING_BOOLEAN)
        refuse(name, "argument must be 'yes' or 'no'", reply);
    else if (setting->kind == KEVY_SETTING_CHOICE)
        kevy_reply_error(reply, SET_FAILED "argument(s) must be one of the following: %s",
                         KEVY_SHOWN(name), kevy_setting_list_choices(setting, ", ").text);
    else if (setting->kind == KEVY_SETTING_EVENTS)
        refuse(name, "Invalid event class character. Use 'Ag$lshzxeKEtmdn'.", reply);
    else if (setting->kind == KEVY_SETTING_LIMITS)
        refuse(name, fault_of_limits(status), reply);
    else if (setting->is_in_pairs)
        refuse(name, "Invalid save parameters", reply);
    else if (setting->kind != KEVY_SETTING_INTEGER && !is_size)
        kevy_reply_error(reply, SET_FAILED "argument must be %s", KEVY_SHOWN(name),
                         kevy_setting_describe(setting).text);
    else if (status == KEVY_INVALID)
        kevy_reply_error(
            reply, SET_FAILED "argument must be between %" PRId64 " and %" PRId64 " inclusive",
            KEVY_SHOWN(name), setting->min, setting->max);
    else if (is_size)
        refuse(name, "argument must be a memory value", reply);
    else
        refuse(name, "argument couldn't be parsed into an integer", reply);
}

static bool check_together(const struct kevy_settings *draft, struct kevy_reply *reply)
{
    struct kevy_error error;

    if (kevy_settings_check(draft, &error) == KEVY_OK)
        return true;
    kevy_reply_error(reply, "ERR CONFIG SET failed - %s", error.message);
    return false;
}

/* Like Redis, checks every name before any value. */
static bool apply_pairs(struct kevy_settings *draft, const struct kevy_bytes *pairs,
                        size_t word_count, struct kevy_reply *reply)
{
    for (size_t i = 0; i < word_count; i += 2) {
        if (!check_name(draft, pairs, i, reply))
            return false;
    }
    for (size_t i = 0; i < word_count; i += 2) {
        const struct kevy_setting *parameter = find_parameter(pairs[i]);
        enum kevy_status status = kevy_setting_set(draft, parameter, pairs[i + 1]);

        if (status != KEVY_OK) {
            refuse_value(parameter, status, reply);
            return false;
        }
    }
    return check_together(draft, reply);
}

bool kevy_config_set(struct kevy_settings *settings, const struct kevy_bytes *pairs,
                     size_t word_count, struct kevy_reply *reply)
{
    struct kevy_settings draft;

    if (word_count % 2 != 0) {
        kevy_reply_error(reply, "ERR syntax error");
        return false;
    }
    memcpy(&draft, settings, sizeof draft); /* with its padding, for the comparison below */
    if (!apply_pairs(&draft, pairs, word_count, reply))
        return false;

    bool changed = memcmp((const char *)&draft, (const char *)settings, sizeof draft) != 0;

    memcpy(settings, &draft, sizeof draft);
    kevy_reply_ok(reply);
    return changed;
}
