/* Screens a directory that was made from a backup: see keyspace/screen.h. */
#ifndef KEVY_BACKUP_SCREEN_H
#define KEVY_BACKUP_SCREEN_H
#include "storage/directory.h"

/* KEVY_INVALID, without words, if a shard holds what no server could have written. */
enum kevy_status kevy_directory_screen(const struct kevy_directory *directory,
                                       struct kevy_error *error);
#endif
