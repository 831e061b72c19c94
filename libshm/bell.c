#include "libshm/bell.h"

#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <time.h>

enum { LONGEST_SPIN_US = 150, SLOW_YIELD_US = 1500, LONGEST_SHY_US = 1000000, SHYNESS_DECAY = 64 };

void shm_bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

void shm_bell_wake(struct shm_process *process, int bell, enum shm_sleep least)
{
    atomic_thread_fence(memory_order_seq_cst);

    /* One ring is enough. If the ringer dies before it, kevyd rings every bell. */
    if (atomic_load_explicit(&process->sleep, memory_order_relaxed) >= least &&
        atomic_exchange(&process->sleep, SHM_AWAKE) != SHM_AWAKE)
        shm_bell_ring(bell);
}

void shm_bell_announce(struct shm_process *process, enum shm_sleep sleep)
{
    atomic_store_explicit(&process->sleep, sleep, memory_order_relaxed);
    atomic_thread_fence(memory_order_seq_cst);
}

void shm_bell_silence(int bell)
{
    eventfd_t rings;

    eventfd_read(bell, &rings);
}

void shm_bell_wait(int bell, int timeout_ms)
{
    if (poll(&(struct pollfd){ .fd = bell, .events = POLLIN }, 1, timeout_ms) > 0)
        shm_bell_silence(bell);
}

static int64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* A process that yields waits out the whole time slice of a busy neighbour, where one that sleeps
 * would be woken ahead of it. So each slow yield doubles the time for which it does not try again,
 * and quick ones wear that down. */
static bool yield_at(struct shm_patience *patience, int64_t start_us)
{
    if (start_us < patience->shy_until_us)
        return false;
    sched_yield();
    int64_t end_us = now_us();

    if (end_us - start_us < SLOW_YIELD_US) {
        patience->shy_us -= patience->shy_us / SHYNESS_DECAY;
        return true;
    }
    patience->shy_us = 2 * patience->shy_us + SLOW_YIELD_US;
    if (patience->shy_us > LONGEST_SHY_US)
        patience->shy_us = LONGEST_SHY_US;
    patience->shy_until_us = end_us + patience->shy_us;
    return true;
}

bool shm_patience_yield(struct shm_patience *patience)
{
    return yield_at(patience, now_us());
}

bool shm_patience_wait(struct shm_patience *patience)
{
    int64_t now = now_us();

    if (patience->idle_since_us == 0)
        patience->idle_since_us = now;
    return now - patience->idle_since_us < patience->budget_us && yield_at(patience, now);
}

void shm_patience_found_work(struct shm_patience *patience)
{
    if (patience->idle_since_us == 0)
        return;
    bool was_short = now_us() - patience->idle_since_us < LONGEST_SPIN_US;

    patience->budget_us = was_short ? LONGEST_SPIN_US : patience->budget_us / 2;
    patience->idle_since_us = 0;
}
