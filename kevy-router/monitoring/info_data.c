/* The sections of INFO about the data, in memory and on disk. */
#include <inttypes.h>

#include "config/setting_value.h"
#include "kevy-router/monitoring/info.h"
#include "kevy-router/replication/role.h"
#include "kevy-router/save.h"
#include "storage/store.h"

static void put_percentage(struct kevy_buffer *out, const char *name, uint64_t part, uint64_t whole)
{
    kevy_buffer_printf(out, "%s:%.2f%%\r\n", name, 100 * totals_ratio(part, whole));
}

/* Scripts and functions share one interpreter, so all of its memory counts as the scripts'. */
static void put_scripts(const struct router *router, struct kevy_buffer *out)
{
    const struct kevy_script_board *scripts = &router->board->scripts;
    struct kevy_library_counts counts = router->board->shards[0].engine.library_counts;
    uint64_t lua_bytes = 0;

    for (unsigned shard = 0; shard < router->shard_count; shard++)
        lua_bytes += scripts->interpreter_bytes[shard];
    info_size(out, "used_memory_lua", lua_bytes);
    info_number(out, "used_memory_vm_eval", lua_bytes);
    info_number(out, "used_memory_vm_functions", 0);
    info_size(out, "used_memory_vm_total", lua_bytes);
    info_size(out, "used_memory_scripts", scripts->figures.cached_bytes);
    info_number(out, "used_memory_scripts_eval", scripts->figures.cached_bytes);
    info_number(out, "used_memory_functions", 0);
    info_number(out, "number_of_cached_scripts", scripts->figures.cached);
    info_number(out, "number_of_functions", counts.functions);
    info_number(out, "number_of_libraries", counts.libraries);
}

void info_memory(const struct router *router, struct kevy_buffer *out)
{
    struct memory_totals memory = totals_of_memory(router);

    info_size(out, "used_memory", memory.used_bytes);
    info_size(out, "used_memory_rss", memory.resident_bytes);
    info_size(out, "used_memory_peak", memory.peak_bytes);
    put_percentage(out, "used_memory_peak_perc", memory.used_bytes, memory.peak_bytes);
    info_number(out, "used_memory_overhead", memory.overhead_bytes);
    info_number(out, "used_memory_dataset", memory.dataset_bytes);
    put_percentage(out, "used_memory_dataset_perc", memory.dataset_bytes, memory.used_bytes);
    info_size(out, "total_system_memory", totals_of_kernel(router).machine_bytes);
    put_scripts(router, out);
    info_size(out, "maxmemory", (uint64_t)router->settings.values.maxmemory_bytes);
    kevy_buffer_printf(out, "maxmemory_policy:");
    kevy_setting_show(&router->settings.values,
                      kevy_setting_find(NULL, KEVY_BYTES("maxmemory_policy")), out);
    kevy_buffer_printf(
        out, "\r\nmem_fragmentation_ratio:%.2f\r\nmem_fragmentation_bytes:%" PRId64 "\r\n",
        totals_ratio(memory.resident_bytes, memory.used_bytes),
        (int64_t)(memory.resident_bytes - memory.used_bytes));
    info_number(out, "mem_not_counted_for_evict", 0);
    info_text(out, "mem_allocator", "kevy");
    info_number(out, "active_defrag_running", 0);
    info_number(out, "lazyfree_pending_objects", SHARDS_SUM(router, engine.unfreed_objects));
    info_number(out, "lazyfreed_objects", SHARDS_COUNT(router, freed_objects));
}

static uint64_t snapshot_reader_age_ms(const struct router *router)
{
    uint64_t age_ms = 0;

    for (unsigned shard = 0; router->settings.values.aof && shard < router->shard_count; shard++) {
        struct kevy_home home = kevy_directory_home(&router->board->directory, shard);

        age_ms = kevy_max(age_ms, kevy_store_view_age_ms(&home));
    }
    return age_ms;
}

