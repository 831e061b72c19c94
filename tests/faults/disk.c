/* Stands between the server and its data directory, $FAULTS_DIR/data: fills the disk, fails syncs,
 * and keeps the journal from which disk.py works out what a power cut would leave. No sync reaches
 * the real disk, since the tests would only wait for it. */
#undef _FORTIFY_SOURCE /* which defines some of these functions inline */

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/faults/plan.h"

enum { HALF_SYNC_US = 200 };

/* One call on a path in the data directory, with the journal locked. */
struct change {
    char path[PATH_MAX];
    int journal;
};

/* LMDB's lock file is shared memory, and is rebuilt at every start. */
static bool is_data(const char *path)
{
    char pattern[PATH_MAX];

    snprintf(pattern, sizeof pattern, "%s/data", getenv("FAULTS_DIR"));
    return fnmatch(pattern, path, FNM_LEADING_DIR) == 0 && fnmatch("*-lock", path, 0) != 0;
}

static bool begin_on_path(struct change *change, const char *path)
{
    if (!is_data(path))
        return false;
    snprintf(change->path, sizeof change->path, "%s", path);
    change->journal = plan_lock_journal();
    return true;
}

static bool begin_on_descriptor(struct change *change, int fd)
{
    char link[32];
    char path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && begin_on_path(change, path);
}

/* A record is the line "VERB NUMBER LENGTH PATH", and then that many bytes. */
static void record(const struct change *change, const char *verb, off_t number, const void *data,
                   size_t len)
{
    if (!plan->keeps_journal)
        return;
    dprintf(change->journal, "%s %jd %zu %s\n", verb, (intmax_t)number, len, change->path);
    if (write(change->journal, data, len) != (ssize_t)len)
        abort();
}

static long end(const struct change *change, long result)
{
    int failure = errno;

    close(change->journal);
    errno = failure;
    return result;
}

static long refuse(const struct change *change, int failure)
{
    errno = failure;
    return end(change, -1);
}

static long end_with_record(const struct change *change, long result, const char *verb,
                            off_t number)
{
    if (result >= 0)
        record(change, verb, number, "", 0);
    return end(change, result);
}

/* The room that it takes. */
static off_t size_of(const struct change *change)
{
    struct stat facts;

    if (stat(change->path, &facts) != 0)
        return 0;
    for (uint64_t i = 0; i < plan->claim_count && i < CLAIMS; i++) {
        if (plan->claims[i].inode == facts.st_ino && plan->claims[i].end > facts.st_size)
            facts.st_size = plan->claims[i].end;
    }
    return facts.st_size;
}

static bool is_cramped(const struct change *change)
{
    return fnmatch(plan->cramped_files, change->path, 0) == 0;
}

/* Takes what room there is for the file to reach `wanted` bytes, and returns how far it may go. */
static off_t grow(const struct change *change, off_t wanted)
{
    off_t size = size_of(change);

    if (!is_cramped(change) || wanted <= size)
        return wanted;
    off_t granted = wanted - size < plan->room_bytes ? wanted - size : plan->room_bytes;

    plan->room_bytes -= granted;
    return size + granted;
}

/* A power cut gives the machine another. */
static int open_boot_id(int flags)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/boot_id", getenv("FAULTS_DIR"));
    return openat(AT_FDCWD, path, flags);
}

