#include <pthread.h>
#include <sched.h>
#include <setjmp.h>

#include "libshm/order.h"
#include "libshm/step.h"
#include "tests/unit/shm/shm_test.h"

static const char *fatal_step;
static jmp_buf death;

void kevy_step_hook(const char *name)
{
    if (fatal_step != NULL && strcmp(name, fatal_step) == 0) {
        fatal_step = NULL;
        longjmp(death, 1);
    }
}

static void send_to_one(unsigned router, unsigned shard)
{
    push(&writers[router][shard], KEVY_BYTES("single"), 0);
    shm_order_commit_turn(&hub, router, writers[router], 1);
}

static void send_to_all(unsigned router)
{
    for (unsigned shard = 0; shard < SHARDS; shard++)
        push(&writers[router][shard], KEVY_BYTES("shared"), SHM_SHARED_WRITE);
    shm_order_commit_turn(&hub, router, writers[router], 1);
}

/* Zero if no request is there. */
static uint64_t next_position(unsigned router, unsigned shard)
{
    struct shm_message message;

    return take(&readers[router][shard], &message) ? message.position : 0;
}

START_TEST(a_position_is_the_ticket_plus_the_place_in_the_turn)
{
    send_to_one(1, 0);
    push(&writers[0][1], KEVY_BYTES("first"), 0);
    push(&writers[0][0], KEVY_BYTES("second"), 1);
    push(&writers[0][1], KEVY_BYTES("third"), 2);
    ck_assert_uint_eq(next_position(0, 1), 0);
    shm_order_commit_turn(&hub, 0, writers[0], 3);
    ck_assert_uint_eq(next_position(1, 0), 1);
    ck_assert_uint_eq(next_position(0, 1), 2);
    ck_assert_uint_eq(next_position(0, 0), 3);
    ck_assert_uint_eq(next_position(0, 1), 4);
    ck_assert_uint_eq(shm_order_horizon(&hub), 4);
}
END_TEST

static const struct {
    const char *step;
    uint64_t position; /* of the dead router's write; zero if it must run nowhere */
} deaths[] = {
    { "turn.floor", 0 },
    { "turn.taken", 0 },
    { "turn.ticketed", 2 },
    { "turn.published", 2 },
};

static void die_in_a_shared_write(const char *step)
{
    fatal_step = step;
    if (setjmp(death) == 0) {
        send_to_all(0);
        ck_abort_msg("a turn has no step %s", step);
    }
}

START_TEST(the_turn_of_a_dead_router_runs_on_all_its_shards_or_on_none)
{
    send_to_one(0, 0);
    ck_assert_uint_eq(next_position(0, 0), 1);
    die_in_a_shared_write(deaths[_i].step);
    send_to_one(1, 1);
    ck_assert_uint_eq(shm_order_horizon(&hub), 1);
    ck_assert(!shm_order_is_quiet(&hub));

    ck_assert(shm_order_settle_router(&hub, 0));
    ck_assert(shm_order_is_quiet(&hub));
    ck_assert_uint_eq(shm_order_horizon(&hub), next_position(1, 1));
    for (unsigned shard = 0; shard < SHARDS; shard++) {
        ck_assert_uint_eq(next_position(0, shard), deaths[_i].position);
        ck_assert_uint_eq(next_position(0, shard), 0);
        ck_assert_uint_eq(hub.control->shards[shard].last_shared_write, deaths[_i].position);
    }
}
END_TEST

START_TEST(a_dropped_turn_does_not_ride_on_the_ticket_of_the_next_router)
{
    die_in_a_shared_write("turn.taken");
    ck_assert(shm_order_settle_router(&hub, 0));
    for (unsigned shard = 0; shard < SHARDS; shard++) {
        shm_ring_close(&writers[0][shard]);
        ck_assert(shm_hub_open_writer(&hub, 0, shard, SHM_REQUESTS, &writers[0][shard]));
    }
    fatal_step = "turn.ticketed";
    if (setjmp(death) == 0)
        send_to_one(0, 0);
    ck_assert(shm_order_settle_router(&hub, 0));
    ck_assert_uint_eq(next_position(0, 0), 2);
    ck_assert_uint_eq(next_position(0, 1), 0);
}
END_TEST

