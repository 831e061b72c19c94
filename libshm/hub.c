#include "libshm/hub.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libshm/bell.h"

static bool map_control(struct shm_hub *hub, int fd, size_t board_bytes)
{
    hub->control =
        mmap(NULL, sizeof *hub->control + board_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return hub->control != MAP_FAILED;
}

static bool create_memory(const char *name, uint64_t size, int *fd_out)
{
    *fd_out = memfd_create(name, MFD_CLOEXEC);
    return *fd_out >= 0 && ftruncate(*fd_out, (off_t)size) == 0;
}

static bool create_bells(int *fds, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        fds[i] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (fds[i] < 0)
            return false;
    }
    return true;
}

/* The links to the shards come first, and then those of the mesh. */
static uint64_t mesh_link_number(const struct shm_layout *layout, unsigned asker, unsigned answerer)
{
    return (uint64_t)layout->router_count * (layout->shard_count + asker) + answerer;
}

/* A link has two rings. The single ones between shards come last. */
static uint64_t relay_ring_number(const struct shm_layout *layout, unsigned sender, unsigned reader)
{
    return 2 * mesh_link_number(layout, layout->router_count, 0) +
           (uint64_t)sender * layout->shard_count + reader;
}

static bool create_descriptors(struct shm_layout *layout)
{
    uint64_t ring_count = relay_ring_number(layout, layout->shard_count, 0);

    for (unsigned shard = 0; shard < layout->shard_count; shard++) {
        if (!create_memory("kevy-stage", 0, &layout->stage_fds[shard]))
            return false;
    }
    return create_memory("kevy-control", sizeof(struct shm_control) + layout->board_bytes,
                         &layout->control_fd) &&
           create_memory("kevy-rings", ring_count * SHM_RING_BYTES, &layout->rings_fd) &&
           create_memory("kevy-spill", 0, &layout->spill_fd) &&
           create_memory("kevy-mail", SHM_MAILBOX_BYTES * layout->shard_count * layout->shard_count,
                         &layout->mail_fd) &&
           create_bells(&layout->supervisor_bell, 1) &&
           create_bells(layout->router_bells, layout->router_count) &&
           create_bells(layout->shard_bells, layout->shard_count);
}

bool shm_hub_create(struct shm_hub *hub, unsigned router_count, unsigned shard_count,
                    size_t board_bytes)
{
    hub->layout = (struct shm_layout){
        .router_count = router_count,
        .shard_count = shard_count,
        .board_bytes = board_bytes,
    };
    if (!create_descriptors(&hub->layout) || !map_control(hub, hub->layout.control_fd, board_bytes))
        return false;
    hub->control->size = sizeof *hub->control;
    hub->control->layout = hub->layout;
    for (unsigned router = 0; router < router_count; router++)
        hub->control->routers[router].floor = UINT64_MAX;
    return true;
}

bool shm_hub_attach(struct shm_hub *hub, int argc, char **argv, size_t board_bytes,
                    unsigned *index_out)
{
    errno = EINVAL;
    if (argc != 3 || !map_control(hub, (int)strtol(argv[1], NULL, 10), board_bytes))
        return false;
    *index_out = (unsigned)strtoul(argv[2], NULL, 10);
    hub->layout = hub->control->layout;
    errno = EPROTO;
    return hub->control->size == sizeof *hub->control && hub->layout.board_bytes == board_bytes &&
           hub->layout.router_count <= SHM_MAX_ROUTERS && hub->layout.shard_count <= SHM_MAX_SHARDS;
}

void shm_hub_ring_routers(const struct shm_hub *hub)
{
    for (unsigned router = 0; router < hub->layout.router_count; router++)
        shm_bell_ring(hub->layout.router_bells[router]);
}

static void keep_open(const int *fds, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        fcntl(fds[i], F_SETFD, 0);
}

void shm_hub_bequeath(const struct shm_hub *hub)
{
    const struct shm_layout *layout = &hub->layout;
    int fds[] = { layout->control_fd, layout->rings_fd, layout->spill_fd, layout->mail_fd,
                  layout->supervisor_bell };

    keep_open(fds, sizeof fds / sizeof *fds);
    keep_open(layout->router_bells, layout->router_count);
    keep_open(layout->shard_bells, layout->shard_count);
}

