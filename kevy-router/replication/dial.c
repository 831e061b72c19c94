/* Reaches the primary, and greets it as a replica of Redis would. */
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "base/number.h"
#include "kevy-router/replication/uplink.h"
#include "libsecurity/transport.h"

/* With an older one, Valkey sends no hash whose fields have deadlines. */
#define VALKEY_VERSION "9.1.0"

static enum kevy_status fail_to_connect(struct uplink *uplink, int failure)
{
    return kevy_error_set(&uplink->error, KEVY_IO, "cannot connect: %s", strerror(failure));
}

static enum kevy_status connect_to(struct uplink *uplink, const struct addrinfo *address)
{
    int failure = 0;

    if (uplink->fd >= 0)
        close(uplink->fd);
    uplink->fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (uplink->fd < 0 ||
        (connect(uplink->fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return fail_to_connect(uplink, errno);
    KEVY_TRY(uplink_await_primary(uplink, POLLOUT));
    getsockopt(uplink->fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){ sizeof failure });
    setsockopt(uplink->fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    return failure == 0 ? KEVY_OK : fail_to_connect(uplink, failure);
}

static enum kevy_status connect_to_any(struct uplink *uplink)
{
    const struct kevy_endpoint *primary = &uplink->settings.values.replicaof;
    enum kevy_status status = KEVY_IO;
    char port[KEVY_INTEGER_TEXT_MAX + 1];
    struct addrinfo *found;

    *kevy_write_integer(port, primary->port) = '\0';
    int failure =
        getaddrinfo(primary->host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

    if (failure != 0)
        return kevy_error_set(&uplink->error, KEVY_IO, "cannot find the host: %s",
                              gai_strerror(failure));
    for (struct addrinfo *next = found; next != NULL && status == KEVY_IO; next = next->ai_next)
        status = connect_to(uplink, next);
    freeaddrinfo(found);
    return status;
}

static enum kevy_status secure(struct uplink *uplink)
{
    const struct kevy_settings *settings = &uplink->settings.values;
    enum tls_step step;

    KEVY_TRY(tls_client_new(tls_options_of(settings, TLS_CLIENT), uplink->fd,
                            settings->replicaof.host, &uplink->tls, &uplink->error));
    while ((step = tls_handshake(uplink->tls)) == TLS_WANTS_READ || step == TLS_WANTS_WRITE)
        KEVY_TRY(uplink_await_primary(uplink, step == TLS_WANTS_READ ? POLLIN : POLLOUT));
    if (step == TLS_DONE)
        return KEVY_OK;
    return kevy_error_set(&uplink->error, KEVY_IO, "TLS failed: %s", tls_failure(uplink->tls));
}

static enum kevy_status ask(struct uplink *uplink, const char *const *words,
                            struct kevy_bytes *reply_out)
{
    KEVY_TRY(uplink_say(uplink, words));
    return uplink_read_line(uplink, reply_out);
}

static enum kevy_status demand(struct uplink *uplink, const char *const *words,
                               struct kevy_bytes *reply_out)
{
    KEVY_TRY(ask(uplink, words, reply_out));
    if (reply_out->data[0] == '+')
        return KEVY_OK;
    return kevy_error_set(&uplink->error, KEVY_IO, "the primary answers %s with: %.*s", words[0],
                          (int)kevy_min(reply_out->len - 1, 512), reply_out->data + 1);
}

/* Only some primaries know each of these. */
static enum kevy_status mention(struct uplink *uplink, const char *option, const char *value)
{
    return ask(uplink, (const char *[]){ "REPLCONF", option, value, NULL },
               &(struct kevy_bytes){ 0 });
}

static enum kevy_status log_in(struct uplink *uplink)
{
    const struct kevy_settings *settings = &uplink->settings.values;
    const char *with_user[] = { "AUTH", settings->primary_user, settings->primary_auth, NULL };
    const char *alone[] = { "AUTH", settings->primary_auth, NULL };

    if (settings->primary_auth[0] == '\0')
        return KEVY_OK;
    return demand(uplink, settings->primary_user[0] != '\0' ? with_user : alone,
                  &(struct kevy_bytes){ 0 });
}

static int64_t announced_port(const struct kevy_settings *settings)
{
    if (settings->replica_announce_port != 0)
        return settings->replica_announce_port;
    return settings->tls_replication && settings->tls_port != 0 ? settings->tls_port
                                                                : settings->port;
}

static enum kevy_status introduce(struct uplink *uplink)
{
    const struct kevy_settings *settings = &uplink->settings.values;
    const char *capabilities[] = {
        "REPLCONF", "capa", "eof", "capa", "psync2", "capa", KEVY_STREAM_CAPABILITY, NULL
    };
    char port[KEVY_INTEGER_TEXT_MAX + 1];

    *kevy_write_integer(port, announced_port(settings)) = '\0';
    KEVY_TRY(demand(uplink, (const char *[]){ "REPLCONF", "listening-port", port, NULL },
                    &(struct kevy_bytes){ 0 }));
    if (settings->replica_announce_ip[0] != '\0')
        KEVY_TRY(mention(uplink, "ip-address", settings->replica_announce_ip));
    KEVY_TRY(demand(uplink, capabilities, &(struct kevy_bytes){ 0 }));
    KEVY_TRY(mention(uplink, "version", VALKEY_VERSION));
    return mention(uplink, "run-id", uplink->router->board->run_id);
}

enum kevy_status uplink_dial(struct uplink *uplink, const struct kevy_token_words *place,
                             struct kevy_bytes *reply_out)
{
    KEVY_TRY(connect_to_any(uplink));
    if (uplink->settings.values.tls_replication)
        KEVY_TRY(secure(uplink));
    KEVY_TRY(log_in(uplink));
    KEVY_TRY(introduce(uplink));
    return demand(uplink, (const char *[]){ "PSYNC", place->id, place->offset, NULL }, reply_out);
}
