/* Stands in for a shard that is not running: see storage/rescue.h. */
#ifndef KEVYD_RESCUE_H
#define KEVYD_RESCUE_H
#include "kevyd/server.h"

/* Makes all that the shard was sent durable, and lets the watermark pass it. Reports a failure. */
bool rescue_shard(struct server *server, unsigned shard);

/* Does so only if the shard holds this mark back, with shared writes or unsynced ones. */
void rescue_if_holding(struct server *server, unsigned shard, enum shm_mark mark);
#endif
