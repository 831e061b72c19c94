#include "cli/migrate/link.h"

#include "base/number.h"
#include "protocol/reply.h"

static const struct cli_reply null_reply = { .type = CLI_NULL, .text = { "", 0 } };

enum kevy_status link_open(struct link *link, struct cli_target target, struct kevy_error *error)
{
    *link = (struct link){ .error = error };
    target.resp3 = false;
    KEVY_TRY(cli_connection_open(&link->connection, &target, error));
    KEVY_TRY(link_call(link, WORDS(WORD("CLIENT"), WORD("NO-TOUCH"), WORD("ON"))));
    if (reply_is_error(&link->reply, "NOAUTH"))
        return kevy_error_set(error, KEVY_INVALID, "%s wants a password: %s",
                              cli_target_name(&target).text, link->reply.text.data);
    return KEVY_OK;
}

void link_close(struct link *link)
{
    cli_connection_close(&link->connection);
    kevy_buffer_free(&link->queue);
    cli_reply_free(&link->reply);
}

void link_queue(struct link *link, const struct kevy_bytes *argv, size_t argc)
{
    kevy_put_request(&link->queue, argv, argc);
}

enum kevy_status link_send(struct link *link, struct kevy_bytes commands)
{
    return cli_connection_write(&link->connection, commands, link->error);
}

enum kevy_status link_read(struct link *link)
{
    cli_reply_free(&link->reply);
    if (link->queue.failed)
        return kevy_error_no_memory(link->error);
    KEVY_TRY(link_send(link, kevy_buffer_bytes(&link->queue)));
    link->queue.len = 0;
    enum kevy_status status = cli_connection_receive(&link->connection, &link->reply, link->error);

    /* Our callers give KEVY_NOT_FOUND other meanings. */
    return status == KEVY_NOT_FOUND ? KEVY_IO : status;
}

enum kevy_status link_skim(struct link *link)
{
    FILE *stream = link->connection.stream;
    int byte = getc_unlocked(stream);

    if (byte != '+' && byte != ':') {
        ungetc(byte, stream);
        return link_read(link);
    }
    while (byte != '\n' && byte != EOF)
        byte = getc_unlocked(stream);
    if (link->reply.type != CLI_NULL)
        cli_reply_free(&link->reply);
    return byte != EOF ? KEVY_OK : link_read(link);
}

enum kevy_status link_check(struct link *link, const struct cli_reply *reply, const char *command)
{
    if (reply->type != CLI_ERROR)
        return KEVY_OK;
    return kevy_error_set(link->error, KEVY_INVALID, "%s failed: %s", command, reply->text.data);
}

enum kevy_status link_expect(struct link *link, const char *command)
{
    KEVY_TRY(link_read(link));
    return link_check(link, &link->reply, command);
}

enum kevy_status link_demand(struct link *link, const struct kevy_bytes *argv, size_t argc)
{
    link_queue(link, argv, argc);
    return link_expect(link, argv[0].data);
}

enum kevy_status link_call(struct link *link, const struct kevy_bytes *argv, size_t argc)
{
    link_queue(link, argv, argc);
    return link_read(link);
}

struct cli_reply link_take(struct link *link)
{
    struct cli_reply taken = link->reply;

    link->reply = (struct cli_reply){ 0 };
    return taken;
}

const struct cli_reply *reply_at(const struct cli_reply *reply, size_t index)
{
    return index < reply->count ? &reply->elements[index] : &null_reply;
}

const struct cli_reply *reply_named(const struct cli_reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->count; i += 2) {
        if (kevy_bytes_is(reply->elements[i].text, name))
            return reply_at(reply, i + 1);
    }
    return &null_reply;
}

int64_t reply_number(const struct cli_reply *reply)
{
    int64_t number;

    return kevy_parse_integer(reply->text, &number) ? number : 0;
}

bool reply_is_error(const struct cli_reply *reply, const char *start)
{
    return reply->type == CLI_ERROR && strncmp(reply->text.data, start, strlen(start)) == 0;
}

size_t reply_size(const struct cli_reply *reply)
{
    size_t size = sizeof *reply + reply->text.len;

    for (size_t i = 0; i < reply->count; i++)
        size += reply_size(&reply->elements[i]);
    return size;
}
