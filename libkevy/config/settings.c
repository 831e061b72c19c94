/* Gathers the settings at start, from the file, the variables and the flags. */
#include "config/settings.h"

#include "base/clock.h"
#include "config/setting_value.h"
#include "config/settings_file.h"
#include "config/tunings.h"

#define VARIABLE_PREFIX "KEVY_"
#define DEFAULT_FILE "kevy.toml"

struct flag {
    struct kevy_bytes name; /* without the dashes */
    const char *value;      /* NULL if it has none */
};

void kevy_settings_default(struct kevy_settings *settings)
{
    const struct kevy_setting *setting;

    memset(settings, 0, sizeof *settings);
    for (size_t i = 0; (setting = kevy_setting_at(i)) != NULL; i++)
        kevy_setting_set(settings, setting, kevy_bytes_of(setting->initial));
    for (size_t i = 0; !KEVY_SMALL && (setting = kevy_tuning_at(i)) != NULL; i++)
        kevy_setting_set(settings, setting, kevy_bytes_of(setting->initial));
}

static struct kevy_path variable_for(const char *name)
{
    return kevy_path_format(VARIABLE_PREFIX "%s", kevy_name_spell(name, KEVY_AS_VARIABLE).text);
}

/* An empty variable counts as unset, so that a blank left by a template cannot lift a password. */
static const char *read_variable(char **environment, const char *name)
{
    if (name == NULL)
        return NULL;

    struct kevy_path variable = variable_for(name);
    size_t len = strlen(variable.text);

    for (char **entry = environment; entry != NULL && *entry != NULL; entry++) {
        if (strncmp(*entry, variable.text, len) == 0 && (*entry)[len] == '=')
            return (*entry)[len + 1] != '\0' ? *entry + len + 1 : NULL;
    }
    return NULL;
}

static enum kevy_status apply_variable(struct kevy_settings *settings,
                                       const struct kevy_setting *setting, char **environment,
                                       struct kevy_error *error)
{
    const char *names[] = { kevy_setting_name(setting), setting->alias, setting->config_name };
    const char *earlier = NULL;

    for (size_t i = 0; i < KEVY_COUNT_OF(names); i++) {
        const char *value = read_variable(environment, names[i]);

        if (value == NULL)
            continue;
        if (earlier != NULL && strcmp(value, read_variable(environment, earlier)) != 0)
            return kevy_error_set(error, KEVY_INVALID, "%s and %s disagree; set only one of them",
                                  variable_for(earlier).text, variable_for(names[i]).text);
        KEVY_TRY(kevy_setting_set_from(settings, setting, kevy_bytes_of(value),
                                       variable_for(names[i]).text, error));
        earlier = names[i];
    }
    return KEVY_OK;
}

static bool is_flag(const char *word)
{
    return strncmp(word, "--", 2) == 0;
}

/* Reads the flag at `*index` and steps past it. A stray word is named by its place alone, because
 * it may be the second half of a password. */
static enum kevy_status read_flag(int argc, char **argv, int *index, struct flag *flag_out,
                                  struct kevy_error *error)
{
    const char *word = argv[*index];

    *flag_out = (struct flag){ .name = KEVY_BYTES("") };
    if (!is_flag(word))
        return kevy_error_set(error, KEVY_INVALID,
                              "argument %d is not a flag; write --name value, or --config file",
                              *index);
    flag_out->name = (struct kevy_bytes){ word + 2, strcspn(word + 2, "= ") };
    word += 2 + flag_out->name.len;
    ++*index;
    if (*word == ' ')
        return kevy_error_set(error, KEVY_INVALID, "--%.*s and its value must be two arguments",
                              KEVY_SHOWN(flag_out->name));
    if (*word == '=')
        flag_out->value = word + 1;
    else if (*index < argc && !is_flag(argv[*index]))
        flag_out->value = argv[(*index)++];
    return KEVY_OK;
}

static enum kevy_status refuse_flag(struct kevy_bytes name, struct kevy_error *error)
{
    struct kevy_nearest nearest = { .given = name };

    kevy_nearest_offer(&nearest, "config");
    for (size_t i = 0; kevy_setting_at(i) != NULL; i++) {
        kevy_nearest_offer(&nearest, kevy_setting_name(kevy_setting_at(i)));
        kevy_nearest_offer(&nearest, kevy_setting_at(i)->alias);
    }
    return kevy_error_set(error, KEVY_INVALID, "unknown flag --%.*s; did you mean --%s?",
                          KEVY_SHOWN(name), kevy_name_spell(nearest.name, KEVY_AS_FLAG).text);
}

static enum kevy_status apply_flag(struct kevy_settings *settings, struct flag flag,
                                   struct kevy_error *error)
{
    const struct kevy_setting *setting = kevy_setting_find(NULL, flag.name);
    struct kevy_path place = kevy_path_format("--%.*s", KEVY_SHOWN(flag.name));

    if (setting == NULL)
        return refuse_flag(flag.name, error);
    if (flag.value == NULL && setting->kind != KEVY_SETTING_BOOLEAN)
        return kevy_error_set(error, KEVY_INVALID, "%s needs a value: %s", place.text,
                              kevy_setting_describe(setting).text);
    return kevy_setting_set_from(settings, setting,
                                 kevy_bytes_of(flag.value != NULL ? flag.value : "true"),
                                 place.text, error);
}

/* As in Redis, a host and its port may be two arguments. */
static bool takes_port(struct flag flag)
{
    const struct kevy_setting *setting = kevy_setting_find(NULL, flag.name);

    return setting != NULL && setting->kind == KEVY_SETTING_ENDPOINT && flag.value != NULL;
}

