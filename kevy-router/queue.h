/* Puts a connection's replies, which come from several shards, back in the order of its requests.
 * Each request reserves slots, and a reply that cannot go out yet waits in the stash. Both are
 * emptied only when all have gone out, so a connection may have only a window of them. */
#ifndef ROUTER_QUEUE_H
#define ROUTER_QUEUE_H
#include "kevy-router/router.h"

enum slot_state { SLOT_AWAITED, SLOT_ARRIVED, SLOT_GIVEN_UP };

struct slot {
    uint8_t state;
    uint8_t shard;
    bool is_write;
    uint16_t part_count; /* of a merge: its parts follow, and its bytes say which has each key */
    uint16_t command_id; /* of a merge */
    bool resp3;          /* of a merge */
    uint64_t position;
    size_t offset; /* in the stash */
    size_t len;
};

/* Zeroed at first. */
struct queue {
    struct kevy_buffer slots;
    struct kevy_buffer stash;
    size_t next;        /* the first slot that has not gone out */
    size_t window_bits; /* it grows while replies are small, which bounds their memory */
    size_t window_bytes;
    int64_t held_since_ms; /* zero unless the next reply waits for the log */
};

static inline size_t queue_length(const struct queue *queue)
{
    return KEVY_ITEM_COUNT(&queue->slots, struct slot);
}

static inline bool queue_is_empty(const struct queue *queue)
{
    return queue->slots.len == 0;
}

bool queue_is_full(const struct queue *queue);
void queue_free(struct queue *queue);

/* Reserves the slots for a planned request, and returns that of its first part. False without
 * memory. */
bool queue_reserve(struct connection *connection, const struct kevy_registered *command,
                   const struct kevy_split *split, size_t *first_part_out);

/* For a reply that the router makes itself: write it between these two. */
struct kevy_reply queue_begin_local(struct connection *connection);
void queue_end_local(struct connection *connection);

void queue_deliver(struct connection *connection, size_t slot, const struct shm_message *reply);

/* The slot's shard may still run the request, but the client will not wait for it. */
void queue_give_up(struct connection *connection, size_t slot, const char *cause);

/* Sends on what the marks now allow. With a `cause`, what they do not allow gets an error. */
void queue_advance(struct connection *connection, const char *cause);
#endif