int open(const char *path, int flags, ...)
{
    struct change change;
    va_list arguments;

    va_start(arguments, flags);
    mode_t mode = (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;

    va_end(arguments);
    if (strcmp(path, "/proc/sys/kernel/random/boot_id") == 0)
        return open_boot_id(flags);
    if ((flags & (O_CREAT | O_TRUNC)) == 0 || !begin_on_path(&change, path))
        return openat(AT_FDCWD, path, flags, mode);
    bool is_new = access(path, F_OK) != 0;
    int fd = openat(AT_FDCWD, path, flags, mode);

    if (!is_new && (flags & O_TRUNC) == 0)
        return (int)end(&change, fd);
    return (int)end_with_record(&change, fd, is_new ? "create" : "resize", 0);
}

ssize_t pwrite(int fd, const void *data, size_t len, off_t offset)
{
    struct change change;

    if (!begin_on_descriptor(&change, fd))
        return syscall(SYS_pwrite64, fd, data, len, offset);
    off_t allowed = grow(&change, offset + (off_t)len) - offset;

    if (allowed <= 0)
        return refuse(&change, ENOSPC);
    ssize_t written = syscall(SYS_pwrite64, fd, data, allowed, offset);

    if (written > 0)
        record(&change, (fcntl(fd, F_GETFL) & O_DSYNC) != 0 ? "write_through" : "write", offset,
               data, (size_t)written);
    return end(&change, written);
}

/* LMDB writes neighbouring pages with this. */
ssize_t writev(int fd, const struct iovec *parts, int count)
{
    off_t start = lseek(fd, 0, SEEK_CUR);
    ssize_t total = 0;

    if (start < 0)
        return syscall(SYS_writev, fd, parts, count);
    for (int i = 0; i < count; i++) {
        ssize_t written = pwrite(fd, parts[i].iov_base, parts[i].iov_len, start + total);

        if (written < 0 && total == 0)
            return -1;
        total += written > 0 ? written : 0;
        if (written != (ssize_t)parts[i].iov_len)
            break;
    }
    lseek(fd, start + total, SEEK_SET);
    return total;
}

int posix_fallocate(int fd, off_t offset, off_t len)
{
    struct change change;

    if (!begin_on_descriptor(&change, fd))
        return syscall(SYS_fallocate, fd, 0, offset, len) == 0 ? 0 : errno;
    off_t allowed = grow(&change, offset + len);

    if (end_with_record(&change, ftruncate(fd, allowed), "resize", allowed) != 0)
        return errno;
    return allowed == offset + len ? 0 : ENOSPC;
}

/* The server calls this only with FALLOC_FL_KEEP_SIZE. */
int fallocate(int fd, int mode, off_t offset, off_t len)
{
    struct change change;
    struct stat facts;

    if (!begin_on_descriptor(&change, fd))
        return (int)syscall(SYS_fallocate, fd, mode, offset, len);
    if (!is_cramped(&change) || fstat(fd, &facts) != 0)
        return (int)end(&change, 0);
    if (offset + len - size_of(&change) > plan->room_bytes)
        return (int)refuse(&change, ENOSPC);
    off_t claimed = grow(&change, offset + len);

    plan->claims[plan->claim_count++ % CLAIMS] = (struct claim){ facts.st_ino, claimed };
    return (int)end(&change, 0);
}

int truncate(const char *path, off_t len)
{
    struct change change;

    if (!begin_on_path(&change, path))
        return (int)syscall(SYS_truncate, path, len);
    return (int)end_with_record(&change, syscall(SYS_truncate, path, len), "resize", len);
}

static int sync_at_once(int fd)
{
    struct change change;

    if (!begin_on_descriptor(&change, fd))
        return 0;
    if (fnmatch(plan->unsyncable_files, change.path, 0) != 0)
        return (int)end_with_record(&change, 0, "sync", 0);
    record(&change, "fail_sync", 0, "", 0);
    return (int)refuse(&change, EIO);
}

/* The pauses let other threads write, and blows fall, on both sides of the moment that counts. */
int fsync(int fd)
{
    usleep(HALF_SYNC_US);
    if (sync_at_once(fd) != 0)
        return -1;
    usleep(HALF_SYNC_US);
    return 0;
}

int fdatasync(int fd)
{
    return fsync(fd);
}

int mkdir(const char *path, mode_t mode)
{
    struct change change;

    if (!begin_on_path(&change, path))
        return mkdirat(AT_FDCWD, path, mode);
    return (int)end_with_record(&change, mkdirat(AT_FDCWD, path, mode), "mkdir", 0);
}

/* Another file may get the inode. */
static void forget_claims(const struct change *change)
{
    struct stat facts;

    for (int i = 0; i < CLAIMS && stat(change->path, &facts) == 0; i++) {
        if (plan->claims[i].inode == facts.st_ino)
            plan->claims[i].end = 0;
    }
}

int unlink(const char *path)
{
    struct change change;

    if (!begin_on_path(&change, path))
        return unlinkat(AT_FDCWD, path, 0);
    if (is_cramped(&change))
        plan->room_bytes += size_of(&change);
    forget_claims(&change);
    return (int)end_with_record(&change, unlinkat(AT_FDCWD, path, 0), "unlink", 0);
}

/* The server renames only within a folder. */
int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    struct change change;

    if (!(*from == '/' ? begin_on_path(&change, from) : begin_on_descriptor(&change, from_folder)))
        return renameat2(from_folder, from, to_folder, to, 0);
    if (*from != '/')
        snprintf(strchr(change.path, '\0'), sizeof change.path - strlen(change.path), "/%s", from);
    int result = renameat2(from_folder, from, to_folder, to, 0);

    if (result == 0)
        record(&change, "rename", 0, basename(to), strlen(basename(to)));
    return (int)end(&change, result);
}

int rename(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
