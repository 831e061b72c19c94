/* A message has its era in place of a time. */
#include "libshm/relay.h"

#include "libshm/bell.h"

static uint64_t bit_of(unsigned shard)
{
    return (uint64_t)1 << shard;
}

void shm_relay_open(struct shm_relay *relay, const struct shm_hub *hub, unsigned self)
{
    relay->hub = hub;
    relay->self = self;
    relay->era = UINT64_MAX;
}

void shm_relay_end_era(const struct shm_hub *hub)
{
    hub->control->era++;
    for (unsigned shard = 0; shard < hub->layout.shard_count; shard++)
        shm_bell_wake(&hub->control->shards[shard].process, hub->layout.shard_bells[shard],
                      SHM_ASLEEP);
}

static size_t backlog_between(const struct shm_hub *hub, unsigned sender, unsigned reader)
{
    const struct shm_ring_cursors *cursors = &hub->control->relays[sender][reader];
    uint64_t released = cursors->released;

    return cursors->published - released;
}

size_t shm_relay_backlog(const struct shm_relay *relay, unsigned reader)
{
    return backlog_between(relay->hub, relay->self, reader);
}

/* A sender, or the last reader, may have died before it had passed on the news of a message. */
void shm_relay_join_era(struct shm_relay *relay)
{
    relay->era = relay->hub->control->era;
    for (unsigned sender = 0; relay->era > 0 && sender < relay->hub->layout.shard_count; sender++) {
        if (sender != relay->self && backlog_between(relay->hub, sender, relay->self) > 0)
            relay->senders |= bit_of(sender);
    }
}

bool shm_relay_send(struct shm_relay *relay, unsigned reader, uint64_t position, const char *data,
                    size_t len)
{
    struct shm_ring *ring = &relay->outgoing[reader];
    struct shm_shard *shard = &relay->hub->control->shards[reader];

    if (ring->data == NULL && !shm_hub_open_relay(relay->hub, relay->self, reader, ring))
        return false;
    relay->readers |= bit_of(reader);
    ring->cursor = ring->cursors->published;
    shm_ring_envelope(ring, ring->cursor)->time_ms = (int64_t)relay->era;
    if (!shm_ring_push(ring, data, len, 0, position))
        return false;
    shm_ring_publish(ring);
    shard->relay_senders |= bit_of(relay->self);
    shm_bell_wake(&shard->process, relay->hub->layout.shard_bells[reader], SHM_ASLEEP);
    return true;
}

void shm_relay_pass(struct shm_relay *relay, unsigned sender, const struct shm_message *message)
{
    relay->incoming[sender].cursor = message->end;
    shm_ring_release(&relay->incoming[sender]);
}

static enum shm_status peek_from(struct shm_relay *relay, unsigned sender,
                                 struct shm_message *message_out)
{
    struct shm_ring *ring = &relay->incoming[sender];
    enum shm_status status;

    if (ring->data == NULL && !shm_hub_open_relay(relay->hub, sender, relay->self, ring))
        return SHM_FAILED;
    shm_ring_look(ring);
    while ((status = shm_ring_peek(ring, message_out)) == SHM_OK &&
           (uint64_t)message_out->time_ms < relay->era)
        shm_relay_pass(relay, sender, message_out);
    if (status == SHM_AGAIN)
        relay->senders &= ~bit_of(sender);
    return status;
}

enum shm_status shm_relay_peek(struct shm_relay *relay, uint64_t last, unsigned *sender_out,
                               struct shm_message *message_out)
{
    relay->senders |= atomic_exchange(&relay->hub->control->shards[relay->self].relay_senders, 0);
    for (uint64_t rest = relay->senders; rest != 0; rest &= rest - 1) {
        *sender_out = (unsigned)__builtin_ctzll(rest);
        enum shm_status status = peek_from(relay, *sender_out, message_out);

        if (status == SHM_OK && shm_relay_is_behind(relay))
            return SHM_AGAIN;
        if (status == SHM_OK ? message_out->position <= last : status != SHM_AGAIN)
            return status;
    }
    return SHM_AGAIN;
}

void shm_relay_tidy(struct shm_relay *relay)
{
    for (uint64_t rest = relay->readers; rest != 0; rest &= rest - 1)
        shm_ring_tidy(&relay->outgoing[__builtin_ctzll(rest)]);
}