START_TEST(the_watermark_waits_only_for_shards_that_lack_a_shared_write)
{
    struct shm_shard *shards = hub.control->shards;

    send_to_one(0, 1);
    ck_assert_uint_eq(shm_order_watermark(&hub, SHM_WRITTEN), 1);
    send_to_all(0);
    send_to_one(1, 0);
    shards[0].written = 3;
    shards[1].written = 1;
    ck_assert_uint_eq(shm_order_watermark(&hub, SHM_WRITTEN), 1);
    shards[1].written = 2;
    ck_assert_uint_eq(shm_order_watermark(&hub, SHM_WRITTEN), 3);

    shards[0].synced = 3;
    ck_assert_uint_eq(shm_order_watermark(&hub, SHM_SYNCED), 0);
    shards[1].rescued = 2;
    ck_assert_uint_eq(shm_order_watermark(&hub, SHM_SYNCED), 3);
}
END_TEST

START_TEST(a_known_watermark_advances_no_further_than_the_shared_writes_allow)
{
    struct shm_shard *shards = hub.control->shards;

    send_to_one(0, 1);
    ck_assert_uint_eq(shm_order_advance_watermark(&hub, SHM_WRITTEN, 0), 1);
    for (unsigned shard = 0; shard < SHARDS; shard++)
        push(&writers[1][shard], KEVY_BYTES("joint"), _i ? SHM_HELD_WRITE : SHM_SHARED_WRITE);
    shm_order_commit_turn(&hub, 1, writers[1], 1);
    send_to_one(0, 0);
    shards[0].written = 3;
    ck_assert_uint_eq(shm_order_advance_watermark(&hub, SHM_WRITTEN, 1), 1);
    shards[1].written = 2;
    ck_assert_uint_eq(shm_order_advance_watermark(&hub, SHM_WRITTEN, 1), 3);
    send_to_one(0, 0);
    ck_assert_uint_eq(shm_order_advance_watermark(&hub, SHM_WRITTEN, 3), 4);
}
END_TEST

enum { TURNS = 20000 };

static void *run_router(void *argument)
{
    struct shm_ring *own = argument;

    for (int turn = 0; turn < TURNS; turn++) {
        while (!shm_ring_has_room(own))
            sched_yield();
        send_to_one(own == writers[0] ? 0 : 1, 0);
    }
    return NULL;
}

static struct shm_message take_position(uint64_t position)
{
    struct shm_message message = { 0 };

    for (unsigned router = 0; router < ROUTERS && message.position != position; router++) {
        struct shm_ring *ring = &readers[router][0];

        if (shm_ring_look(ring) && shm_ring_peek(ring, &message) == SHM_OK &&
            message.position == position) {
            ring->cursor = message.end;
            shm_ring_release(ring);
        }
    }
    require(message.position == position);
    return message;
}

START_TEST(racing_routers_leave_no_gap_below_the_horizon)
{
    pthread_t threads[ROUTERS];
    int64_t time_ms = 1;

    for (unsigned router = 0; router < ROUTERS; router++)
        ck_assert_int_eq(pthread_create(&threads[router], NULL, run_router, writers[router]), 0);
    for (uint64_t position = 1; position <= (uint64_t)ROUTERS * TURNS; position++) {
        while (shm_order_horizon(&hub) < position)
            sched_yield();
        struct shm_message message = take_position(position);

        require(message.time_ms >= time_ms);
        time_ms = message.time_ms;
    }
    for (unsigned router = 0; router < ROUTERS; router++)
        pthread_join(threads[router], NULL);
}
END_TEST

void add_order_tests(TCase *tests)
{
    tcase_add_test(tests, a_position_is_the_ticket_plus_the_place_in_the_turn);
    tcase_add_loop_test(tests, the_turn_of_a_dead_router_runs_on_all_its_shards_or_on_none, 0,
                        KEVY_COUNT_OF(deaths));
    tcase_add_test(tests, a_dropped_turn_does_not_ride_on_the_ticket_of_the_next_router);
    tcase_add_test(tests, the_watermark_waits_only_for_shards_that_lack_a_shared_write);
    tcase_add_loop_test(tests, a_known_watermark_advances_no_further_than_the_shared_writes_allow,
                        0, 2);
    tcase_add_test(tests, racing_routers_leave_no_gap_below_the_horizon);
}
