#include "libshm/mail.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libshm/bell.h"

/* A longer letter lies in the box's own stretch of the file, past all the boxes. */
enum { INLINE_BYTES = SHM_MAILBOX_BYTES - 64 };

struct shm_mailbox {
    _Atomic uint64_t position;
    _Atomic uint64_t number;
    uint64_t len;
    bool is_last;
    alignas(64) char bytes[INLINE_BYTES];
};

static size_t index_of(const struct shm_hold *hold, unsigned from, unsigned to)
{
    return (size_t)from * hold->hub->layout.shard_count + to;
}

static off_t stretch_of(size_t index)
{
    return (off_t)((index + 1) * SHM_SPILL_BYTES_MAX);
}

bool shm_mail_open(struct shm_mail *mail, const struct shm_hub *hub)
{
    size_t count = (size_t)hub->layout.shard_count * hub->layout.shard_count;

    mail->boxes = mmap(NULL, count * sizeof *mail->boxes, PROT_READ | PROT_WRITE, MAP_SHARED,
                       hub->layout.mail_fd, 0);
    mail->spilled_to = UINT64_MAX >> (64 - hub->layout.shard_count); /* by a process that died */
    return mail->boxes != MAP_FAILED;
}

static bool write_at(int fd, const char *data, size_t len, off_t offset)
{
    for (size_t done = 0; done < len;) {
        ssize_t written = pwrite(fd, data + done, len - done, offset + (off_t)done);

        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool shm_mail_send(struct shm_mail *mail, const struct shm_hold *hold, unsigned to,
                   struct shm_letter letter, const char *data)
{
    size_t index = index_of(hold, hold->self, to);
    struct shm_mailbox *box = &mail->boxes[index];

    box->number = 0;
    atomic_store_explicit(&box->position, hold->position, memory_order_release);
    box->len = letter.len;
    box->is_last = letter.is_last;
    if (letter.len <= INLINE_BYTES) {
        memcpy(box->bytes, data, letter.len);
    } else {
        mail->spilled_to |= (uint64_t)1 << to;
        if (!write_at(hold->hub->layout.mail_fd, data, letter.len, stretch_of(index)))
            return false;
    }
    /* Pairs with the load in shm_mail_look(). */
    atomic_store_explicit(&box->number, letter.number, memory_order_release);
    shm_bell_wake(&hold->hub->control->shards[to].process, hold->hub->layout.shard_bells[to],
                  SHM_ASLEEP);
    return true;
}

bool shm_mail_look(const struct shm_mail *mail, const struct shm_hold *hold, unsigned from,
                   struct shm_letter *letter)
{
    const struct shm_mailbox *box = &mail->boxes[index_of(hold, from, hold->self)];

    if (box->position != hold->position || box->number != letter->number)
        return false;
    letter->len = box->len;
    letter->is_last = box->is_last;
    return letter->len <= SHM_SPILL_BYTES_MAX;
}

bool shm_mail_copy(const struct shm_mail *mail, const struct shm_hold *hold, unsigned from,
                   size_t len, char *to)
{
    size_t index = index_of(hold, from, hold->self);

    if (len <= INLINE_BYTES)
        memcpy(to, mail->boxes[index].bytes, len);
    for (size_t done = 0; len > INLINE_BYTES && done < len;) {
        ssize_t got = pread(hold->hub->layout.mail_fd, to + done, len - done,
                            stretch_of(index) + (off_t)done);

        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    /* The verdict must be read after the bytes. */
    atomic_thread_fence(memory_order_acquire);
    return true;
}

void shm_mail_tidy(struct shm_mail *mail, const struct shm_hold *hold)
{
    for (; mail->spilled_to != 0; mail->spilled_to &= mail->spilled_to - 1)
        fallocate(hold->hub->layout.mail_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  stretch_of(index_of(hold, hold->self, __builtin_ctzll(mail->spilled_to))),
                  (off_t)SHM_SPILL_BYTES_MAX);
}
