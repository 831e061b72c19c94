/* The shared memory and doorbells of one server. kevyd creates them; a child attaches by the
 * descriptor that it inherited. Functions that return false have set errno. */
#ifndef SHM_HUB_H
#define SHM_HUB_H
#include "libshm/control.h"

#define SHM_SPILL_BYTES_MAX ((uint64_t)1 << 40)
#define SHM_MAILBOX_BYTES ((size_t)64 << 10)

struct shm_hub {
    struct shm_control *control;
    struct shm_layout layout; /* a private copy, which no stray write can reach */
};

enum shm_direction { SHM_REQUESTS, SHM_REPLIES };

/* The descriptors are closed on exec. A hub lasts as long as its process. */
bool shm_hub_create(struct shm_hub *hub, unsigned router_count, unsigned shard_count,
                    size_t board_bytes);

/* For a child, whose arguments are the control descriptor and its own index. */
bool shm_hub_attach(struct shm_hub *hub, int argc, char **argv, size_t board_bytes,
                    unsigned *index_out);

static inline void *shm_hub_board(const struct shm_hub *hub)
{
    return hub->control->board;
}

void shm_hub_ring_routers(const struct shm_hub *hub);

/* Between fork and exec: keeps open what every child needs. */
void shm_hub_bequeath(const struct shm_hub *hub);

/* Opens a view, at the place that the shared cursors give. Pairs with shm_ring_close(). */
bool shm_hub_open_writer(const struct shm_hub *hub, unsigned router, unsigned shard,
                         enum shm_direction direction, struct shm_ring *ring_out);
bool shm_hub_open_reader(const struct shm_hub *hub, unsigned router, unsigned shard,
                         enum shm_direction direction, struct shm_ring *ring_out);

/* The same for both rings by which one router asks another. */
bool shm_hub_open_asker(const struct shm_hub *hub, unsigned asker, unsigned answerer,
                        struct shm_ring *questions_out, struct shm_ring *answers_out);
bool shm_hub_open_answerer(const struct shm_hub *hub, unsigned asker, unsigned answerer,
                           struct shm_ring *questions_out, struct shm_ring *answers_out);

/* The same for the ring from one shard to another, as its reader sees it. */
bool shm_hub_open_relay(const struct shm_hub *hub, unsigned sender, unsigned reader,
                        struct shm_ring *ring_out);

/* A view of the memory in which a shard keeps the end of its log. Zeroed at first. */
struct shm_stage {
    char *data;
    size_t size;
};

/* Sets the size for good, keeping the content as far as it fits. The view may move. */
bool shm_stage_resize(const struct shm_hub *hub, unsigned shard, struct shm_stage *stage,
                      size_t size);
void shm_stage_close(struct shm_stage *stage);

static inline const struct shm_progress *shm_current_progress(const struct shm_shard *shard)
{
    return &shard->progress[shard->current % 2];
}
#endif