static enum kevy_status apply_with_port(struct kevy_settings *settings, struct flag flag,
                                        const char *port, struct kevy_error *error)
{
    struct kevy_path joined = kevy_path_format("%s %s", flag.value, port);

    flag.value = joined.text;
    return apply_flag(settings, flag, error);
}

/* Leaves `*path_out` alone if no flag names a file. */
static enum kevy_status apply_flags(struct kevy_settings *settings, int argc, char **argv,
                                    const char **path_out, struct kevy_error *error)
{
    for (int index = 1; index < argc;) {
        struct flag flag;

        KEVY_TRY(read_flag(argc, argv, &index, &flag, error));
        if (takes_port(flag) && index < argc && !is_flag(argv[index]))
            KEVY_TRY(apply_with_port(settings, flag, argv[index++], error));
        else if (!kevy_name_is(flag.name, "config"))
            KEVY_TRY(apply_flag(settings, flag, error));
        else if (flag.value == NULL || flag.value[0] == '\0')
            return kevy_error_set(error, KEVY_INVALID, "--config needs a value: a TOML file");
        else
            *path_out = flag.value;
    }
    return KEVY_OK;
}

/* Only the default file may be missing. */
static enum kevy_status apply_file(struct kevy_settings *settings, const char *path,
                                   struct kevy_error *error)
{
    enum kevy_status status =
        kevy_settings_read_file(settings, path != NULL ? path : DEFAULT_FILE, error);

    return status == KEVY_NOT_FOUND && path == NULL ? KEVY_OK : status;
}

/* The flags are read twice: first because they may name the file, and last because they win. */
enum kevy_status kevy_settings_load(struct kevy_settings *settings, int argc, char **argv,
                                    char **environment, struct kevy_error *error)
{
    const char *path = read_variable(environment, "config");

    kevy_settings_default(settings);
    KEVY_TRY(apply_flags(settings, argc, argv, &path, error));
    KEVY_TRY(apply_file(settings, path, error));
    for (size_t i = 0; kevy_setting_at(i) != NULL; i++)
        KEVY_TRY(apply_variable(settings, kevy_setting_at(i), environment, error));
    KEVY_TRY(apply_flags(settings, argc, argv, &path, error));
    return kevy_settings_check(settings, error);
}

enum kevy_status kevy_settings_check(const struct kevy_settings *settings, struct kevy_error *error)
{
    if (settings->tiering_budget.bytes > 0 && !settings->aof)
        return kevy_error_set(error, KEVY_INVALID,
                              "a tiering budget needs aof = true, since cold values are on disk");
    if (settings->tls_port != 0 && settings->tls_port == settings->port)
        return kevy_error_set(error, KEVY_INVALID,
                              "tls-port is the same as port; set port to 0 to serve only TLS");
    if (settings->save_rules.count > 0 && !settings->aof)
        return kevy_error_set(error, KEVY_INVALID,
                              "save needs aof = true, since there is no data directory without it");
    return KEVY_OK;
}

enum kevy_pause kevy_orders_pause(const struct kevy_orders *orders)
{
    if (orders->writes_paused_until_ms == 0 && orders->all_paused_until_ms == 0)
        return KEVY_NO_PAUSE;
    int64_t now_ms = kevy_steady_ms();

    if (now_ms < orders->all_paused_until_ms)
        return KEVY_PAUSE_ALL;
    return now_ms < orders->writes_paused_until_ms ? KEVY_PAUSE_WRITES : KEVY_NO_PAUSE;
}

static struct kevy_description placeholder(const struct kevy_setting *setting)
{
    static const struct kevy_description placeholders[] = {
        [KEVY_SETTING_BOOLEAN] = { "[true|false]" },
        [KEVY_SETTING_INTEGER] = { "N" },
        [KEVY_SETTING_SIZE] = { "SIZE" },
        [KEVY_SETTING_SHARE] = { "SIZE|N%|auto" },
        [KEVY_SETTING_RETENTION] = { "DURATION|SIZE" },
        [KEVY_SETTING_EVENTS] = { "LETTERS" },
        [KEVY_SETTING_NUMBERS] = { "NUMBERS" },
        [KEVY_SETTING_ENDPOINT] = { "HOST:PORT" },
        [KEVY_SETTING_LIMITS] = { "LIMITS" },
        [KEVY_SETTING_PATH] = { "PATH" },
        [KEVY_SETTING_SOURCE] = { "FILE" },
        [KEVY_SETTING_SECRET] = { "TEXT" },
        [KEVY_SETTING_ADDRESSES] = { "ADDRESSES" },
    };

    if (setting->kind == KEVY_SETTING_CHOICE)
        return kevy_setting_list_choices(setting, "|");
    return placeholders[setting->kind];
}

void kevy_settings_usage(struct kevy_buffer *out)
{
    const struct kevy_setting *setting;

    kevy_buffer_printf(out, "  --config FILE  (default ./" DEFAULT_FILE ", if it exists)\n"
                            "      The TOML file of settings. " VARIABLE_PREFIX
                            "* variables win over it, and flags over both.\n");
    for (size_t i = 0; (setting = kevy_setting_at(i)) != NULL; i++) {
        kevy_buffer_printf(out, "  --%s %s",
                           kevy_name_spell(kevy_setting_name(setting), KEVY_AS_FLAG).text,
                           placeholder(setting).text);
        if (setting->initial[0] != '\0')
            kevy_buffer_printf(out, "  (default %s)", setting->initial);
        kevy_buffer_printf(out, "\n      %s\n", setting->summary);
    }
}
