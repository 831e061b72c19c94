/* Numbers as text and as varints, and the buffer that they are written to. */
#include <inttypes.h>
#include <stdio.h>

#include "base/codec.h"
#include "base/number.h"
#include "tests/unit/base/seeded.h"

static void assert_integer_round_trip(int64_t number)
{
    char text[KEVY_INTEGER_TEXT_MAX];
    char printed[KEVY_INTEGER_TEXT_MAX + 1];
    struct kevy_bytes written = { text, (size_t)(kevy_write_integer(text, number) - text) };
    int64_t parsed;

    snprintf(printed, sizeof printed, "%" PRId64, number);
    require(kevy_bytes_equal(written, kevy_bytes_of(printed)));
    require(kevy_parse_integer(written, &parsed) && parsed == number);
}

START_TEST(integers_are_written_as_printf_does_and_read_back)
{
    uint64_t random = 1;

    assert_integer_round_trip(INT64_MIN);
    assert_integer_round_trip(INT64_MAX);
    for (int64_t power = 1; power <= INT64_MAX / 10; power *= 10) {
        assert_integer_round_trip(power - 1);
        assert_integer_round_trip(power * 10);
        assert_integer_round_trip(-power);
    }
    for (int i = 0; i < 10000; i++)
        assert_integer_round_trip((int64_t)kevy_random(&random) >> i % 64);
}
END_TEST

START_TEST(no_other_spelling_is_an_integer)
{
    static const char *const short_texts[] = { "",   "-",   "-0",  "+1",   "01", "-01", " 1",
                                               "1 ", "1.0", "1e3", "0x10", "1/", "1:",  "--1" };
    static const char *const out_of_range[] = { "9223372036854775808", "-9223372036854775809",
                                                "18446744073709551617" };
    int64_t number = 7;

    for (size_t i = 0; i < KEVY_COUNT_OF(short_texts); i++)
        ck_assert_msg(!kevy_parse_integer(kevy_bytes_of(short_texts[i]), &number), "took \"%s\"",
                      short_texts[i]);
    for (size_t i = 0; i < KEVY_COUNT_OF(out_of_range); i++)
        ck_assert(!kevy_parse_integer(kevy_bytes_of(out_of_range[i]), &number));
    ck_assert(!kevy_parse_integer(KEVY_BYTES("1\0"), &number));
    ck_assert_int_eq(number, 7);
}
END_TEST

static void assert_varint_round_trip(uint64_t number)
{
    char bytes[KEVY_VARINT_MAX];
    struct kevy_reader reader = { .at = bytes, .end = kevy_write_varint(bytes, number) };

    require(kevy_reader_rest(&reader).len == kevy_varint_size(number));
    require(kevy_read_varint(&reader) == number);
    require(!reader.failed && !kevy_reader_has_more(&reader));
}

START_TEST(varints_of_every_width_are_read_back)
{
    assert_varint_round_trip(UINT64_MAX);
    for (unsigned bit = 0; bit < 64; bit++) {
        assert_varint_round_trip(((uint64_t)1 << bit) - 1);
        assert_varint_round_trip((uint64_t)1 << bit);
    }
}
END_TEST

START_TEST(a_record_that_is_cut_anywhere_fails_its_reader)
{
    struct kevy_bytes blob = random_bytes(&(uint64_t){ 1 }, 200);
    struct kevy_buffer record = { 0 };

    kevy_put_varint(&record, 300);
    kevy_put_blob(&record, blob);
    ck_assert_mem_eq(record.data, "\xac\x02\xc8\x01", 4);
    for (size_t len = 0; len <= record.len; len++) {
        struct kevy_reader reader = kevy_reader_of((struct kevy_bytes){ record.data, len });

        kevy_read_varint(&reader);
        require(kevy_bytes_equal(kevy_read_blob(&reader), blob) == (len == record.len));
        require(reader.failed == (len < record.len) && !kevy_reader_has_more(&reader));
    }
    kevy_buffer_free(&record);
}
END_TEST

START_TEST(an_endless_varint_and_a_huge_length_fail_their_readers)
{
    struct kevy_reader endless =
        kevy_reader_of(KEVY_BYTES("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"));
    struct kevy_reader huge =
        kevy_reader_of(KEVY_BYTES("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01xyz"));

    ck_assert_uint_eq(kevy_read_varint(&endless), 0);
    ck_assert_uint_eq(kevy_read_blob(&huge).len, 0);
    ck_assert(endless.failed && huge.failed);
}
END_TEST

START_TEST(a_copy_of_any_length_touches_only_its_own_bytes)
{
    uint64_t random = 1;

    for (size_t len = 0; len < 70; len++) {
        struct kevy_bytes from = random_bytes(&random, len);
        char copied[72] = { 0 };
        char expected[72] = { 0 };

        memcpy(expected + 1, from.data, len);
        require(kevy_bytes_copy(copied + 1, from) == copied + 1 + len);
        require(memcmp(copied, expected, sizeof copied) == 0);
    }
}
END_TEST

START_TEST(a_buffer_outgrows_borrowed_memory_and_remembers_a_failure)
{
    char memory[8];
    struct kevy_buffer buffer = kevy_buffer_over(memory, sizeof memory);

    kevy_buffer_append(&buffer, KEVY_BYTES("abc"));
    ck_assert_ptr_eq(buffer.data, memory);
    kevy_buffer_printf(&buffer, "%s-%d", "defgh", 42);
    kevy_buffer_drop(&buffer, 2);
    ck_assert_ptr_null(kevy_buffer_extend(&buffer, SIZE_MAX - 1));
    ck_assert(buffer.failed);
    ck_assert_bytes_eq(kevy_buffer_bytes(&buffer), "cdefgh-42");
    kevy_buffer_free(&buffer);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, integers_are_written_as_printf_does_and_read_back);
    tcase_add_test(tests, no_other_spelling_is_an_integer);
    tcase_add_test(tests, varints_of_every_width_are_read_back);
    tcase_add_test(tests, a_record_that_is_cut_anywhere_fails_its_reader);
    tcase_add_test(tests, an_endless_varint_and_a_huge_length_fail_their_readers);
    tcase_add_test(tests, a_copy_of_any_length_touches_only_its_own_bytes);
    tcase_add_test(tests, a_buffer_outgrows_borrowed_memory_and_remembers_a_failure);
}
