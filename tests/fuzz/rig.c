#include "tests/fuzz/rig.h"

#include "base/number.h"
#include "engine/direct.h"
#include "storage/recovery.h"

#define START_MS 1700000000000

enum { MOST_SLICES = 100 };

const struct kevy_registry *rig_registry(void)
{
    static struct kevy_registry *registry;

    if (registry == NULL)
        registry = kevy_registry_new(NULL);
    return registry;
}

static void note(struct rig *rig, enum kevy_status status)
{
    EXPECT(status == KEVY_OK || status == KEVY_NO_MEMORY || status == KEVY_CORRUPT);
    if (rig->failure == KEVY_OK)
        rig->failure = status;
}

static void open_engine(struct rig *rig, unsigned shard, const struct kevy_settings *settings)
{
    static const struct kevy_directory pathless = { .seed = RIG_SEED };
    struct kevy_engine_options options = {
        .home = kevy_directory_home(rig->directory != NULL ? rig->directory : &pathless, shard),
        .stage = rig->directory != NULL ? &rig->stages[shard] : NULL,
        .shard = shard,
        .shard_count = rig->shard_count,
        .registry = rig_registry(),
        .interpreter = rig->interpreter,
    };
    struct kevy_error error;

    note(rig, kevy_engine_open(&options, &rig->engines[shard], &error));
    if (rig->failure != KEVY_OK)
        return;
    kevy_engine_configure(rig->engines[shard], settings);
    rig->engines[shard]->random_state = RIG_SEED;
    rig->engines[shard]->keyspace.stage = &rig->stages[shard]; /* even without a log */
}

static void recover(struct rig *rig)
{
    struct kevy_recovery recovery = { 0 };
    struct kevy_error error;

    note(rig, kevy_recover(rig->directory, false, NULL, &recovery, &error));
    rig->next.position = recovery.last_position;
    for (unsigned shard = 0; shard < rig->shard_count; shard++) {
        rig->stages[shard].offset = recovery.shards[shard].log_end;
        rig->stages[shard].synced_offset = recovery.shards[shard].log_end;
    }
}

void rig_open(struct rig *rig, unsigned shard_count)
{
    static struct kevy_settings settings;

    if (settings.routers == 0)
        kevy_settings_default(&settings);
    rig->shard_count = shard_count;
    rig->next.time_ms = START_MS;
    if (rig->directory != NULL)
        recover(rig);
    for (unsigned shard = 0; shard < shard_count && rig->failure == KEVY_OK; shard++)
        open_engine(rig, shard, &settings);
}

void rig_close(struct rig *rig)
{
    for (unsigned shard = 0; shard < rig->shard_count; shard++) {
        if (rig->engines[shard] != NULL)
            kevy_engine_free(rig->engines[shard]);
        kevy_buffer_free(&rig->stages[shard].bytes);
    }
    kevy_split_free(&rig->plan);
    kevy_buffer_free(&rig->reply);
    kevy_buffer_free(&rig->parts);
}

static void begin(struct rig *rig, struct kevy_request *request)
{
    kevy_buffer_free(&rig->reply);
    kevy_buffer_free(&rig->parts);
    request->position = ++rig->next.position;
    request->time_ms = rig->next.time_ms;
}

static void run_part(struct rig *rig, unsigned shard, struct kevy_request request,
                     struct kevy_buffer *out)
{
    if (rig->failure != KEVY_OK)
        return;
    kevy_engine_prefetch(rig->engines[shard], &request, 1);
    note(rig, kevy_engine_run(rig->engines[shard], &request, out));
    note(rig, out->failed ? KEVY_NO_MEMORY : KEVY_OK);
}

struct kevy_bytes rig_run_on(struct rig *rig, unsigned shard, struct kevy_request request)
{
    begin(rig, &request);
    run_part(rig, shard, request, &rig->reply);
    return kevy_buffer_bytes(&rig->reply);
}

struct crew {
    struct kevy_peers peers;
    struct rig *rig;
    struct kevy_bytes posted[RIG_MOST_SHARDS];
};

static enum kevy_status post(struct kevy_peers *peers, unsigned shard, struct kevy_bytes requests)
{
    ((struct crew *)peers)->posted[shard] = requests;
    return KEVY_OK;
}

static enum kevy_status collect(struct kevy_peers *peers, unsigned shard, struct kevy_buffer *out)
{
    struct crew *crew = (struct crew *)peers;

    return kevy_engine_follow(crew->rig->engines[shard], crew->posted[shard], out);
}

static void run_hold(struct rig *rig, unsigned leader, struct kevy_request request)
{
    struct crew crew = {
        { .shards = (1U << rig->shard_count) - 1, .post = post, .collect = collect }, .rig = rig
    };

    kevy_request_put(&request, &rig->parts);
    for (unsigned shard = 0; shard < rig->shard_count; shard++)
        kevy_engine_begin_hold(rig->engines[shard], &request);
    note(rig, kevy_engine_lead(rig->engines[leader], &crew.peers, kevy_buffer_bytes(&rig->parts),
                               &rig->reply));
    note(rig, rig->reply.failed ? KEVY_NO_MEMORY : KEVY_OK);
    for (unsigned shard = 0; shard < rig->shard_count && rig->failure == KEVY_OK; shard++)
        note(rig, kevy_engine_end_hold(rig->engines[shard], !rig->undoes));
    if (rig->failure == KEVY_OK)
        kevy_buffer_drop(&rig->reply, sizeof(uint64_t)); /* its length */
}

