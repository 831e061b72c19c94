/* A thread that does a shard's disk work, with the lock that guards what it shares. */
#ifndef KEVY_STORAGE_WORKER_H
#define KEVY_STORAGE_WORKER_H
#include <pthread.h>
#include <stdint.h>

#include "base/report.h"
#include "base/status.h"

/* How a worker reaches the host. `wake` is called from the worker's thread when it has news. */
struct kevy_host {
    const struct kevy_reporter *reporter;
    void (*wake)(void *context);
    void *context;
};

struct kevy_worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct kevy_host host;
    const char *name;
    bool is_running;
    _Atomic bool is_stopping;
    _Atomic bool is_failing;
    struct kevy_error failure; /* under the lock */
};

enum kevy_status kevy_worker_start(struct kevy_worker *worker, const char *name,
                                   struct kevy_host host, void *(*run)(void *), void *argument,
                                   struct kevy_error *error);

/* Sets `is_stopping` and waits for the thread. Harmless on one that never started. */
void kevy_worker_stop(struct kevy_worker *worker);

/* With the lock held: waits for a signal, or until the steady clock reads `deadline_ms`. */
void kevy_worker_wait_until(struct kevy_worker *worker, int64_t deadline_ms);

/* Without the lock: notes how an attempt went, and reports when that changes. */
void kevy_worker_note(struct kevy_worker *worker, enum kevy_status status,
                      const struct kevy_error *error);

/* Whether the last attempt failed, and if so why. */
bool kevy_worker_failure(struct kevy_worker *worker, struct kevy_error *error_out);

void kevy_worker_wake_host(const struct kevy_worker *worker);
#endif