static char *map_twice(int fd, off_t offset)
{
    size_t size = SHM_RING_BYTES;
    char *data = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (data == MAP_FAILED)
        return NULL;
    for (size_t half = 0; half < 2; half++) {
        if (mmap(data + half * size, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
                 offset) == MAP_FAILED) {
            munmap(data, 2 * size);
            return NULL;
        }
    }
    return data;
}

/* Opens it as a reader. */
static bool open_numbered(const struct shm_layout *layout, struct shm_ring_cursors *cursors,
                          uint64_t number, struct shm_ring *ring_out)
{
    *ring_out = (struct shm_ring){
        .cursors = cursors,
        .data = map_twice(layout->rings_fd, (off_t)(number * SHM_RING_BYTES)),
        .cursor = cursors->released,
        .limit = cursors->released,
        .spill_fd = layout->spill_fd,
        .spill_offset = number * SHM_SHARES * SHM_SPILL_BYTES_MAX,
    };
    return ring_out->data != NULL;
}

static bool open_ring(const struct shm_layout *layout, struct shm_link *link, uint64_t link_number,
                      enum shm_direction direction, struct shm_ring *ring_out)
{
    return open_numbered(layout, direction == SHM_REQUESTS ? &link->requests : &link->replies,
                         link_number * 2 + direction, ring_out);
}

bool shm_hub_open_relay(const struct shm_hub *hub, unsigned sender, unsigned reader,
                        struct shm_ring *ring_out)
{
    return open_numbered(&hub->layout, &hub->control->relays[sender][reader],
                         relay_ring_number(&hub->layout, sender, reader), ring_out);
}

bool shm_hub_open_reader(const struct shm_hub *hub, unsigned router, unsigned shard,
                         enum shm_direction direction, struct shm_ring *ring_out)
{
    return open_ring(&hub->layout, &hub->control->links[router][shard],
                     (uint64_t)router * hub->layout.shard_count + shard, direction, ring_out);
}

bool shm_hub_open_writer(const struct shm_hub *hub, unsigned router, unsigned shard,
                         enum shm_direction direction, struct shm_ring *ring_out)
{
    if (!shm_hub_open_reader(hub, router, shard, direction, ring_out))
        return false;
    ring_out->cursor = ring_out->cursors->published;
    if (ring_out->cursor > 0) /* The writer before may have died with pages in hand. */
        ring_out->spill_use = SHM_SPILL_IDLE;
    return true;
}

static bool open_mesh_link(const struct shm_hub *hub, unsigned asker, unsigned answerer,
                           struct shm_ring *questions_out, struct shm_ring *answers_out)
{
    struct shm_link *link = &hub->control->mesh[asker][answerer];
    uint64_t number = mesh_link_number(&hub->layout, asker, answerer);

    return open_ring(&hub->layout, link, number, SHM_REQUESTS, questions_out) &&
           open_ring(&hub->layout, link, number, SHM_REPLIES, answers_out);
}

bool shm_hub_open_asker(const struct shm_hub *hub, unsigned asker, unsigned answerer,
                        struct shm_ring *questions_out, struct shm_ring *answers_out)
{
    if (!open_mesh_link(hub, asker, answerer, questions_out, answers_out))
        return false;
    questions_out->cursor = questions_out->cursors->published;
    return true;
}

bool shm_hub_open_answerer(const struct shm_hub *hub, unsigned asker, unsigned answerer,
                           struct shm_ring *questions_out, struct shm_ring *answers_out)
{
    if (!open_mesh_link(hub, asker, answerer, questions_out, answers_out))
        return false;
    answers_out->cursor = answers_out->cursors->published;
    return true;
}

bool shm_stage_resize(const struct shm_hub *hub, unsigned shard, struct shm_stage *stage,
                      size_t size)
{
    int fd = hub->layout.stage_fds[shard];

    if (ftruncate(fd, (off_t)size) != 0)
        return false;
    char *data = stage->data != NULL ? mremap(stage->data, stage->size, size, MREMAP_MAYMOVE)
                                     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (data == MAP_FAILED)
        return false;
    *stage = (struct shm_stage){ data, size };
    return true;
}

void shm_stage_close(struct shm_stage *stage)
{
    if (stage->data != NULL)
        munmap(stage->data, stage->size);
    *stage = (struct shm_stage){ 0 };
}
