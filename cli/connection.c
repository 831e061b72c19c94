#include "cli/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

#include "libsecurity/transport.h"
#include "protocol/reply.h"

enum { HANDSHAKE_SECONDS = 10 };

static struct kevy_path decimal(int64_t number)
{
    return kevy_path_format("%" PRId64, number);
}

/* -1 with errno set. */
static int connect_to(const struct sockaddr *address, socklen_t len)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || connect(fd, address, len) == 0)
        return fd;
    close(fd);
    return -1;
}

/* Each of these returns why it failed, or NULL. */
static const char *connect_by_path(const char *path, int *fd_out)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    if (strlen(path) >= sizeof address.sun_path)
        return strerror(ENAMETOOLONG);
    memcpy(address.sun_path, path, strlen(path));
    *fd_out = connect_to((const struct sockaddr *)&address, sizeof address);
    return *fd_out < 0 ? strerror(errno) : NULL;
}

static const char *connect_by_host(const char *host, int64_t port, int *fd_out)
{
    struct addrinfo wanted = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *addresses;
    int code = getaddrinfo(host, decimal(port).text, &wanted, &addresses);

    if (code != 0)
        return gai_strerror(code);
    for (struct addrinfo *at = addresses; at != NULL && *fd_out < 0; at = at->ai_next)
        *fd_out = connect_to(at->ai_addr, at->ai_addrlen);

    const char *fault = *fd_out < 0 ? strerror(errno) : NULL;

    freeaddrinfo(addresses);

    /* Or the tail of a batch would wait for the replies to the one before. */
    if (fault == NULL)
        setsockopt(*fd_out, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    return fault;
}

static void limit_reads(int fd, int seconds)
{
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = seconds },
               sizeof(struct timeval));
}

/* A server without TLS would wait for the rest of a request. */
static enum kevy_status start_tls(struct cli_socket *socket, const struct cli_target *target,
                                  struct kevy_error *error)
{
    const char *name = target->server_name != NULL ? target->server_name : target->host;

    KEVY_TRY(tls_client_new(target->tls, socket->fd, name, &socket->tls, error));
    limit_reads(socket->fd, HANDSHAKE_SECONDS);
    enum tls_step step = tls_handshake(socket->tls);

    limit_reads(socket->fd, 0);
    if (step == TLS_DONE)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_IO, "cannot connect to %s with TLS: %s",
                          cli_target_name(target).text,
                          step == TLS_FAILED ? tls_failure(socket->tls)
                                             : "it does not answer; is that its TLS port?");
}

static ssize_t read_socket(void *cookie, char *into, size_t room)
{
    const struct cli_socket *socket = cookie;

    return transport_receive(socket->fd, socket->tls, into, room);
}

static enum kevy_status reach(struct cli_connection *connection, const struct cli_target *target,
                              struct kevy_error *error)
{
    struct cli_socket *socket = connection->socket;
    const char *fault = target->socket_path != NULL
                            ? connect_by_path(target->socket_path, &socket->fd)
                            : connect_by_host(target->host, target->port, &socket->fd);

    if (fault != NULL)
        return kevy_error_set(error, KEVY_IO, "cannot connect to %s: %s",
                              cli_target_name(target).text, fault);
    if (cli_target_has_tls(target))
        KEVY_TRY(start_tls(socket, target, error));
    connection->stream = fopencookie(socket, "r", (cookie_io_functions_t){ .read = read_socket });
    if (connection->stream == NULL)
        return kevy_error_no_memory(error);
    setvbuf(connection->stream, socket->input, _IOFBF, sizeof socket->input);
    return KEVY_OK;
}

/* `second` may be NULL. */
static enum kevy_status demand(struct cli_connection *connection, const char *command,
                               const char *first, const char *second, struct kevy_error *error)
{
    struct kevy_bytes argv[] = { kevy_bytes_of(command), kevy_bytes_of(first),
                                 kevy_bytes_of(second != NULL ? second : "") };
    enum kevy_status status = KEVY_OK;
    struct cli_reply reply;

    KEVY_TRY(cli_connection_call(connection, argv, second != NULL ? 3 : 2, &reply, error));
    if (reply.type == CLI_ERROR)
        status = kevy_error_set(error, KEVY_INVALID, "%s failed: %s", command, reply.text.data);
    cli_reply_free(&reply);
    return status;
}