void info_persistence(const struct router *router, struct kevy_buffer *out)
{
    bool is_checkpoint_failing = false;

    for (unsigned shard = 0; shard < router->shard_count; shard++)
        is_checkpoint_failing |= router->board->shards[shard].engine.checkpoint_is_failing;

    /* Clients wait while this is 1, and a shard that loads its own files answers correctly. */
    info_number(out, "loading", role_is_loading(router));
    info_number(out, "async_loading", 0);
    info_number(out, "rdb_changes_since_last_save",
                SHARDS_SUM(router, engine.changes_since_checkpoint));
    info_number(out, "rdb_bgsave_in_progress", save_is_running(router));
    info_number(out, "rdb_last_save_time", (uint64_t)save_last_time(router));
    info_text(out, "rdb_last_bgsave_status", info_health(is_checkpoint_failing));
    info_number(out, "rdb_saves", router->board->saves_wanted);
    info_number(out, "aof_enabled", router->settings.values.aof);
    info_number(out, "aof_rewrite_in_progress", save_is_rewriting(router));
    info_number(out, "aof_rewrite_scheduled", 0);
    info_number(out, "aof_rewrites", router->board->rewrites_wanted);
    info_text(out, "aof_last_bgrewrite_status",
              info_health(SHARDS_SUM(router, engine.has_rewrite_failed) > 0));
    info_text(out, "aof_last_write_status", info_health(router->board->failing_logs != 0));
    info_number(out, "aof_current_size", SHARDS_SUM(router, engine.log_bytes));
    info_number(out, "aof_dropped_bytes", SHARDS_SUM(router, dropped_log_bytes));
    info_number(out, "snapshot_reader_age_ms", snapshot_reader_age_ms(router));
}

void info_tiering(const struct router *router, struct kevy_buffer *out)
{
    info_number(out, "tiering_budget", (uint64_t)router->settings.values.tiering_budget.bytes);
    info_number(out, "cold_keys", SHARDS_SUM(router, engine.tier.cold_keys));
    info_number(out, "cold_piece_bytes", SHARDS_SUM(router, engine.tier.cold_piece_bytes));
    info_number(out, "cold_window_bytes", SHARDS_SUM(router, engine.cold_window_bytes));
    info_number(out, "cold_reads", SHARDS_SUM(router, engine.tier.reads));
    info_number(out, "cold_piece_reads", SHARDS_SUM(router, engine.tier.piece_reads));
    info_number(out, "promotions", SHARDS_SUM(router, engine.tier.promotions));
    info_number(out, "demotions", SHARDS_SUM(router, engine.tier.demotions));
    info_number(out, "disk_waits", SHARDS_SUM(router, engine.tier.disk_waits));
}

/* Every shard has all the indexes, and builds its own part of each. */
void info_indexes(const struct router *router, struct kevy_buffer *out)
{
    uint64_t count = 0;
    uint64_t building = 0;

    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        count = kevy_max(count, router->board->shards[shard].engine.index_count);
        building = kevy_max(building, router->board->shards[shard].engine.building_indexes);
    }
    info_number(out, "indexes", count);
    info_number(out, "indexes_building", building);
    info_number(out, "index_bytes", SHARDS_SUM(router, engine.index_bytes));
    info_number(out, "index_rows_read", SHARDS_SUM(router, engine.index_rows_read));
}

/* Older exporters drop a line that has a fourth field, so that is left out while it is zero. */
static void put_db(const struct router *router, unsigned db, struct kevy_buffer *out)
{
    uint64_t keys = SHARDS_SUM(router, engine.dbs[db].keys);
    uint64_t timed_hashes = SHARDS_SUM(router, engine.dbs[db].timed_hashes);

    if (keys == 0)
        return;
    kevy_buffer_printf(out, "db%u:keys=%" PRIu64 ",expires=%" PRIu64 ",avg_ttl=0", db, keys,
                       SHARDS_SUM(router, engine.dbs[db].expiring));
    if (timed_hashes > 0)
        kevy_buffer_printf(out, ",keys_with_volatile_items=%" PRIu64, timed_hashes);
    kevy_buffer_printf(out, "\r\n");
}

void info_keyspace(const struct router *router, struct kevy_buffer *out)
{
    for (unsigned db = 0; db < KEVY_DATABASES; db++)
        put_db(router, db, out);
}
