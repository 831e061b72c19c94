#include "config/table.h"

#include "base/limits.h"
#include "config/settings.h"

#define FIELD(member)                                 \
    .offset = offsetof(struct kevy_settings, member), \
    .size = sizeof((struct kevy_settings *)NULL)->member

#define BOOLEAN(member) .kind = KEVY_SETTING_BOOLEAN, FIELD(member)
#define INTEGER(member, low, high) \
    .kind = KEVY_SETTING_INTEGER, FIELD(member), .min = (low), .max = (high)
#define SIZE(member, low) \
    .kind = KEVY_SETTING_SIZE, FIELD(member), .min = (low), .max = 1024 * KEVY_GIB
#define CHOICE(member, list) .kind = KEVY_SETTING_CHOICE, FIELD(member), .choices = (list)
#define EVENTS(member) .kind = KEVY_SETTING_EVENTS, FIELD(member)
#define NUMBERS(member, high) .kind = KEVY_SETTING_NUMBERS, FIELD(member), .max = (high)
#define PATH(member) .kind = KEVY_SETTING_PATH, FIELD(member), .min = 1
#define OPTIONAL_PATH(member) .kind = KEVY_SETTING_PATH, FIELD(member)
#define SOURCE(member) .kind = KEVY_SETTING_SOURCE, FIELD(member)
#define SECRET(member) .kind = KEVY_SETTING_SECRET, FIELD(member)
#define ADDRESSES(member) .kind = KEVY_SETTING_ADDRESSES, FIELD(member)

static const struct kevy_choice sync_modes[] = {
    { "everysec", KEVY_SYNC_EVERYSEC },
    { "always", KEVY_SYNC_ALWAYS },
    { "no", KEVY_SYNC_NO },
    { NULL, 0 },
};

static const struct kevy_choice policies[] = {
    { "volatile-lru", KEVY_EVICT_VOLATILE | KEVY_EVICT_LRU },
    { "volatile-lfu", KEVY_EVICT_VOLATILE | KEVY_EVICT_LFU },
    { "volatile-random", KEVY_EVICT_VOLATILE | KEVY_EVICT_RANDOM },
    { "volatile-ttl", KEVY_EVICT_VOLATILE | KEVY_EVICT_TTL },
    { "allkeys-lru", KEVY_EVICT_LRU },
    { "allkeys-lfu", KEVY_EVICT_LFU },
    { "allkeys-random", KEVY_EVICT_RANDOM },
    { "noeviction", KEVY_EVICT_NONE },
    { NULL, 0 },
};

static const struct kevy_choice channel_defaults[] = {
    { "resetchannels", false },
    { "allchannels", true },
    { NULL, 0 },
};

static const struct kevy_choice peer_checks[] = {
    { "auto", KEVY_PEER_AUTO },
    { "yes", KEVY_PEER_REQUIRED },
    { "optional", KEVY_PEER_OPTIONAL },
    { "no", KEVY_PEER_UNCHECKED },
    { NULL, 0 },
};

static const struct kevy_choice log_levels[] = {
    { "debug", KEVY_DEBUG },     { "verbose", KEVY_DEBUG },
    { "info", KEVY_INFO },       { "notice", KEVY_INFO },
    { "warning", KEVY_WARNING }, { "warn", KEVY_WARNING },
    { "error", KEVY_ERROR },     { NULL, 0 },
};

