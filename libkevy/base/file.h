/* File operations that several places need. */
#ifndef KEVY_BASE_FILE_H
#define KEVY_BASE_FILE_H
#include "base/bytes.h"
#include "base/status.h"

#include <linux/limits.h>
#include <stdio.h>
#include <sys/types.h>

struct kevy_path {
    char text[PATH_MAX];
};

/* A path that does not fit comes back empty, which no system call accepts. */
struct kevy_path kevy_path_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Opens /dev/null as each standard stream that is closed. A file that took such a number would have
 * messages written into it. */
void kevy_fill_closed_streams(void);

/* Writes everything, or returns false with errno set. */
bool kevy_file_write_at(int fd, struct kevy_bytes bytes, uint64_t offset);

/* Makes a file's content, or a directory's names, durable. */
enum kevy_status kevy_file_sync(const char *path, struct kevy_error *error);

enum kevy_status kevy_file_rename(const char *from, const char *to, struct kevy_error *error);

/* Succeeds if there is none. */
enum kevy_status kevy_file_remove(const char *path, struct kevy_error *error);

/* Removes a file, or a folder with all in it, if there is one. Follows no link. */
enum kevy_status kevy_file_remove_tree(const char *path, struct kevy_error *error);

/* A file without a name, whose space is freed when it is closed or the process dies. */
enum kevy_status kevy_file_open_scratch(const char *folder, FILE **file_out,
                                        struct kevy_error *error);

/* After a crash, `directory`/`name` is either as it was or holds all of `content`. */
enum kevy_status kevy_file_replace(const char *directory, const char *name,
                                   struct kevy_bytes content, struct kevy_error *error);

/* The same by way of a draft that the caller names, but the old content may be back after a power
 * cut. */
enum kevy_status kevy_file_replace_via(const char *draft, const char *path,
                                       struct kevy_bytes content, struct kevy_error *error);

/* Writes a small record over the last one, in place and with no sync. */
enum kevy_status kevy_file_overwrite(const char *path, struct kevy_bytes content, mode_t mode,
                                     struct kevy_error *error);

/* Maps a whole file for reading. KEVY_NOT_FOUND if there is none. */
enum kevy_status kevy_file_map(const char *path, struct kevy_bytes *content_out,
                               struct kevy_error *error);
void kevy_file_unmap(struct kevy_bytes content);

/* Whether a part of a mapped file can be read without the disk. If not, starts reading it ahead. */
bool kevy_file_expect(struct kevy_bytes part);
#endif
