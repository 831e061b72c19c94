/* The small languages: TOML, SQL, JSON with its paths, and the rules of users. */
#include <stdlib.h>

#include "cli/sql/output.h"
#include "commands/access/check.h"
#include "config/rewrite.h"
#include "config/settings_file.h"
#include "libsecurity/users_file.h"
#include "tests/fuzz/lines.h"
#include "json/digest.h"
#include "json/merge.h"
#include "json/node.h"
#include "json/parse.h"
#include "json/path.h"
#include "json/screen.h"
#include "json/sum.h"

/* What CONFIG REWRITE makes of a good file must be good too. */
static void run_toml(struct kevy_bytes text)
{
    static struct kevy_settings defaults;
    static struct kevy_settings settings;
    struct kevy_buffer edited = { 0 };
    bool wanted[KEVY_MAX_SETTINGS] = { 0 };
    struct kevy_error error;

    if (defaults.routers == 0)
        kevy_settings_default(&defaults);
    settings = defaults;
    if (kevy_settings_read_text(&settings, "file", text, &error) != KEVY_OK)
        return;
    for (size_t i = text.len % 16; i < KEVY_MAX_SETTINGS; i += 16)
        wanted[i] = true;
    kevy_buffer_append(&edited, text);
    if (kevy_settings_edit_text(&settings, wanted, &edited, &error) == KEVY_OK)
        EXPECT(kevy_settings_read_text(&settings, "file", kevy_buffer_bytes(&edited), &error) ==
               KEVY_OK);
    kevy_buffer_free(&edited);
}

const struct target toml_target = { "toml", run_toml, .form = OF_WORDS };

static void run_sql(struct kevy_bytes text)
{
    struct sql_pool pool = { 0 };
    struct sql_program program;

    if (sql_compile(&pool, text, sql_guess_dialect(text), &program).message == NULL) {
        sql_print_report(&program, nowhere());
        sql_print_script(&program, nowhere());
    }
    sql_pool_free(&pool);
}

const struct target sql_target = { "sql", run_sql, .form = OF_WORDS };

static void combine(struct kevy_bytes left, struct kevy_bytes right)
{
    struct kevy_json_node terms[] = { kevy_json_node_of(left), kevy_json_node_of(right) };
    struct kevy_buffer out = { 0 };

    kevy_json_put_merged(left, right, RIG_SEED, &out);
    EXPECT(kevy_json_screen(kevy_buffer_bytes(&out), 0, RIG_SEED) == KEVY_OK);
    kevy_json_digest(kevy_buffer_bytes(&out));
    if (terms[0].head.kind == KEVY_JSON_NUMBER && terms[1].head.kind == KEVY_JSON_NUMBER)
        kevy_json_add(terms[0].body, terms[1].body, &out);
    kevy_buffer_free(&out);
}

/* Two parts, around a zero byte. Each is tried as a document, as a path, and as packed. */
static void run_json(struct kevy_bytes input)
{
    static struct kevy_json_path paths[2];
    struct kevy_bytes texts[2];
    struct kevy_buffer packed[2] = { 0 };
    struct kevy_error error;
    int document_count = 0;
    int path_count = 0;

    for (size_t i = 0; i < 2; i++) {
        texts[i] = exact_copy(i == 0 ? cut_at(&input, '\0') : input);
        document_count += kevy_json_parse(texts[i], 0, RIG_SEED, &packed[i], &error) == KEVY_OK;
        path_count += kevy_json_path_of_field(texts[i], &paths[i], &error) == KEVY_OK;
        kevy_json_screen(texts[i], 0, RIG_SEED);
    }
    if (document_count == 2)
        combine(kevy_buffer_bytes(&packed[0]), kevy_buffer_bytes(&packed[1]));
    if (path_count == 2)
        EXPECT(kevy_json_paths_may_meet(&paths[0], &paths[1]) ==
               kevy_json_paths_may_meet(&paths[1], &paths[0]));
    for (size_t i = 0; i < 2; i++) {
        kevy_buffer_free(&packed[i]);
        free((void *)texts[i].data);
    }
}

const struct target json_target = { "json", .run = run_json };

static void judge(void *users, const struct kevy_bytes *argv, size_t argc)
{
    struct kevy_request request = { kevy_registry_match(rig_registry(), argv, argc), argv,
                                    .argc = argc };
    struct kevy_denial denial;

    if (request.command == NULL || !kevy_command_takes(request.command->command, argc))
        return;
    for (size_t i = 0; i < users_count(users); i++) {
        if (!kevy_rules_allow(users_at(users, i)->rules, &request, &denial))
            kevy_denial_words(&denial, users_at(users, i)->name, true);
    }
}

/* Appends the file that would be saved for this one. False if it is refused. */
static bool resave_users(struct kevy_bytes text, struct kevy_bytes requests,
                         struct kevy_buffer *out)
{
    struct user_grammar grammar = { .registry = rig_registry() };
    struct kevy_buffer image = { 0 };
    struct users users = { 0 };
    struct kevy_error error;
    bool is_taken = users_file_parse(text, "file", grammar, &image, &error) == KEVY_OK;

    if (is_taken) {
        EXPECT(users_open(&users, kevy_buffer_bytes(&image)));
        users_file_put_text(&users, out);
        lines_each(requests, judge, &users);
    }
    users_free(&users);
    kevy_buffer_free(&image);
    return is_taken;
}

/* A file of users, and after a form feed some requests to judge. Saving must change no rule. */
static void run_acl(struct kevy_bytes input)
{
    struct kevy_buffer saved[2] = { 0 };
    struct kevy_bytes text = cut_at(&input, '\f');

    if (resave_users(text, input, &saved[0])) {
        EXPECT(resave_users(kevy_buffer_bytes(&saved[0]), KEVY_BYTES(""), &saved[1]));
        EXPECT(kevy_bytes_equal(kevy_buffer_bytes(&saved[0]), kevy_buffer_bytes(&saved[1])));
    }
    kevy_buffer_free(&saved[0]);
    kevy_buffer_free(&saved[1]);
}

const struct target acl_target = { "acl", run_acl, .form = OF_WORDS };
