#include "storage/stage_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "storage/series.h"

#define FILE_BYTES (256 * KEVY_KIB)

struct header {
    struct kevy_series_header format;
    uint64_t offset;
};

static struct kevy_path path_of(const struct kevy_home *home)
{
    return kevy_path_format("%s/stage", home->path.text);
}

/* Its blocks are taken first, since a store into a hole of a full disk would end the process. */
void kevy_stage_file_open(struct kevy_stage_file *file, const struct kevy_home *home)
{
    int fd = open(path_of(home).text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    char *map = MAP_FAILED;

    if (fd < 0)
        return;
    if (posix_fallocate(fd, 0, FILE_BYTES) == 0)
        map = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    file->map = map != MAP_FAILED ? map : NULL;
}

void kevy_stage_file_close(struct kevy_stage_file *file)
{
    if (file->map != NULL)
        munmap(file->map, FILE_BYTES);
    file->map = NULL;
}

void kevy_stage_file_lend(const struct kevy_stage_file *file, struct kevy_stage *stage)
{
    struct header header = { kevy_series_header, stage->offset };

    kevy_buffer_free(&stage->bytes);
    if (file->map == NULL)
        return;
    /* An idle database would else keep its disk busy. */
    if (memcmp(file->map, &header, sizeof header) != 0)
        memcpy(file->map, &header, sizeof header);
    atomic_signal_fence(memory_order_seq_cst);
    stage->bytes = kevy_buffer_over(file->map + sizeof header, FILE_BYTES - sizeof header);
}

void kevy_stage_file_sync(const struct kevy_stage_file *file)
{
    if (file->map != NULL)
        msync(file->map, FILE_BYTES, MS_SYNC);
}

enum kevy_status kevy_stage_file_remove(const struct kevy_home *home, struct kevy_error *error)
{
    return kevy_file_remove(path_of(home).text, error);
}

enum kevy_status kevy_staged_read(const struct kevy_home *home, struct kevy_staged *staged_out,
                                  struct kevy_error *error)
{
    struct kevy_bytes content;
    struct header header;
    enum kevy_status status = kevy_file_map(path_of(home).text, &content, error);

    *staged_out = (struct kevy_staged){ 0 };
    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? KEVY_OK : status;
    if (content.len > sizeof header) {
        memcpy(&header, content.data, sizeof header);
        staged_out->offset = header.offset;
        kevy_buffer_append(&staged_out->bytes, kevy_bytes_after(content, sizeof header));
    }
    kevy_file_unmap(content);
    return staged_out->bytes.failed ? kevy_error_no_memory(error) : KEVY_OK;
}

bool kevy_staged_frame(const struct kevy_staged *staged, uint64_t offset, uint64_t seed,
                       struct kevy_frame *frame_out)
{
    struct kevy_bytes bytes = kevy_buffer_bytes(&staged->bytes);

    return offset >= staged->offset && offset - staged->offset < bytes.len &&
           kevy_frame_read(kevy_bytes_after(bytes, offset - staged->offset), offset, seed,
                           frame_out);
}
