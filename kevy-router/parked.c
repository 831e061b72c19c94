#include "kevy-router/parked.h"

#include "kevy-router/blocked.h"
#include "kevy-router/dispatch.h"
#include "kevy-router/link.h"
#include "kevy-router/memory.h"
#include "kevy-router/mesh.h"
#include "kevy-router/placement.h"
#include "kevy-router/replication/wait.h"
#include "kevy-router/save.h"
#include "kevy-router/transaction.h"

static bool are_shards_settled(struct connection *connection)
{
    return (connection->needed_shards & connection->router->lost_shards) != 0 ||
           links_can_take(connection->router, connection->needed_shards);
}

static bool is_wait_over(struct connection *connection)
{
    struct router *router = connection->router;

    switch (connection->wait) {
    case WAIT_SHARDS:
        return are_shards_settled(connection);
    case WAIT_RETRY:
        return are_shards_settled(connection) && !blocked_is_paused(connection);
    case WAIT_PAUSE:
        return router->pause < connection->stopping_pause;
    case WAIT_REPLIES:
        return queue_is_empty(&connection->queue);
    case WAIT_HOLD:
        return connection->hold == NULL;
    case WAIT_EXEC:
        return transaction_is_answered(connection);
    case WAIT_TURN:
        return true;
    case WAIT_MEMORY:
        return !memory_is_awaited(router);
    case WAIT_MESH:
        return !mesh_is_crowded(router);
    case WAIT_INDEXES:
        return !placement_is_hurried(router);
    case WAIT_READER:
        return !connection_is_over_limit(connection);
    case WAIT_REPLICAS:
        return wait_conclude(connection);
    default:
        return save_conclude(connection);
    }
}

static void go_on(struct connection *connection)
{
    enum wait ended = connection->wait;

    connection->router->has_worked = true;
    connection_park(connection, WAIT_NONE);
    if (ended == WAIT_RETRY)
        blocked_retry(connection);
    else if (ended == WAIT_EXEC)
        transaction_conclude(connection);
    if (connection->wait == WAIT_NONE)
        dispatch_buffered(connection);
}

/* One connection's requests can take others off the list, so each in turn is moved to its end. */
void parked_go_on(struct router *router)
{
    for (size_t count = router->parked_count; count > 0 && router->parked_count > 0; count--) {
        router_begin_turn(router);
        struct connection *connection = TAILQ_FIRST(&router->parked);

        TAILQ_REMOVE(&router->parked, connection, parked_link);
        TAILQ_INSERT_TAIL(&router->parked, connection, parked_link);
        if (is_wait_over(connection))
            go_on(connection);
    }
}
