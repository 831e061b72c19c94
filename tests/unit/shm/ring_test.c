#include <sys/stat.h>

#include "tests/unit/shm/shm_test.h"

static struct shm_ring *const writer = &writers[1][0];
static struct shm_ring *const reader = &readers[1][0];

/* Both ends draw the same messages from the same seed. */
static struct kevy_bytes draw_message(uint64_t *random)
{
    size_t lengths[] = { random_below(random, 40), random_below(random, 20000),
                         SHM_INLINE_MAX - 8 + random_below(random, 17),
                         random_below(random, NOISE_BYTES_MAX) };

    return random_bytes(random, lengths[random_below(random, random_one_in(random, 6) ? 4 : 2)]);
}

static bool has_bytes(struct shm_message message, struct kevy_bytes expected)
{
    return kevy_bytes_equal((struct kevy_bytes){ message.data, message.len }, expected);
}

static void read_and_release(size_t limit, uint64_t *messages)
{
    struct shm_message message;

    for (; limit > 0 && take(reader, &message); limit--)
        require(has_bytes(message, draw_message(messages)));
    shm_ring_release(reader);
}

static long blocks_once_tidy(int fd)
{
    struct stat facts;

    shm_ring_tidy(writer);
    shm_ring_tidy(writer);
    ck_assert_int_eq(fstat(fd, &facts), 0);
    return facts.st_blocks;
}

START_TEST(messages_of_any_size_arrive_whole_and_in_order_around_the_ring)
{
    uint64_t random = (uint64_t)_i;
    uint64_t written = kevy_random(&random);
    uint64_t read = written;

    while (writer->cursor < 100 * SHM_RING_BYTES) {
        for (size_t left = random_below(&random, 40); left > 0 && shm_ring_has_room(writer); left--)
            push(writer, draw_message(&written), 0);
        while (random_one_in(&random, 2))
            shm_ring_tidy(writer);
        shm_ring_publish(writer);
        read_and_release(random_below(&random, 30), &read);
        while (random_one_in(&random, 2))
            shm_ring_tidy(writer);
    }
    read_and_release(SIZE_MAX, &read);
    ck_assert_uint_eq(read, written);
    ck_assert_int_eq(blocks_once_tidy(hub.layout.spill_fd), 0);
    ck_assert_int_eq(blocks_once_tidy(hub.layout.rings_fd), 0);
}
END_TEST

START_TEST(a_spill_draft_keeps_its_content_as_it_grows_and_frees_what_it_did_not_need)
{
    struct kevy_bytes large = random_bytes(&(uint64_t){ 1 }, NOISE_BYTES_MAX);
    struct shm_message message;
    struct stat facts;

    kevy_bytes_copy(shm_ring_spill_draft(writer, large.len), large);
    ck_assert_ptr_nonnull(shm_ring_spill_draft(writer, 16 << 20));
    shm_ring_push_spill_draft(writer, large.len, 0, 0);
    shm_ring_publish(writer);
    ck_assert(take(reader, &message) && has_bytes(message, large));
    ck_assert_int_eq(fstat(hub.layout.spill_fd, &facts), 0);
    ck_assert_int_le(facts.st_blocks * 512, 4 << 20);
}
END_TEST

START_TEST(a_new_writer_frees_the_draft_of_one_that_died)
{
    struct shm_message message;

    push(writer, KEVY_BYTES("request"), 0);
    shm_ring_publish(writer);
    ck_assert(take(reader, &message));
    shm_ring_release(reader);
    ck_assert_ptr_nonnull(shm_ring_spill_draft(writer, NOISE_BYTES_MAX));
    shm_ring_close(writer);
    ck_assert(shm_hub_open_writer(&hub, 1, 0, SHM_REQUESTS, writer));
    ck_assert_int_eq(blocks_once_tidy(hub.layout.spill_fd), 0);
}
END_TEST

START_TEST(room_comes_back_with_the_release_and_not_before)
{
    struct shm_message message;

    while (shm_ring_has_room(writer))
        push(writer, KEVY_BYTES("request"), 0);
    ck_assert(!take(reader, &message));
    shm_ring_publish(writer);
    while (take(reader, &message))
        require(!shm_ring_has_room(writer));
    shm_ring_release(reader);
    ck_assert(shm_ring_has_room(writer));
}
END_TEST

START_TEST(new_ends_resume_from_what_was_published_and_released)
{
    struct kevy_bytes large = random_bytes(&(uint64_t){ 1 }, NOISE_BYTES_MAX);
    struct shm_message message;

    push(writer, KEVY_BYTES("released"), 0);
    push(writer, large, 0);
    shm_ring_publish(writer);
    push(writer, KEVY_BYTES("unpublished"), 0);
    ck_assert(take(reader, &message));
    shm_ring_release(reader);
    ck_assert(take(reader, &message));
    shm_ring_close(writer);
    shm_ring_close(reader);

    ck_assert(shm_hub_open_writer(&hub, 1, 0, SHM_REQUESTS, writer));
    ck_assert(shm_hub_open_reader(&hub, 1, 0, SHM_REQUESTS, reader));
    push(writer, KEVY_BYTES("next"), 0);
    shm_ring_publish(writer);
    ck_assert(take(reader, &message) && has_bytes(message, large));
    ck_assert(take(reader, &message) && has_bytes(message, KEVY_BYTES("next")));
    ck_assert(!take(reader, &message));
}
END_TEST

static void assert_corrupt_once_published(void)
{
    struct shm_message message;

    shm_ring_publish(writer);
    ck_assert(shm_ring_look(reader));
    ck_assert_int_eq(shm_ring_peek(reader, &message), SHM_CORRUPT);
}

START_TEST(a_length_past_what_was_published_is_corrupt)
{
    static const uint32_t lengths[] = { 9, 1 << 20, UINT32_MAX - 3, SHM_SPILLED };

    push(writer, KEVY_BYTES("request"), 0);
    shm_ring_envelope(writer, 0)->len = lengths[_i];
    assert_corrupt_once_published();
}
END_TEST

START_TEST(a_spilled_length_past_the_file_is_corrupt)
{
    static const uint64_t lengths[] = { NOISE_BYTES_MAX + 1, SHM_SPILL_BYTES_MAX + 1, UINT64_MAX };
    char *stated = shm_ring_draft(writer);

    push(writer, random_bytes(&(uint64_t){ 1 }, NOISE_BYTES_MAX), 0);
    memcpy(stated, &lengths[_i], sizeof *lengths);
    assert_corrupt_once_published();
}
END_TEST

void add_ring_tests(TCase *tests)
{
    tcase_add_loop_test(tests, messages_of_any_size_arrive_whole_and_in_order_around_the_ring, 0,
                        3);
    tcase_add_test(tests,
                   a_spill_draft_keeps_its_content_as_it_grows_and_frees_what_it_did_not_need);
    tcase_add_test(tests, a_new_writer_frees_the_draft_of_one_that_died);
    tcase_add_test(tests, room_comes_back_with_the_release_and_not_before);
    tcase_add_test(tests, new_ends_resume_from_what_was_published_and_released);
    tcase_add_loop_test(tests, a_length_past_what_was_published_is_corrupt, 0, 4);
    tcase_add_loop_test(tests, a_spilled_length_past_the_file_is_corrupt, 0, 3);
}
