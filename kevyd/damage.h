/* LMDB trusts its own pages, so a snapshot that is cut short or overwritten can crash its reader
 * before any checksum is looked at. This keeps such a crash to the one shard, and names the file.
 */
#ifndef KEVYD_DAMAGE_H
#define KEVYD_DAMAGE_H
#include "kevyd/server.h"

/* Before recovery: opens each snapshot in a process of its own, and notes the unreadable ones. */
enum kevy_status damage_probe(struct kevy_directory *directory, struct kevy_error *error);

/* At a shard's death with this wait `status`: whether its snapshot is to blame, so that another
 * start would end alike. If so, reports that and leaves it as the shard's reason to stop. */
bool damage_explains_death(struct server *server, struct child *child, int status);
#endif
