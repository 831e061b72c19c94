#include "tests/unit/shm/shm_test.h"

struct shm_hub hub;
struct shm_ring writers[ROUTERS][SHARDS];
struct shm_ring readers[ROUTERS][SHARDS];

static void open_hub(void)
{
    ck_assert(shm_hub_create(&hub, ROUTERS, SHARDS, 0));
    for (unsigned router = 0; router < ROUTERS; router++) {
        for (unsigned shard = 0; shard < SHARDS; shard++) {
            ck_assert(
                shm_hub_open_writer(&hub, router, shard, SHM_REQUESTS, &writers[router][shard]));
            ck_assert(
                shm_hub_open_reader(&hub, router, shard, SHM_REQUESTS, &readers[router][shard]));
        }
    }
}

void push(struct shm_ring *writer, struct kevy_bytes bytes, uint32_t note)
{
    require(shm_ring_has_room(writer));
    require(shm_ring_push(writer, bytes.data, bytes.len, note, 0));
}

bool take(struct shm_ring *reader, struct shm_message *message_out)
{
    if (!shm_ring_look(reader))
        return false;
    require(shm_ring_peek(reader, message_out) == SHM_OK);
    reader->cursor = message_out->end;
    return true;
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_hub, NULL);
    add_order_tests(tests);
    add_relay_tests(tests);
    add_ring_tests(tests);
}
