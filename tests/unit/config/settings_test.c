#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/settings.h"
#include "tests/unit/main.h"

/* Each part may be left out. The file is ./kevy.toml. */
struct start {
    const char *file;
    char *variables[4];
    char *flags[8];
};

static struct kevy_settings settings;
static struct kevy_error error;
static struct kevy_path directory;

static void enter_directory(void)
{
    directory = kevy_path_format("/tmp/kevy-settings-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(directory.text));
    ck_assert_int_eq(chdir(directory.text), 0);
}

static void remove_directory(void)
{
    unlink("kevy.toml");
    unlink("other.toml");
    rmdir(directory.text);
}

static void write_file(const char *name, const char *text)
{
    ck_assert_int_eq(kevy_file_replace(".", name, kevy_bytes_of(text), &error), KEVY_OK);
}

static enum kevy_status load(struct start start)
{
    char *argv[1 + KEVY_COUNT_OF(start.flags)] = { "kevyd" };
    int argc = 1;

    for (; start.flags[argc - 1] != NULL; argc++)
        argv[argc] = start.flags[argc - 1];
    if (start.file != NULL)
        write_file("kevy.toml", start.file);
    return kevy_settings_load(&settings, argc, argv, start.variables, &error);
}

#define LOAD(...) ck_assert_msg(load((struct start){ __VA_ARGS__ }) == KEVY_OK, "%s", error.message)

START_TEST(the_defaults_are_safe)
{
    LOAD(.file = NULL);
    ck_assert_str_eq(settings.bind, "127.0.0.1");
    ck_assert_int_eq(settings.port, 6004);
    ck_assert(settings.protected_mode && settings.aof && !settings.discard_damaged_log);
    ck_assert_int_eq(settings.appendfsync, KEVY_SYNC_EVERYSEC);
    ck_assert_str_eq(settings.config_file, "");
}
END_TEST

START_TEST(flags_win_over_variables_and_those_over_the_file)
{
    LOAD(.file = "[server]\nport = 1\nshards = 1\nrouters = 2",
         .variables = { "KEVY_PORT=2", "KEVY_SHARDS=2", "KEVY_PORTAL=x" },
         .flags = { "--port", "4", "--port=3" });
    ck_assert_int_eq(settings.port, 3);
    ck_assert_int_eq(settings.shards, 2);
    ck_assert_int_eq(settings.routers, 2);
}
END_TEST

START_TEST(a_named_file_replaces_the_default_one)
{
    write_file("other.toml", "");
    LOAD(.file = "server.port = 1", .variables = { "KEVY_CONFIG=other.toml" });
    ck_assert_int_eq(settings.port, 6004);
    ck_assert_str_eq(settings.config_file, "other.toml");
    LOAD(.variables = { "KEVY_CONFIG=missing.toml" }, .flags = { "--config", "kevy.toml" });
    ck_assert_int_eq(settings.port, 1);
}
END_TEST

START_TEST(other_names_are_accepted)
{
    LOAD(.file = "server = { threads = 3 }\nlog.level = 'warn'",
         .variables = { "KEVY_DATA_DIR=a", "KEVY_LOG_OUTPUT=stdout" },
         .flags = { "--appendonly", "no" });
    ck_assert_int_eq(settings.shards, 3);
    ck_assert_int_eq(settings.log_level, KEVY_WARNING);
    ck_assert_str_eq(settings.data_dir, "a");
    ck_assert_str_eq(settings.log_output, "stdout");
    ck_assert(!settings.aof);
}
END_TEST

START_TEST(a_bare_boolean_flag_means_true)
{
    LOAD(.file = "persistence.aof = false",
         .flags = { "--discard-damaged-log", "--protected-mode", "false", "--aof" });
    ck_assert(settings.discard_damaged_log && !settings.protected_mode && settings.aof);
}
END_TEST

START_TEST(an_empty_variable_leaves_the_password_but_an_empty_flag_lifts_it)
{
    LOAD(.file = "server.requirepass = ' a#b '", .variables = { "KEVY_REQUIREPASS=" });
    ck_assert_str_eq(settings.requirepass, " a#b ");
    LOAD(.flags = { "--requirepass=" });
    ck_assert_str_eq(settings.requirepass, "");
}
END_TEST

START_TEST(addresses_end_up_with_one_blank_between_them)
{
    LOAD(.flags = { "--bind", " 127.0.0.1,  ::1\tlocalhost," });
    ck_assert_str_eq(settings.bind, "127.0.0.1 ::1 localhost");
    LOAD(.file = "server.bind = ['127.0.0.2', 'fe80::1%lo']");
    ck_assert_str_eq(settings.bind, "127.0.0.2 fe80::1%lo");
    LOAD(.file = "server.bind = []");
    ck_assert_str_eq(settings.bind, "");
}
END_TEST

START_TEST(sizes_take_the_units_of_redis)
{
    LOAD(.file = "server.client_output_limit = 2_048", .flags = { "--checkpoint-log-size=3 GB" });
    ck_assert_int_eq(settings.client_output_limit_bytes, 2048);
    ck_assert_int_eq(settings.checkpoint_log_bytes, (int64_t)3 << 30);
    LOAD(.flags = { "--checkpoint-log-size=2m" });
    ck_assert_int_eq(settings.checkpoint_log_bytes, 2000000);
}
END_TEST

static const struct {
    struct start start;
    const char *message;
} refusals[] = {
    { { .file = "\n[sever]" }, "kevy.toml:2: unknown section [sever]; did you mean [server]?" },
    { { .file = "server.port = 1\nServer.port = 2" }, "kevy.toml:2: unknown section [Server]" },
    { { .file = "[server]\nprot = 1" },
      "kevy.toml:2: unknown key 'prot' in [server]; did you mean 'port' in [server]?" },
    { { .file = "[server]\nappendonly = true" }, "did you mean 'aof' in [persistence]?" },
    { { .file = "port = 1" }, "'port' outside a section; did you mean 'port' in [server]?" },
    { { .file = "[server]\nshards = 1\nthreads = 2" }, ":3: shards is already set on line 2" },
    { { .file = "server.port = 65536" },
      "kevy.toml:1: port must be an integer from 0 to 65535, not '65536'" },
    { { .file = "server.port = true" }, "not a boolean" },
    { { .file = "server.bind = ['::1', 1]" }, "not this array" },
    { { .file = "server.data_dir = \"a\\u0000b\"" }, "data_dir must be a path" },
    { { .file = "persistence.appendfsync = 'allways'" }, "did you mean 'always'?" },
    { { .variables = { "KEVY_AOF=maybe" } }, "KEVY_AOF must be true or false, not 'maybe'" },
    { { .variables = { "KEVY_DIR=a", "KEVY_DATA_DIR=b" } }, "KEVY_DIR and KEVY_DATA_DIR disagree" },
    { { .flags = { "--shard=2" } }, "unknown flag --shard; did you mean --shards?" },
    { { .flags = { "--dir", "--port=1" } }, "--dir needs a value" },
    { { .flags = { "--dir=" } }, "--dir must be a path" },
    { { .flags = { "--bind", "127.0.0.1:6004" } }, "--bind must be addresses without ports" },
    { { .flags = { "--bind", "127.0.0.256" } }, "--bind must be addresses" },
    { { .flags = { "--checkpoint-log-size=63kb" } }, "must be a size from 64kb to 1024gb" },
    { { .flags = { "--checkpoint-log-size=17179869185gb" } }, "must be a size" },
    { { .flags = { "--config" } }, "--config needs a value" },
    { { .flags = { "--config=none.toml" } }, "cannot open the settings file none.toml" },
    { { .flags = { "--config=." } }, "cannot read the settings file ." },
    { { .flags = { "--config=/dev/zero" } }, "larger than 1 MiB" },

    /* The password is 7531 in each of these. */
    { { .file = "server.requirepass = 7531" }, "requirepass must be text" },
    { { .file = "server.requirepass = x7531" }, "text in \"quotes\"" },
    { { .file = "server.requirepass = \"7531\\u0000\"" }, "requirepass must be text" },
    { { .file = "server.require_pass = '7531'" }, "did you mean 'requirepass'" },
    { { .flags = { "--requirepas=7531" } }, "did you mean --requirepass?" },
    { { .flags = { "--requirepass 7531" } }, "must be two arguments" },
    { { .flags = { "--requirepass", "my", "7531" } }, "argument 3 is not a flag" },
};

START_TEST(a_fault_is_named_and_a_password_is_not)
{
    ck_assert_int_ne(load(refusals[_i].start), KEVY_OK);
    ck_assert_msg(strstr(error.message, refusals[_i].message) != NULL, "got %s", error.message);
    ck_assert_ptr_null(strstr(error.message, "7531"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_directory, remove_directory);
    tcase_add_test(tests, the_defaults_are_safe);
    tcase_add_test(tests, flags_win_over_variables_and_those_over_the_file);
    tcase_add_test(tests, a_named_file_replaces_the_default_one);
    tcase_add_test(tests, other_names_are_accepted);
    tcase_add_test(tests, a_bare_boolean_flag_means_true);
    tcase_add_test(tests, an_empty_variable_leaves_the_password_but_an_empty_flag_lifts_it);
    tcase_add_test(tests, addresses_end_up_with_one_blank_between_them);
    tcase_add_test(tests, sizes_take_the_units_of_redis);
    tcase_add_loop_test(tests, a_fault_is_named_and_a_password_is_not, 0, KEVY_COUNT_OF(refusals));
}
