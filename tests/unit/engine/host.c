#include "tests/unit/engine/host.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/split.h"
#include "engine/parts.h"
#include "protocol/request.h"
#include "storage/recovery.h"
#include "storage/store.h"
#include "tests/unit/base/seeded.h"

static void check(enum kevy_status status, const struct kevy_error *error)
{
    ck_assert_msg(status == KEVY_OK, "%s", error->message);
}

static void check_engine(struct host *host, enum kevy_status status)
{
    if (status != KEVY_OK)
        ck_abort_msg("the engine failed: %s", kevy_engine_failure(host->engine, status));
}

static void open_engine(struct host *host)
{
    struct kevy_engine_options options = {
        .home = kevy_directory_home(&host->directory, 0),
        .stage = &host->stage,
        .shard_count = 1,
        .registry = host->registry,
        .saves_done = host->saves_wanted,
    };
    struct kevy_settings settings;
    struct kevy_error error;

    check(kevy_engine_open(&options, &host->engine, &error), &error);
    kevy_settings_default(&settings);
    kevy_engine_configure(host->engine, &settings);
}

static void recover_and_open(struct host *host)
{
    struct kevy_recovery recovery;
    struct kevy_error error;

    check(kevy_recover(&host->directory, false, NULL, &recovery, &error), &error);
    ck_assert_uint_eq(recovery.shards[0].dropped_bytes, 0);
    host->position = recovery.last_position;
    host->stage = (struct kevy_stage){ .offset = recovery.shards[0].log_end,
                                       .synced_offset = recovery.shards[0].log_end };
    open_engine(host);
}

/* The directory draws a secret, but a failure can be repeated only with the test's own. */
static void create_directory(struct host *host, uint64_t seed)
{
    struct kevy_path path = kevy_path_format("%s/kevy-engine-XXXXXX", P_tmpdir);
    struct kevy_error error;

    ck_assert_ptr_nonnull(mkdtemp(path.text));
    check(kevy_directory_open(path.text, 1, &host->directory, &error), &error);
    host->directory.seed = seed;

    struct kevy_home home = kevy_directory_home(&host->directory, 0);

    check(kevy_store_create(&home, &error), &error);
}

void host_open(struct host *host, uint64_t seed)
{
    *host = (struct host){ .now_ms = 1000000, .registry = kevy_registry_new(NULL) };
    create_directory(host, seed);
    recover_and_open(host);
}

static struct kevy_marks flush(struct host *host)
{
    kevy_stage_seal(&host->stage);
    return kevy_engine_flush(host->engine, host->position);
}

static void stop(struct host *host)
{
    struct kevy_error error;

    flush(host);
    check(kevy_engine_stop(host->engine, &error), &error);
    kevy_engine_free(host->engine);
    kevy_buffer_free(&host->stage.bytes);
}

void host_close(struct host *host)
{
    stop(host);
    kevy_directory_close(&host->directory);
    kevy_registry_free(host->registry);
    kevy_buffer_free(&host->reply);
    ck_assert_int_eq(kevy_file_remove_tree(host->directory.path.text, &(struct kevy_error){ 0 }),
                     KEVY_OK);
}

void host_restart(struct host *host)
{
    stop(host);
    recover_and_open(host);
}

void host_replace_engine(struct host *host)
{
    kevy_stage_seal(&host->stage);
    kevy_engine_free(host->engine);
    host->stage = (struct kevy_stage){ .bytes = host->stage.bytes,
                                       .offset = host->stage.offset,
                                       .synced_offset = host->stage.synced_offset };
    open_engine(host);
}

/* A command for all shards answers in a form of its own, even when there is just one. */
static void merge_reply(struct host *host, const struct kevy_command *command)
{
    struct kevy_buffer part = host->reply;
    struct kevy_bytes parts[] = { kevy_buffer_bytes(&part) };
    struct kevy_merge merge = { .parts = parts,
                                .part_count = 1,
                                .reply = &(struct kevy_reply){ .out = &host->reply },
                                .random_state = &(uint64_t){ 0 } };

    host->reply = (struct kevy_buffer){ 0 };
    kevy_split_merge(command, &merge);
    kevy_buffer_free(&part);
}

struct kevy_bytes host_run(struct host *host, const struct kevy_bytes *argv, size_t argc)
{
    struct kevy_request request = {
        .command = argv[0].data[0] == '.' ? kevy_registry_find_any(host->registry, argv[0])
                                          : kevy_registry_match(host->registry, argv, argc),
        .argv = argv,
        .argc = argc,
        .db = host->db,
        .position = ++host->position,
        .time_ms = host->now_ms,
    };

    require(request.command != NULL && kevy_command_takes(request.command->command, argc));
    host->reply.len = 0;
    kevy_engine_prefetch(host->engine, &request, 1);
    check_engine(host, kevy_engine_run(host->engine, &request, &host->reply));
    if ((request.command->command->flags & KEVY_CMD_ALL_SHARDS) != 0 &&
        request.command->command->merge != NULL)
        merge_reply(host, request.command->command);
    return kevy_buffer_bytes(&host->reply);
}

struct kevy_bytes host_run_line(struct host *host, const char *line)
{
    struct kevy_parsed words = { 0 };

    require(kevy_parse_words(kevy_bytes_of(line), &words) == KEVY_PARSE_DONE);
    struct kevy_bytes reply = host_run(host, words.argv, words.argc);

    kevy_parsed_free(&words);
    return reply;
}

bool host_maintain(struct host *host)
{
    struct kevy_upkeep upkeep = {
        .position = host->position,
        .clock_ms = host->now_ms,
        .settled = flush(host).synced,
        .saves_wanted = host->saves_wanted,
    };
    int64_t rest_ms;

    check_engine(host, kevy_engine_maintain(host->engine, &upkeep, &rest_ms));
    return rest_ms == 0;
}

void host_settle(struct host *host)
{
    for (;;) {
        if (host_maintain(host))
            continue;
        if (!host_stats(host).is_checkpointing)
            return;
        usleep(200);
    }
}

void host_save(struct host *host)
{
    host->saves_wanted++;
    host_settle(host);
    ck_assert_uint_eq(host_stats(host).saves_done, host->saves_wanted);
}

struct kevy_engine_stats host_stats(struct host *host)
{
    struct kevy_engine_stats stats = { 0 };

    kevy_engine_stats(host->engine, &stats);
    return stats;
}

/* A table keeps its pages, so the one for the shapes of rows is replaced before the count. */
uint64_t host_used_bytes_when_empty(struct host *host)
{
    struct kevy_table *shapes = &host->engine->keyspace.values.shapes;

    for (uint64_t place = 0; place < KEVY_PLACE_END;)
        place = kevy_table_free_page(shapes, place);
    kevy_table_close(shapes);
    ck_assert_int_eq(kevy_table_open(shapes, shapes->heap, shapes->seed), KEVY_OK);
    return host_stats(host).used_bytes;
}
