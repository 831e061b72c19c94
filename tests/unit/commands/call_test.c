#include "commands/call.h"
#include "tests/unit/main.h"

static enum kevy_status stop_halfway(struct kevy_call *call)
{
    kevy_reply_array(call->reply, 2);
    return *(enum kevy_status *)call->host;
}

static enum kevy_status refuse(struct kevy_call *call)
{
    return KEVY_REFUSE(call, "ERR not %d", 7);
}

static bool never_resize(struct kevy_buffer *buffer, size_t capacity)
{
    (void)buffer;
    (void)capacity;
    return false;
}

static enum kevy_status run(enum kevy_status (*handler)(struct kevy_call *),
                            enum kevy_status status, struct kevy_buffer *out)
{
    struct kevy_command command = { .name = "try", .run = handler };
    struct kevy_reply reply = { .out = out };

    return kevy_call_run(
        &(struct kevy_call){ .command = &command, .reply = &reply, .host = &status });
}

START_TEST(a_refusal_replaces_only_what_its_handler_wrote)
{
    struct kevy_buffer out = { 0 };

    ck_assert_int_eq(run(refuse, KEVY_OK, &out), KEVY_OK);
    ck_assert_int_eq(run(stop_halfway, KEVY_SYNTAX, &out), KEVY_OK);
    ck_assert_int_eq(run(stop_halfway, KEVY_WRONG_ARITY, &out), KEVY_OK);
    ck_assert_bytes_eq(kevy_buffer_bytes(&out),
                       "-ERR not 7\r\n-ERR syntax error\r\n"
                       "-ERR wrong number of arguments for 'try' command\r\n");
    kevy_buffer_free(&out);
}
END_TEST

START_TEST(a_failed_resource_is_the_callers_to_handle)
{
    struct kevy_buffer out = { .resize = never_resize };

    ck_assert_int_eq(run(stop_halfway, KEVY_IO, &out), KEVY_IO);
    ck_assert_int_eq(run(stop_halfway, KEVY_OK, &out), KEVY_NO_MEMORY);
}
END_TEST

static enum kevy_status reply_at_length(struct kevy_call *call)
{
    for (int i = 0; i < 100; i++)
        kevy_reply_text(call->reply, "a few bytes");
    return KEVY_OK;
}

START_TEST(a_reply_past_the_limit_becomes_an_error)
{
    struct kevy_buffer out = { .limit = 1000 };

    ck_assert_int_eq(run(reply_at_length, KEVY_OK, &out), KEVY_OK);
    ck_assert_bytes_eq(kevy_buffer_bytes(&out),
                       "-ERR the reply would be larger than 1000 bytes\r\n");
    ck_assert_uint_le(out.capacity, 1001);
    kevy_buffer_free(&out);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_reply_past_the_limit_becomes_an_error);
    tcase_add_test(tests, a_refusal_replaces_only_what_its_handler_wrote);
    tcase_add_test(tests, a_failed_resource_is_the_callers_to_handle);
}
