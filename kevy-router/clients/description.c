#include "kevy-router/clients/description.h"

#include "base/clock.h"
#include "base/number.h"
#include "kevy-router/blocked.h"
#include "kevy-router/clients/tracker.h"
#include "kevy-router/replication/downstream.h"
#include "kevy-router/subscriptions.h"

enum client_type client_type_of(const struct connection *connection)
{
    if (connection->is_upstream)
        return CLIENT_PRIMARY;
    if (downstream_is_replica(connection))
        return CLIENT_REPLICA;
    return connection->subscriber != NULL ? CLIENT_PUBSUB : CLIENT_NORMAL;
}

/* Only there is the port zero. */
static bool is_on_unix_socket(struct connection *connection)
{
    return !connection->is_upstream &&
           strcmp(strrchr(connection_own_address(connection), ':'), ":0") == 0;
}

struct client_flags client_flags_of(struct connection *connection)
{
    const struct tracker *tracker = connection->tracker;
    const struct {
        char letter;
        bool is_set;
    } known[] = {
        { 'O', connection->is_monitor },
        { 'S', client_type_of(connection) == CLIENT_REPLICA },
        { 'M', client_type_of(connection) == CLIENT_PRIMARY },
        { 'P', connection->subscriber != NULL },
        { 'x', connection->transaction.is_open },
        { 'b', blocked_is_waiting(connection) || connection->wait == WAIT_PAUSE },
        { 't', tracker != NULL },
        { 'R', tracker != NULL && tracker->has_lost_target },
        { 'B', tracker != NULL && tracker->options.is_broadcast },
        { 'c', connection->is_finishing },
        { 'U', is_on_unix_socket(connection) },
        { 'r', connection->is_readonly },
        { 'e', connection->is_no_evict },
        { 'T', connection->is_no_touch },
    };
    struct client_flags flags = { "N" };
    size_t count = 0;

    for (size_t i = 0; i < KEVY_COUNT_OF(known); i++) {
        if (known[i].is_set)
            flags.letters[count++] = known[i].letter;
    }
    return flags;
}

int64_t client_age_seconds(const struct connection *connection)
{
    return (kevy_steady_ms() - connection->opened_ms) / 1000;
}

int64_t client_idle_seconds(const struct connection *connection)
{
    return (kevy_steady_ms() - connection->active_ms) / 1000;
}

static size_t watched_count(const struct connection *connection)
{
    struct kevy_reader keys = kevy_reader_of(kevy_buffer_bytes(&connection->watches.keys));
    size_t count = 0;

    for (; kevy_reader_has_more(&keys); count++) {
        kevy_read_varint(&keys);
        kevy_read_blob(&keys);
    }
    return count;
}

static void put_text(struct kevy_buffer *out, const char *label, const char *text)
{
    kevy_buffer_append(out, kevy_bytes_of(label));
    kevy_buffer_append(out, kevy_bytes_of(text != NULL ? text : ""));
}

static void put_number(struct kevy_buffer *out, const char *label, int64_t number)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    kevy_buffer_append(out, kevy_bytes_of(label));
    kevy_buffer_append(out, kevy_integer_text(digits, number));
}

static void put_count(struct kevy_buffer *out, const char *label, uint64_t count)
{
    put_number(out, label, (int64_t)count);
}

static void put_state(struct connection *connection, struct kevy_buffer *out)
{
    const struct transaction *transaction = &connection->transaction;
    int64_t queued = (int64_t)(transaction->request_count + transaction->own_count);

    put_text(out, " flags=", client_flags_of(connection).letters);
    put_text(out, " capa=", connection->takes_redirects ? "r" : "");
    put_count(out, " db=", connection->db);
    put_count(out, " sub=", subscriptions_count(connection, KEVY_CHANNEL));
    put_count(out, " psub=", subscriptions_count(connection, KEVY_PATTERN));
    put_count(out, " ssub=", subscriptions_count(connection, KEVY_SHARD_CHANNEL));
    put_number(out, " multi=", transaction->is_open ? queued : -1);
    put_count(out, " watch=", watched_count(connection));
}

/* Arguments stay in the input. The output is what Redis calls the buffer, and the slots its list.
 */
static void put_buffers(const struct connection *connection, struct kevy_buffer *out)
{
    const struct kevy_buffer *input = &connection->input;
    const struct kevy_buffer *output = &connection->output;
    const struct queue *queue = &connection->queue;
    size_t queued_bytes =
        connection->transaction.requests.len + connection->transaction.own_requests.len;

    put_count(out, " qbuf=", input->len - connection->input_done);
    put_count(out, " qbuf-free=", input->capacity - input->len);
    put_count(out, " argv-mem=", 0);
    put_count(out, " multi-mem=", queued_bytes);
    put_count(out, " rbs=", output->capacity);
    put_count(out, " rbp=", output->capacity);
    put_count(out, " obl=", output->len - connection->output_sent);
    put_count(out, " oll=", queue_length(queue) - queue->next);
    put_count(out, " omem=", connection_unsent_bytes(connection));
    put_count(out, " tot-mem=",
              sizeof *connection + input->capacity + output->capacity + queued_bytes +
                  queue->slots.capacity + queue->stash.capacity);
    put_text(out, " events=", connection->is_reading ? "r" : "");
    put_text(out, "", connection->is_writing ? "w" : "");
}

static const char *last_command_of(const struct connection *connection)
{
    return connection->last_command != NULL ? connection->last_command->command->name : "NULL";
}

void client_describe(struct connection *connection, const char *command, struct kevy_buffer *out)
{
    put_count(out, "id=", connection->id);
    put_text(out, " addr=", connection_address(connection));
    put_text(out, " laddr=", connection_own_address(connection));
    put_number(out, " fd=", connection->fd);
    put_text(out, " name=", connection->name);
    put_number(out, " age=", client_age_seconds(connection));
    put_number(out, " idle=", client_idle_seconds(connection));
    put_state(connection, out);
    put_buffers(connection, out);
    put_text(out, " cmd=", command != NULL ? command : last_command_of(connection));
    kevy_buffer_append(out, KEVY_BYTES(" user="));
    kevy_buffer_append(out, connection_user_name(connection));
    put_number(out, " redir=", tracker_redirection(connection));
    put_count(out, " resp=", connection->resp3 ? 3 : 2);
    put_text(out, " lib-name=", connection->library_name);
    put_text(out, " lib-ver=", connection->library_version);
    put_count(out, " tot-net-in=", connection->input_bytes);
    put_count(out, " tot-net-out=", connection->output_bytes);
    put_count(out, " tot-cmds=", connection->command_count);
    put_count(out, " router=", connection->router->index);
}
