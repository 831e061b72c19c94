/* The listener's socket, and the thread that lets visitors in. */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/socket.h"
#include "embed/session.h"
#include "embed/visitor.h"

enum { PAUSE_AFTER_FAILURE_US = 50000 };

struct kevy_listener {
    struct kevy_database *database;
    struct kevy_registry *registry;
    int fd;
    char *path; /* of its file, or NULL */
    struct kevy_worker worker;

    /* The worker's, while that runs. */
    uint64_t last_id;
    struct kevy_visitor *visitors[KEVY_MAX_VISITORS];
};

static void dismiss(struct kevy_visitor **place)
{
    struct kevy_visitor *visitor = *place;

    pthread_mutex_lock(&visitor->worker.lock);
    shutdown(visitor->fd, SHUT_RDWR);
    pthread_mutex_unlock(&visitor->worker.lock);
    kevy_worker_stop(&visitor->worker);
    if (visitor->fd >= 0) /* it has had no thread */
        close(visitor->fd);
    free(visitor);
    *place = NULL;
}

/* NULL if all are taken. */
static struct kevy_visitor **clear_places(struct kevy_listener *listener)
{
    struct kevy_visitor **vacant = NULL;

    for (size_t i = 0; i < KEVY_MAX_VISITORS; i++) {
        if (listener->visitors[i] != NULL && listener->visitors[i]->is_gone)
            dismiss(&listener->visitors[i]);
        if (listener->visitors[i] == NULL)
            vacant = &listener->visitors[i];
    }
    return vacant;
}

static void admit(struct kevy_listener *listener, int fd)
{
    static const char refusal[] = "-ERR max number of clients reached\r\n";
    struct kevy_visitor **place = clear_places(listener);
    struct kevy_visitor *visitor = place != NULL ? calloc(1, sizeof *visitor) : NULL;
    struct kevy_error unheard;

    if (visitor == NULL) {
        send(fd, refusal, sizeof refusal - 1, MSG_NOSIGNAL | MSG_DONTWAIT);
        close(fd);
        return;
    }
    visitor->handle.database = listener->database;
    visitor->registry = listener->registry;
    visitor->fd = fd;
    visitor->id = ++listener->last_id;
    *place = visitor;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    if (kevy_worker_start(&visitor->worker, "visitor", (struct kevy_host){ 0 }, kevy_visitor_serve,
                          visitor, &unheard) != KEVY_OK)
        dismiss(place);
}

/* Once the socket has been shut down, it no longer listens, which is EINVAL. */
static void *let_in(void *argument)
{
    struct kevy_listener *listener = argument;

    while (!listener->worker.is_stopping) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);

        if (fd >= 0) {
            admit(listener, fd);
        } else if (errno == EINVAL) {
            break;
        } else {
            clear_places(listener);
            usleep(PAUSE_AFTER_FAILURE_US);
        }
    }
    return NULL;
}

static void free_listener(struct kevy_listener *listener)
{
    if (listener->path != NULL)
        unlink(listener->path);
    shutdown(listener->fd, SHUT_RDWR);
    kevy_worker_stop(&listener->worker);
    for (size_t i = 0; i < KEVY_MAX_VISITORS; i++) {
        if (listener->visitors[i] != NULL)
            dismiss(&listener->visitors[i]);
    }
    if (listener->fd >= 0)
        close(listener->fd);
    kevy_registry_free(listener->registry);
    free(listener->path);
    free(listener);
}

union address {
    struct sockaddr any;
    struct sockaddr_in internet;
    struct sockaddr_un local;
};

/* A socket's file takes its mode from the socket. Its name is kept in full, against chdir(). */
static bool bind_file(struct kevy_listener *listener, const union address *address)
{
    kevy_remove_stale_socket(&address->local);
    if (fchmod(listener->fd, S_IRUSR | S_IWUSR) != 0 ||
        bind(listener->fd, &address->any, sizeof address->local) != 0)
        return false;
    listener->path = realpath(address->local.sun_path, NULL);
    return listener->path != NULL;
}

static bool bind_port(struct kevy_listener *listener, union address *address)
{
    socklen_t size = sizeof address->internet;

    setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
    return bind(listener->fd, &address->any, size) == 0 &&
           getsockname(listener->fd, &address->any, &size) == 0;
}

static enum kevy_status start(struct kevy_listener *listener, union address *address,
                              struct kevy_error *error)
{
    bool is_file = address->any.sa_family == AF_UNIX;

    listener->fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener->fd < 0 ||
        !(is_file ? bind_file(listener, address) : bind_port(listener, address)) ||
        listen(listener->fd, KEVY_MAX_VISITORS) != 0) {
        enum kevy_status status = errno == EADDRINUSE ? KEVY_BUSY : KEVY_IO;

        return kevy_error_set(error, status, "cannot listen on %s: %m",
                              is_file ? address->local.sun_path : "that port");
    }
    listener->registry = kevy_registry_new(kevy_visitor_groups);
    if (listener->registry == NULL)
        return kevy_error_no_memory(error);
    return kevy_worker_start(&listener->worker, "listener", (struct kevy_host){ 0 }, let_in,
                             listener, error);
}

static enum kevy_status listen_on(struct kevy *db, const char *name, union address *address)
{
    struct kevy_listener *none = NULL;
    struct kevy_session *session;

    KEVY_TRY(kevy_enter_alone(db, name, &session));
    struct kevy_listener *listener = calloc(1, sizeof *listener);

    if (listener == NULL)
        return kevy_session_no_memory(session);
    listener->database = db->database;
    enum kevy_status status = start(listener, address, &session->error);

    if (status == KEVY_OK &&
        atomic_compare_exchange_strong(&db->database->listener, &none, listener))
        return KEVY_OK;
    free_listener(listener);
    if (status == KEVY_OK)
        return kevy_session_say(session, KEVY_BUSY, "the database has a listener already");
    return kevy_session_say(session, status, session->error.message);
}

enum kevy_status kevy_listen_tcp(struct kevy *db, unsigned port, unsigned *port_out)
{
    union address address = { .internet = { .sin_family = AF_INET,
                                            .sin_port = htons((uint16_t)port),
                                            .sin_addr.s_addr = htonl(INADDR_LOOPBACK) } };

    if (port > UINT16_MAX)
        return kevy_refuse_call(db, KEVY_INVALID, "the ports go up to 65535");
    KEVY_TRY(listen_on(db, __func__, &address));
    if (port_out != NULL)
        *port_out = ntohs(address.internet.sin_port);
    return KEVY_OK;
}

enum kevy_status kevy_listen_unix(struct kevy *db, const char *path)
{
    union address address = { .local.sun_family = AF_UNIX };
    struct kevy_bytes name = kevy_str(path);

    if (name.len == 0 || name.len >= sizeof address.local.sun_path)
        return kevy_refuse_call(db, KEVY_INVALID, "a socket's path has 1 to 107 bytes");
    memcpy(address.local.sun_path, name.data, name.len);
    return listen_on(db, __func__, &address);
}

/* A visitor may be waiting for a shard that a block has. */
enum kevy_status kevy_stop_listening(struct kevy *db)
{
    if (db == NULL)
        return KEVY_INVALID;
    if (kevy_is_in_block(db->database))
        return kevy_refuse_call(db, KEVY_INVALID, "the listener cannot stop inside a block");
    struct kevy_listener *listener = atomic_exchange(&db->database->listener, NULL);

    if (listener != NULL)
        free_listener(listener);
    return KEVY_OK;
}
