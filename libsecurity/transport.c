#include "libsecurity/transport.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    /* Reading ahead saves a system call, but what it fetches must then all be taken: the record in
     * hand, a buffer full of others, and the rest of the last. */
    READ_AHEAD_ROOM_BYTES = 7 * TLS_RECORD_BYTES / 2,

    /* Encrypting more at a time would keep other connections waiting. */
    LARGEST_SEND_BYTES = 16 * TLS_RECORD_BYTES,
};

struct tls_session {
    SSL *ssl;
    int fd;
    int send_flags;
    int fault; /* the errno that ended it, or zero */
    const char *failure;
};

/* OpenSSL's own way to a socket is write(), which can raise SIGPIPE. */
static BIO_METHOD *sender_method;

static int send_quietly(BIO *sender, const char *data, int len)
{
    const struct tls_session *session = BIO_get_data(sender);
    int sent = (int)send(session->fd, data, (size_t)len, session->send_flags);

    BIO_clear_retry_flags(sender);
    if (sent < 0 && (errno == EAGAIN || errno == EINTR))
        BIO_set_retry_write(sender);
    return sent;
}

static long control_sender(BIO *sender, int command, long number, void *pointer)
{
    (void)sender;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static void make_sender_method(void)
{
    sender_method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "sender");
    if (sender_method == NULL)
        return;
    BIO_meth_set_write(sender_method, send_quietly);
    BIO_meth_set_ctrl(sender_method, control_sender);
}

static bool attach(struct tls_session *session)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_sender_method);
    BIO *sender = sender_method != NULL ? BIO_new(sender_method) : NULL;

    if (sender == NULL)
        return false;
    BIO_set_data(sender, session);
    SSL_set0_wbio(session->ssl, sender);
    return SSL_set_rfd(session->ssl, session->fd) == 1;
}

/* An address is checked, but may not be announced. */
static bool take_side(SSL *ssl, const char *server_name)
{
    if (server_name == NULL) {
        SSL_set_accept_state(ssl);
        return true;
    }
    SSL_set_connect_state(ssl);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), server_name) == 1 ||
           (SSL_set1_host(ssl, server_name) == 1 &&
            SSL_set_tlsext_host_name(ssl, server_name) == 1);
}

struct tls_session *tls_session_new(SSL_CTX *context, int fd, const char *server_name)
{
    struct tls_session *session = malloc(sizeof *session);

    if (session == NULL)
        return NULL;
    *session = (struct tls_session){ SSL_new(context), fd, .send_flags = MSG_NOSIGNAL };
    if (session->ssl != NULL && attach(session) && take_side(session->ssl, server_name))
        return session;
    SSL_free(session->ssl);
    free(session);
    return NULL;
}

enum kevy_status tls_client_new(struct tls_options options, int fd, const char *server_name,
                                struct tls_session **session_out, struct kevy_error *error)
{
    SSL_CTX *context;

    KEVY_TRY(tls_context_new(options, TLS_CLIENT, &context, error));
    *session_out = tls_session_new(context, fd, server_name);
    tls_context_free(context);
    return *session_out != NULL ? KEVY_OK : kevy_error_no_memory(error);
}

void tls_session_free(struct tls_session *session)
{
    if (session == NULL)
        return;
    session->send_flags |= MSG_DONTWAIT;
    if (session->fault == 0 && SSL_is_init_finished(session->ssl))
        SSL_shutdown(session->ssl);
    SSL_free(session->ssl);
    free(session);
}

const char *tls_failure(const struct tls_session *session)
{
    return session != NULL ? session->failure : NULL;
}

static void note_breach(struct tls_session *session)
{
    long verdict = SSL_get_verify_result(session->ssl);
    bool is_checked = SSL_get_verify_mode(session->ssl) != SSL_VERIFY_NONE;

    session->fault = EPROTO;
    session->failure = tls_take_reason();
    if (is_checked && verdict != X509_V_OK)
        session->failure = X509_verify_cert_error_string(verdict);
}

/* For a call that has failed: gives what the socket's own would have, with its errno. */
static ssize_t as_socket_would(struct tls_session *session)
{
    int cause = errno;

    switch (SSL_get_error(session->ssl, 0)) {
    case SSL_ERROR_ZERO_RETURN:
        return 0;
    case SSL_ERROR_WANT_READ:
    case SSL_ERROR_WANT_WRITE:
        errno = cause == EINTR ? EINTR : EAGAIN;
        return -1;
    case SSL_ERROR_SYSCALL:
        session->fault = cause != 0 ? cause : ECONNRESET;
        break;
    default:
        note_breach(session);
    }
    errno = session->fault;
    return -1;
}

static void forget_errors(void)
{
    ERR_clear_error();
    errno = 0;
}

enum tls_step tls_handshake(struct tls_session *session)
{
    forget_errors();
    if (SSL_do_handshake(session->ssl) == 1)
        return TLS_DONE;
    if (as_socket_would(session) < 0 && session->fault == 0)
        return SSL_want_write(session->ssl) ? TLS_WANTS_WRITE : TLS_WANTS_READ;
    if (session->failure == NULL)
        session->failure = "the other side closed the connection";
    return TLS_FAILED;
}

/* If the end came with the last bytes, the socket is made to announce it once more. */
static ssize_t end_receiving(struct tls_session *session, size_t total)
{
    ssize_t result = as_socket_would(session);

    if (total == 0)
        return result;
    if (result == 0 || session->fault != 0)
        shutdown(session->fd, SHUT_RD);
    return (ssize_t)total;
}

ssize_t tls_receive(struct tls_session *session, char *into, size_t room)
{
    size_t total = 0;
    size_t got;

    if (session->fault == EPROTO) {
        errno = EPROTO;
        return -1;
    }
    forget_errors();
    do {
        SSL_set_read_ahead(session->ssl, room - total >= READ_AHEAD_ROOM_BYTES);
        if (SSL_read_ex(session->ssl, into + total, room - total, &got) != 1)
            return end_receiving(session, total);
        total += got;
    } while (total < room && SSL_has_pending(session->ssl));
    return (ssize_t)total;
}

ssize_t tls_send(struct tls_session *session, const char *data, size_t len)
{
    size_t total = 0;
    size_t sent;

    forget_errors();
    while (session->fault == 0 && total < kevy_min(len, LARGEST_SEND_BYTES)) {
        if (SSL_write_ex(session->ssl, data + total, len - total, &sent) != 1) {
            if (as_socket_would(session) == 0)
                session->fault = EPIPE;
            break;
        }
        total += sent;
    }
    if (session->fault != 0)
        errno = session->fault;
    return total > 0 || len == 0 ? (ssize_t)total : -1;
}