struct kevy_bytes rig_run_held(struct rig *rig, struct kevy_request request)
{
    begin(rig, &request);
    if (rig->failure == KEVY_OK)
        run_hold(rig, 0, request);
    return kevy_buffer_bytes(&rig->reply);
}

static void run_parts(struct rig *rig, struct kevy_request request)
{
    const struct kevy_split *plan = &rig->plan;
    struct kevy_buffer replies[RIG_MOST_SHARDS] = { 0 };
    struct kevy_bytes parts[RIG_MOST_SHARDS];
    struct kevy_merge merge = { parts,
                                plan->part_count,
                                (const uint8_t *)plan->part_of_key.data,
                                plan->part_of_key.len,
                                &(struct kevy_reply){ &rig->reply, request.resp3 },
                                &(uint64_t){ RIG_SEED } };

    for (size_t i = 0; i < plan->part_count; i++) {
        request.argv = plan->parts[i].argv;
        request.argc = plan->parts[i].argc;
        run_part(rig, plan->parts[i].shard, request, plan->needs_merge ? &replies[i] : &rig->reply);
        parts[i] = kevy_buffer_bytes(&replies[i]);
    }
    if (plan->needs_merge && rig->failure == KEVY_OK)
        kevy_split_merge(request.command->command, &merge);
    note(rig, rig->reply.failed ? KEVY_NO_MEMORY : KEVY_OK);
    for (size_t i = 0; i < plan->part_count; i++)
        kevy_buffer_free(&replies[i]);
}

/* Returns how many values follow as its elements. */
static int64_t skip_head(struct kevy_bytes *reply)
{
    struct kevy_bytes line = cut_at(reply, '\n');
    int64_t count = 0;

    EXPECT(line.len >= 2 && memchr(line.data, '\r', line.len) == line.data + line.len - 1);
    if (strchr("+-:,(#_", line.data[0]) != NULL)
        return 0;
    EXPECT(kevy_parse_integer((struct kevy_bytes){ line.data + 1, line.len - 2 }, &count));
    if (count == -1)
        return 0;
    if (strchr("*~%", line.data[0]) != NULL)
        return line.data[0] == '%' ? 2 * count : count;
    EXPECT(strchr("$=", line.data[0]) != NULL && (uint64_t)count + 2 <= reply->len);
    *reply = kevy_bytes_after(*reply, (size_t)count + 2);
    return 0;
}

static void check_reply(struct kevy_bytes reply)
{
    for (int64_t left = 1; left > 0; left--)
        left += skip_head(&reply);
    EXPECT(reply.len == 0);
}

/* An index with ENFORCE may cover any write. */
static bool needs_hold(const struct rig *rig, const struct kevy_command *command)
{
    bool is_enforced = kevy_engine_rules(rig->engines[0]).len > 0;

    if ((command->flags & KEVY_CMD_NO_MULTI) != 0 || (command->flags & KEVY_CMD_WRITE) == 0)
        return rig->plan.needs_hold;
    return rig->plan.needs_hold || rig->undoes || is_enforced;
}

struct kevy_bytes rig_run(struct rig *rig, const struct kevy_bytes *argv, size_t argc)
{
    struct kevy_request request = rig->next;

    begin(rig, &request);
    request.command = kevy_registry_resolve(rig_registry(), argv, argc,
                                            &(struct kevy_reply){ &rig->reply, request.resp3 });
    request.argv = argv;
    request.argc = argc;
    if (request.command != NULL && rig->failure == KEVY_OK) {
        const struct kevy_command *command = request.command->command;

        EXPECT(kevy_split_plan(&rig->plan, command, argv, argc, rig->shard_count) == KEVY_OK);
        if (needs_hold(rig, command))
            run_hold(rig, rig->plan.parts[0].shard, request);
        else
            run_parts(rig, request);
    }
    if (rig->failure == KEVY_OK)
        check_reply(kevy_buffer_bytes(&rig->reply));
    return kevy_buffer_bytes(&rig->reply);
}

void rig_settle(struct rig *rig)
{
    struct kevy_upkeep upkeep = { .position = rig->next.position, .clock_ms = rig->next.time_ms };

    for (unsigned shard = 0; shard < rig->shard_count; shard++) {
        int64_t rest_ms = 0;

        for (int i = 0; i < MOST_SLICES && rest_ms == 0 && rig->failure == KEVY_OK; i++)
            note(rig, kevy_engine_maintain(rig->engines[shard], &upkeep, &rest_ms));
    }
}

void rig_put_effects(struct rig *rig, struct kevy_buffer *out)
{
    struct kevy_stage *stage = &rig->stages[0];
    struct kevy_frame frame;

    kevy_stage_seal(stage);
    for (size_t at = 0; at < stage->bytes.len; at += kevy_frame_size(&frame)) {
        EXPECT(kevy_frame_read(kevy_bytes_after(kevy_buffer_bytes(&stage->bytes), at), at,
                               stage->seed, &frame));
        kevy_buffer_append(out, frame.payload);
    }
}

void rig_each_key(struct rig *rig, kevy_any_key_visitor *visit, void *context)
{
    for (unsigned shard = 0; shard < rig->shard_count; shard++) {
        for (uint64_t cursor = 0; cursor != KEVY_SCAN_END && rig->failure == KEVY_OK;)
            note(rig, kevy_db_scan_all(kevy_engine_db(rig->engines[shard], 0, rig->next.time_ms),
                                       &cursor, SIZE_MAX, visit, context));
    }
}
