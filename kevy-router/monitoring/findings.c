#include "kevy-router/monitoring/findings.h"

#include "kevy-router/clients/seats.h"
#include "kevy-router/monitoring/command_log.h"
#include "kevy-router/monitoring/monitor.h"
#include "server/hold.h"

void findings_take(struct router *router, struct connection *client, struct kevy_bytes list)
{
    struct kevy_reader rest = kevy_reader_of(list);

    while (kevy_reader_has_more(&rest)) {
        struct kevy_finding finding;

        kevy_read_struct(&rest, &finding, sizeof finding);
        struct kevy_bytes words = kevy_read_blob(&rest);

        if (finding.kind == KEVY_FINDING_SCRIPTED)
            monitor_show(router, finding.db, "lua", words);
        else if (finding.kind < KEVY_EXCESS_KINDS && !rest.failed)
            command_log_add(router,
                            finding.asker != 0 ? seat_of_asker(router, finding.asker) : client,
                            finding.kind, finding.amount, words);
    }
}