static enum kevy_status begin(struct cli_connection *connection, const struct cli_target *target,
                              struct kevy_error *error)
{
    const char *password = target->password;

    KEVY_TRY(reach(connection, target, error));
    if (target->user != NULL)
        KEVY_TRY(demand(connection, "AUTH", target->user, password != NULL ? password : "", error));
    else if (password != NULL)
        KEVY_TRY(demand(connection, "AUTH", password, NULL, error));
    if (target->resp3)
        KEVY_TRY(demand(connection, "HELLO", "3", NULL, error));
    if (target->database != 0)
        KEVY_TRY(demand(connection, "SELECT", decimal(target->database).text, NULL, error));
    return KEVY_OK;
}

enum kevy_status cli_connection_open(struct cli_connection *connection,
                                     const struct cli_target *target, struct kevy_error *error)
{
    *connection = (struct cli_connection){ .socket = calloc(1, sizeof *connection->socket) };
    if (connection->socket == NULL)
        return kevy_error_no_memory(error);
    connection->socket->fd = -1;
    enum kevy_status status = begin(connection, target, error);

    if (status != KEVY_OK)
        cli_connection_close(connection);
    return status;
}

void cli_connection_close(struct cli_connection *connection)
{
    if (connection->socket == NULL)
        return;
    if (connection->stream != NULL)
        fclose(connection->stream);
    tls_session_free(connection->socket->tls);
    if (connection->socket->fd >= 0)
        close(connection->socket->fd);
    free(connection->socket);
    *connection = (struct cli_connection){ 0 };
}

/* A server that hangs up has often said why, so that case is left for the next read to report. */
static enum kevy_status send_all(const struct cli_socket *socket, struct kevy_bytes bytes,
                                 struct kevy_error *error)
{
    while (bytes.len > 0) {
        ssize_t sent = transport_send(socket->fd, socket->tls, bytes.data, bytes.len);

        if (sent < 0 && (errno == EPIPE || errno == ECONNRESET))
            break;
        if (sent < 0)
            return kevy_error_set(error, KEVY_IO, "cannot send the command: %m");
        bytes = kevy_bytes_after(bytes, (size_t)sent);
    }
    return KEVY_OK;
}

enum kevy_status cli_connection_write(struct cli_connection *connection, struct kevy_bytes requests,
                                      struct kevy_error *error)
{
    enum kevy_status status = send_all(connection->socket, requests, error);

    if (status != KEVY_OK)
        cli_connection_close(connection);
    return status;
}

enum kevy_status cli_connection_send(struct cli_connection *connection,
                                     const struct kevy_bytes *argv, size_t argc,
                                     struct kevy_error *error)
{
    struct kevy_buffer request = { 0 };
    enum kevy_status status;

    kevy_put_request(&request, argv, argc);
    if (request.failed)
        status = kevy_error_no_memory(error);
    else
        status = send_all(connection->socket, kevy_buffer_bytes(&request), error);
    kevy_buffer_free(&request);
    if (status != KEVY_OK)
        cli_connection_close(connection);
    return status;
}

enum kevy_status cli_connection_receive(struct cli_connection *connection,
                                        struct cli_reply *reply_out, struct kevy_error *error)
{
    enum kevy_status status = cli_reply_read(connection->stream, reply_out, error);

    if (status == KEVY_OK)
        return status;
    if (tls_failure(connection->socket->tls) != NULL)
        status =
            kevy_error_set(error, KEVY_IO, "TLS failed: %s", tls_failure(connection->socket->tls));
    cli_connection_close(connection);
    return status;
}

enum kevy_status cli_connection_call(struct cli_connection *connection,
                                     const struct kevy_bytes *argv, size_t argc,
                                     struct cli_reply *reply_out, struct kevy_error *error)
{
    KEVY_TRY(cli_connection_send(connection, argv, argc, error));
    return cli_connection_receive(connection, reply_out, error);
}
