/* Doorbells, and the choice between looking for work again and sleeping.
 *
 * A process announces its sleep, looks for work once more, and only then sleeps. Whoever gives it
 * work publishes that and then looks at the announcement. Both put a full fence between their two
 * steps, so one of them sees the other's. */
#ifndef SHM_BELL_H
#define SHM_BELL_H
#include "libshm/control.h"

/* Rings whether or not anyone sleeps. Safe from any thread. */
void shm_bell_ring(int bell);

/* After publishing work. Rings if the process sleeps at least so lightly as `least`. */
void shm_bell_wake(struct shm_process *process, int bell, enum shm_sleep least);

void shm_bell_announce(struct shm_process *process, enum shm_sleep sleep);

/* Waits for a ring, or `timeout_ms` if that is not negative, and silences the bell. */
void shm_bell_wait(int bell, int timeout_ms);
void shm_bell_silence(int bell);

static inline void shm_beat(struct shm_process *process)
{
    atomic_store_explicit(&process->heartbeat,
                          atomic_load_explicit(&process->heartbeat, memory_order_relaxed) + 1,
                          memory_order_relaxed);
}

/* Changes for as long as the process makes progress. */
static inline uint64_t shm_pulse(const struct shm_process *process)
{
    return process->heartbeat + process->busy_ticks;
}

/* Waking a process costs more than a short wait, but only a busy server has short waits. So a
 * process looks again only for as long as its recent waits would have paid off. Zeroed at first. */
struct shm_patience {
    int64_t idle_since_us; /* zero while it works */
    int64_t budget_us;
    int64_t shy_until_us; /* it does not yield before then */
    int64_t shy_us;
};

/* With nothing to do: yields the core and returns true, or returns false when it is time to sleep.
 */
bool shm_patience_wait(struct shm_patience *patience);

/* Lets the other processes of a shared core run, unless that has lately proved costly. */
bool shm_patience_yield(struct shm_patience *patience);

void shm_patience_found_work(struct shm_patience *patience);
#endif