/* clang-format off */
static const struct kevy_setting settings[] = {
#if !KEVY_SMALL
    { "server", "bind", ADDRESSES(bind), .initial = "127.0.0.1",
      .summary = "The addresses to listen on, separated by blanks or commas." },
    { "server", "port", INTEGER(port, 0, UINT16_MAX), .initial = "6004",
      .summary = "The TCP port, or 0 for none." },
    { "server", "unixsocket", OPTIONAL_PATH(unixsocket), .initial = "",
      .summary = "A Unix socket to listen on as well." },
#endif
    { "server", "shards", INTEGER(shards, 0, KEVY_MAX_SHARDS), .initial = "0", .alias = "threads",
      .summary = "Shard processes; 0 takes the data directory's count, or else one a core." },
#if !KEVY_SMALL
    { "server", "routers", INTEGER(routers, 1, KEVY_MAX_ROUTERS), .initial = "1",
      .summary = "Router processes, which serve the connections." },
    { "server", "data_dir", PATH(data_dir), .initial = "./kevy-data",
      .name = "dir", .alias = "data_dir", .access = KEVY_PROTECTED,
      .summary = "The directory that holds the data." },
    { "server", "requirepass", SECRET(requirepass), .initial = "", .access = KEVY_CHANGEABLE,
      .summary = "The password that clients must give." },
    { "server", "protected_mode", BOOLEAN(protected_mode), .initial = "true",
      .access = KEVY_CHANGEABLE,
      .summary = "Refuse connections from other machines while there is no password." },
    { "server", "maxclients", INTEGER(maxclients, 1, UINT32_MAX), .initial = "10000",
      .access = KEVY_CHANGEABLE,
      .summary = "The most connections at one time." },
    { "server", "client_output_limit", SIZE(client_output_limit_bytes, KEVY_KIB),
      .initial = "256mb", .access = KEVY_CHANGEABLE,
      .summary = "A connection with more unsent replies than this is paused." },
    { "server", "client_output_buffer_limit", .kind = KEVY_SETTING_LIMITS, FIELD(output_limits),
      .initial = "normal 0 0 0 pubsub 32mb 8mb 60", .access = KEVY_CHANGEABLE,
      .summary = "The unsent output that closes a client of each class, at once or in time." },
    { "server", "subscriber_output_limit", SIZE(output_limits[KEVY_CLASS_PUBSUB].hard_bytes, 0),
      .initial = "32mb", .access = KEVY_CHANGEABLE,
      .summary = "The hard limit of the class pubsub alone; the later of these two counts." },
    { "server", "notify_keyspace_events", EVENTS(event_classes), .initial = "",
      .access = KEVY_CHANGEABLE,
      .summary = "Which keyspace notifications are published, in Valkey's letters." },
    { "server", "hang_timeout_ms", INTEGER(hang_timeout_ms, 500, INT32_MAX), .initial = "10000",
      .access = KEVY_CHANGEABLE,
      .summary = "A child with no sign of life for this long is killed and restarted." },
    { "server", "timeout", INTEGER(idle_timeout_seconds, 0, INT32_MAX), .initial = "0",
      .access = KEVY_CHANGEABLE,
      .summary = "A connection that is idle for more seconds is closed; 0 closes none." },
    { "server", "tcp_keepalive", INTEGER(keepalive_seconds, 0, INT16_MAX), .initial = "300",
      .access = KEVY_CHANGEABLE,
      .summary = "The silent seconds after which TCP probes a new connection, or 0 for never." },
    { "server", "tracking_table_max_keys", INTEGER(tracked_keys_max, 0, INT64_MAX),
      .initial = "1000000", .access = KEVY_CHANGEABLE,
      .summary = "The most keys that a router tracks for clients' caches, or 0 for no limit." },

    { "acl", "file", OPTIONAL_PATH(aclfile),
      .initial = "", .name = "aclfile",
      .summary = "The file that keeps the users; by default, users.acl in the data directory." },
    { "acl", "pubsub_default", CHOICE(new_users_have_channels, channel_defaults),
      .initial = "resetchannels", .name = "acl_pubsub_default", .access = KEVY_CHANGEABLE,
      .summary = "Whether a new user may use no channels, or all." },
    { "acl", "log_max_len", INTEGER(acllog_max_len, 0, KEVY_MAX_DENIALS),
      .initial = "128", .name = "acllog_max_len", .access = KEVY_CHANGEABLE,
      .summary = "The most refusals that ACL LOG keeps." },

    { "tls", "port", INTEGER(tls_port, 0, UINT16_MAX),
      .initial = "0", .name = "tls_port",
      .summary = "The port that speaks TLS, on the addresses of bind, or 0 for none." },
    { "tls", "cert_file", SOURCE(tls_cert_file),
      .initial = "", .name = "tls_cert_file", .access = KEVY_CHANGEABLE,
      .summary = "The server's certificate, and any chain after it, in PEM." },
    { "tls", "key_file", SOURCE(tls_key_file),
      .initial = "", .name = "tls_key_file", .access = KEVY_CHANGEABLE,
      .summary = "Its private key, unless that is in the certificate's file." },
    { "tls", "ca_cert_file", SOURCE(tls_ca_cert_file),
      .initial = "", .name = "tls_ca_cert_file", .access = KEVY_CHANGEABLE,
      .summary = "The authorities that the certificates of others must come from." },
    { "tls", "auth_clients", CHOICE(tls_auth_clients, peer_checks),
      .initial = "auto", .name = "tls_auth_clients", .access = KEVY_CHANGEABLE,
      .summary = "Whether a client needs a certificate; with auto, it does if there is a ca_cert_file." },
#endif

    { "persistence", "aof", BOOLEAN(aof), .initial = "true", .config_name = "appendonly",
      .summary = "Keep the data on disk; false keeps it in memory only." },
    { "persistence", "appendfsync", CHOICE(appendfsync, sync_modes), .initial = "everysec",
      .access = KEVY_CHANGEABLE,
      .summary = "When the log is synced to the disk." },
    { "persistence", "checkpoint_log_size", SIZE(checkpoint_log_bytes, 64 * KEVY_KIB),
      .initial = "256mb", .access = KEVY_CHANGEABLE,
      .summary = "A shard starts a checkpoint when its log has grown by this much." },
    { "persistence", "log_retention", .kind = KEVY_SETTING_RETENTION, FIELD(log_retention),
      .initial = "0", .access = KEVY_CHANGEABLE,
      .summary = "How much log each shard keeps for restores, beyond what a restart needs." },
    { "persistence", "discard_damaged_log", BOOLEAN(discard_damaged_log), .initial = "false",
      .summary = "At start, set aside a damaged log from its first bad byte on." },
    { "persistence", "save", NUMBERS(save_rules, INT32_MAX), .is_in_pairs = true, .initial = "",
      .access = KEVY_CHANGEABLE,
      .summary = "Seconds and changes, in pairs: a checkpoint also starts when a pair is reached." },

    { "feed", "enabled", BOOLEAN(feed_enabled), .initial = "false", .name = "feed_enabled",
      .summary = "Serve the change feed." },
    { "feed", "feed_buffer_size", SIZE(feed_buffer_bytes, 0), .initial = "64mb",
      .access = KEVY_CHANGEABLE,
      .summary = "The least log that each shard keeps for the feed's readers." },

#if !KEVY_SMALL
    { "replication", "replicaof", .kind = KEVY_SETTING_ENDPOINT, FIELD(replicaof), .initial = "",
      .alias = "slaveof",
      .summary = "The primary that this server is a replica of." },
    { "replication", "masteruser", SECRET(primary_user), .initial = "", .alias = "primaryuser",
      .access = KEVY_CHANGEABLE,
      .summary = "The user that a replica logs in to its primary as, if not the default one." },
    { "replication", "masterauth", SECRET(primary_auth), .initial = "", .alias = "primaryauth",
      .access = KEVY_CHANGEABLE,
      .summary = "The password that a replica gives its primary." },
    { "replication", "tls_replication", BOOLEAN(tls_replication), .initial = "false",
      .access = KEVY_CHANGEABLE,
      .summary = "Speak TLS to the primary." },
    { "replication", "replica_priority", INTEGER(replica_priority, 0, INT32_MAX), .initial = "100",
      .alias = "slave_priority", .access = KEVY_CHANGEABLE,
      .summary = "Sentinel promotes the replica with the lowest, but none with 0." },
    { "replication", "replica_announce_ip", ADDRESSES(replica_announce_ip), .initial = "",
      .alias = "slave_announce_ip", .access = KEVY_CHANGEABLE,
      .summary = "The address that a replica gives out, if not the one that its primary sees." },
    { "replication", "replica_announce_port", INTEGER(replica_announce_port, 0, UINT16_MAX),
      .initial = "0", .alias = "slave_announce_port", .access = KEVY_CHANGEABLE,
      .summary = "The port that it gives out, or 0 for its own." },
    { "replication", "repl_backlog_size", SIZE(repl_backlog_bytes, 1), .initial = "64mb",
      .access = KEVY_CHANGEABLE,
      .summary = "The least log that each shard keeps for replicas to resume from." },
    { "replication", "repl_lag_limit", SIZE(repl_lag_limit_bytes, 0), .initial = "4gb",
      .access = KEVY_CHANGEABLE,
      .summary = "The most log that each shard keeps beyond that for a replica that lags." },
    { "replication", "repl_timeout", INTEGER(repl_timeout_s, 1, INT32_MAX), .initial = "60",
      .access = KEVY_CHANGEABLE,
      .summary = "The seconds of silence after which either side gives up a link." },
    { "replication", "min_replicas_to_write", INTEGER(min_replicas_to_write, 0, INT32_MAX),
      .initial = "0", .alias = "min_slaves_to_write", .access = KEVY_CHANGEABLE,
      .summary = "A primary refuses writes while it has fewer good replicas than this." },
    { "replication", "min_replicas_max_lag", INTEGER(min_replicas_max_lag, 0, INT32_MAX),
      .initial = "10", .alias = "min_slaves_max_lag", .access = KEVY_CHANGEABLE,
      .summary = "A good replica has been heard from within this many seconds." },
#endif

    { "memory", "maxmemory", .kind = KEVY_SETTING_SIZE, FIELD(maxmemory_bytes),
      .max = KEVY_MIB * KEVY_GIB, .initial = "0", .access = KEVY_CHANGEABLE,
      .summary = "The most memory for the whole server, or 0 for no limit." },
    { "memory", "maxmemory_policy", CHOICE(maxmemory_policy, policies), .initial = "noeviction",
      .access = KEVY_CHANGEABLE,
      .summary = "Which keys are evicted at the limit; noeviction refuses writes instead." },
    { "memory", "maxmemory_samples", INTEGER(maxmemory_samples, 1, 64), .initial = "5",
      .access = KEVY_CHANGEABLE,
      .summary = "The keys that are examined for each one that is evicted." },
    { "memory", "lfu_log_factor", INTEGER(lfu_log_factor, 0, INT32_MAX), .initial = "10",
      .access = KEVY_CHANGEABLE,
      .summary = "The higher, the more uses it takes to raise a key's LFU counter." },
    { "memory", "lfu_decay_time", INTEGER(lfu_decay_minutes, 0, INT32_MAX), .initial = "1",
      .access = KEVY_CHANGEABLE,
      .summary = "The idle minutes that lower a key's LFU counter by one, or 0 for no decay." },

    { "tiering", "budget", .kind = KEVY_SETTING_SHARE, FIELD(tiering_budget), .initial = "0",
      .name = "tiering_budget", .access = KEVY_CHANGEABLE,
      .summary = "The memory past which cold values are served from disk, or 0 to keep all." },

    { "streams", "node_max_entries", INTEGER(stream_batch_entries, 0, INT64_MAX), .initial = "100",
      .name = "stream_node_max_entries", .access = KEVY_CHANGEABLE,
      .summary = "The most entries in a batch that trimming with ~ removes, or 0 for no limit." },
    { "streams", "node_max_bytes", SIZE(stream_batch_bytes, 0), .initial = "4kb",
      .name = "stream_node_max_bytes", .access = KEVY_CHANGEABLE,
      .summary = "The most bytes in such a batch, or 0 for no limit." },

#if !KEVY_SMALL
    { "monitoring", "slowlog_log_slower_than",
      INTEGER(command_logs[KEVY_SLOW].threshold, -1, INT64_MAX), .initial = "10000",
      .alias = "commandlog_execution_slower_than", .access = KEVY_CHANGEABLE,
      .summary = "The microseconds that put a command in the slow log; -1 logs none." },
    { "monitoring", "slowlog_max_len", INTEGER(command_logs[KEVY_SLOW].max_len, 0, INT64_MAX),
      .initial = "128", .alias = "commandlog_slow_execution_max_len", .access = KEVY_CHANGEABLE,
      .summary = "The entries that the slow log keeps." },
    { "monitoring", "commandlog_request_larger_than",
      INTEGER(command_logs[KEVY_LARGE_REQUEST].threshold, -1, INT64_MAX), .initial = "1048576",
      .access = KEVY_CHANGEABLE,
      .summary = "The bytes that put a request in the log of large ones; -1 logs none." },
    { "monitoring", "commandlog_large_request_max_len",
      INTEGER(command_logs[KEVY_LARGE_REQUEST].max_len, 0, INT64_MAX), .initial = "128",
      .access = KEVY_CHANGEABLE,
      .summary = "The entries that the log of large requests keeps." },
    { "monitoring", "commandlog_reply_larger_than",
      INTEGER(command_logs[KEVY_LARGE_REPLY].threshold, -1, INT64_MAX), .initial = "1048576",
      .access = KEVY_CHANGEABLE,
      .summary = "The bytes that put a reply in the log of large ones; -1 logs none." },
    { "monitoring", "commandlog_large_reply_max_len",
      INTEGER(command_logs[KEVY_LARGE_REPLY].max_len, 0, INT64_MAX), .initial = "128",
      .access = KEVY_CHANGEABLE,
      .summary = "The entries that the log of large replies keeps." },
    { "monitoring", "latency_monitor_threshold", INTEGER(spike_threshold_ms, 0, INT64_MAX),
      .initial = "0", .access = KEVY_CHANGEABLE,
      .summary = "The milliseconds from which LATENCY notes an event, or 0 for none." },
    { "monitoring", "latency_tracking", BOOLEAN(shows_latencies), .initial = "true",
      .access = KEVY_CHANGEABLE,
      .summary = "Show each command's percentiles and histogram." },
    { "monitoring", "latency_tracking_info_percentiles", NUMBERS(percentiles, 100),
      .initial = "50 99 99.9", .access = KEVY_CHANGEABLE,
      .summary = "The percentiles that INFO latencystats shows." },

    { "metrics", "bind", ADDRESSES(metrics_bind), .initial = "127.0.0.1", .name = "metrics_bind",
      .summary = "The addresses of the HTTP endpoint, which asks for no password." },
    { "metrics", "port", INTEGER(metrics_port, 0, UINT16_MAX), .initial = "0",
      .name = "metrics_port",
      .summary = "The HTTP port for /metrics, /healthz and /readyz, or 0 for none." },

    { "scripting", "busy_reply_threshold", INTEGER(busy_reply_threshold_ms, 0, INT32_MAX),
      .initial = "5000", .alias = "lua_time_limit", .access = KEVY_CHANGEABLE,
      .summary = "The milliseconds that a script runs before clients get BUSY, or 0 for never." },
    { "scripting", "lua_memory_limit", SIZE(lua_memory_limit_bytes, KEVY_MIB),
      .initial = "512mb", .access = KEVY_CHANGEABLE,
      .summary = "The most memory for each shard's Lua. A script that needs more is stopped." },

    { "log", "level", CHOICE(log_level, log_levels), .initial = "info",
      .name = "log_level", .config_name = "loglevel", .access = KEVY_CHANGEABLE,
      .summary = "The least serious messages that are written." },
    { "log", "output", PATH(log_output), .initial = "stderr", .name = "log_output",
      .summary = "Where messages go: stderr, stdout or a file." },
#endif
};
/* clang-format on */

