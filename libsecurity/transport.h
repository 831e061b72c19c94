/* Bytes over a socket, plain or in TLS. After its handshake a session behaves as its socket would,
 * blocking or not: it keeps no input back, so polling the socket is enough.
 *
 * One thread at a time may use a session. None raises SIGPIPE. */
#ifndef SECURITY_TRANSPORT_H
#define SECURITY_TRANSPORT_H
#include <sys/socket.h>

#include "libsecurity/tls_context.h"

/* The least room that a read must offer. */
enum { TLS_RECORD_BYTES = 16384 };

struct tls_session;

/* A client names the server that it expects, by host name or address; a server passes NULL. The
 * socket stays the caller's. NULL without memory. */
struct tls_session *tls_session_new(struct ssl_ctx_st *context, int fd, const char *server_name);

/* The same for a client with a single connection, and so no context of its own. */
enum kevy_status tls_client_new(struct tls_options options, int fd, const char *server_name,
                                struct tls_session **session_out, struct kevy_error *error);

/* Says goodbye if it can do so at once, so call it before the socket is closed. Takes NULL. */
void tls_session_free(struct tls_session *session);

enum tls_step { TLS_DONE, TLS_WANTS_READ, TLS_WANTS_WRITE, TLS_FAILED };

/* Call it again when the socket is as it wants. */
enum tls_step tls_handshake(struct tls_session *session);

/* Why the handshake failed, or a read or write with EPROTO. NULL if none has. Takes NULL. */
const char *tls_failure(const struct tls_session *session);

ssize_t tls_receive(struct tls_session *session, char *into, size_t room);
ssize_t tls_send(struct tls_session *session, const char *data, size_t len);

/* As recv(). `session` is NULL for a plain socket. */
static inline ssize_t transport_receive(int fd, struct tls_session *session, char *into,
                                        size_t room)
{
    return session == NULL ? recv(fd, into, room, 0) : tls_receive(session, into, room);
}

/* As send(). The next call must start with the bytes that this one did not take. */
static inline ssize_t transport_send(int fd, struct tls_session *session, const char *data,
                                     size_t len)
{
    return session == NULL ? send(fd, data, len, MSG_NOSIGNAL) : tls_send(session, data, len);
}
#endif
