#include "kevy-router/monitoring/endpoint.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <stdlib.h>

#include "base/limits.h"
#include "kevy-router/monitoring/metrics.h"
#include "kevy-router/watch.h"

#define PLAIN_TEXT "text/plain; charset=utf-8"
#define PROMETHEUS_TEXT "text/plain; version=0.0.4; charset=utf-8"

enum { PATIENCE_SECONDS = 10 };

struct endpoint {
    struct evhttp *http;
    struct evconnlistener *listeners[KEVY_MAX_LISTENERS];
};

/* Frees the body. */
static void respond(struct evhttp_request *request, int status, const char *type,
                    struct kevy_buffer *body)
{
    if (body->failed ||
        evbuffer_add(evhttp_request_get_output_buffer(request), body->data, body->len) != 0) {
        evhttp_send_error(request, HTTP_INTERNAL, NULL);
    } else {
        evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
        evhttp_send_reply(request, status, NULL, NULL);
    }
    kevy_buffer_free(body);
}

static void on_metrics(struct evhttp_request *request, void *router)
{
    struct kevy_buffer body = { 0 };

    router_begin_turn(router);
    metrics_write(router, &body);
    respond(request, HTTP_OK, PROMETHEUS_TEXT, &body);
}

/* kevyd restarts whatever else has died, so that is no reason to restart the server. */
static void on_health(struct evhttp_request *request, void *router)
{
    struct kevy_buffer body = { 0 };

    (void)router;
    kevy_buffer_printf(&body, "ok\n");
    respond(request, HTTP_OK, PLAIN_TEXT, &body);
}

static void on_readiness(struct evhttp_request *request, void *argument)
{
    struct router *router = argument;
    struct kevy_buffer body = { 0 };
    struct kevy_error cause;

    router_begin_turn(router);
    for (uint64_t rest = router->down_shards; rest != 0; rest &= rest - 1)
        kevy_buffer_printf(&body, "%s\n",
                           watch_describe_shard(router, (unsigned)__builtin_ctzll(rest)).message);
    if (watch_describe_log(router, &cause))
        kevy_buffer_printf(&body, "%s\n", cause.message);
    bool is_ready = body.len == 0;

    if (is_ready)
        kevy_buffer_printf(&body, "ok\n");
    respond(request, is_ready ? HTTP_OK : HTTP_SERVUNAVAIL, PLAIN_TEXT, &body);
}

static void on_accept_failure(struct evconnlistener *listener, void *context)
{
    (void)context;
    evconnlistener_disable(listener);
}

static bool listen_on(struct router *router, unsigned index)
{
    struct endpoint *endpoint = router->endpoint;
    struct evhttp_bound_socket *bound =
        evhttp_accept_socket_with_handle(endpoint->http, router->board->metrics_fds[index]);

    if (bound == NULL)
        return false;
    endpoint->listeners[index] = evhttp_bound_socket_get_listener(bound);
    evconnlistener_set_error_cb(endpoint->listeners[index], on_accept_failure);
    return true;
}

static bool configure(struct evhttp *http, struct router *router)
{
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_max_headers_size(http, KEVY_MAX_HTTP_HEADER_BYTES);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_timeout(http, PATIENCE_SECONDS);
    evhttp_set_default_content_type(http, PLAIN_TEXT);
    return evhttp_set_cb(http, "/metrics", on_metrics, router) == 0 &&
           evhttp_set_cb(http, "/healthz", on_health, router) == 0 &&
           evhttp_set_cb(http, "/readyz", on_readiness, router) == 0;
}

bool endpoint_open(struct router *router)
{
    if (router->board->metrics_count == 0)
        return true;
    router->endpoint = calloc(1, sizeof *router->endpoint);
    if (router->endpoint == NULL)
        return false;
    router->endpoint->http = evhttp_new(router->events);
    bool is_open = router->endpoint->http != NULL && configure(router->endpoint->http, router);

    for (unsigned i = 0; is_open && i < router->board->metrics_count; i++)
        is_open = listen_on(router, i);
    return is_open;
}

void endpoint_close(struct router *router)
{
    if (router->endpoint != NULL)
        evhttp_free(router->endpoint->http);
    free(router->endpoint);
    router->endpoint = NULL;
}

void endpoint_resume(struct router *router)
{
    for (unsigned i = 0; router->endpoint != NULL && i < router->board->metrics_count; i++)
        evconnlistener_enable(router->endpoint->listeners[i]);
}