_Static_assert(KEVY_COUNT_OF(settings) <= KEVY_MAX_SETTINGS, "raise KEVY_MAX_SETTINGS");

const struct kevy_setting *kevy_setting_at(size_t index)
{
    return index < KEVY_COUNT_OF(settings) ? &settings[index] : NULL;
}

bool kevy_setting_answers_to(const struct kevy_setting *setting, struct kevy_bytes name)
{
    return kevy_name_is(name, kevy_setting_name(setting)) || kevy_name_is(name, setting->alias) ||
           kevy_name_is(name, setting->config_name);
}

const struct kevy_setting *kevy_setting_find(const char *section, struct kevy_bytes name)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(settings); i++) {
        const struct kevy_setting *setting = &settings[i];

        if (section != NULL && strcmp(section, setting->section) != 0)
            continue;
        if (kevy_setting_answers_to(setting, name) ||
            (section != NULL && kevy_name_is(name, setting->key)))
            return setting;
    }
    return NULL;
}

const char *kevy_setting_name(const struct kevy_setting *setting)
{
    return setting->name != NULL ? setting->name : setting->key;
}

struct kevy_name kevy_setting_config_name(const struct kevy_setting *setting)
{
    const char *name = setting->config_name;

    return kevy_name_spell(name != NULL ? name : kevy_setting_name(setting), KEVY_AS_FLAG);
}
