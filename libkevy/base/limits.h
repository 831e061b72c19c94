/* Every fixed limit that a user can meet. A test keeps docs/limits.md in step with this. */
#ifndef KEVY_BASE_LIMITS_H
#define KEVY_BASE_LIMITS_H
#include <stddef.h>

#define KEVY_KIB ((size_t)1 << 10)
#define KEVY_MIB ((size_t)1 << 20)
#define KEVY_GIB ((size_t)1 << 30)

/* For a message, of a limit that is defined as a plain number. */
#define KEVY_DIGITS_OF(limit) KEVY_SPELLING(limit)
#define KEVY_SPELLING(text) #text

#define KEVY_MAX_STRING_BYTES (512 * KEVY_MIB)       /* a key, a value, a field: any one argument */
#define KEVY_MAX_REQUEST_BYTES (KEVY_GIB + KEVY_MIB) /* the largest key with the largest value */
#define KEVY_MAX_REPLY_BYTES (2 * KEVY_GIB)          /* one shard's, to a command that only reads */
#define KEVY_MAX_TRANSACTION_GIB 2                   /* its commands; also its watched keys */
#define KEVY_MAX_INLINE_BYTES (64 * KEVY_KIB)
#define KEVY_MAX_ARGUMENTS (64 * KEVY_MIB)

/* Of a random sample with repeats, such as HRANDFIELD's with a negative count. */
#define KEVY_MAX_SAMPLE_PICKS KEVY_MIB
#define KEVY_MAX_SAMPLE_BYTES (128 * KEVY_MIB)

/* Of LCS: the product of the two lengths, each plus one. */
#define KEVY_MAX_LCS_CELLS (128 * KEVY_MIB)

#define KEVY_MAX_DOCUMENT_BYTES (64 * KEVY_MIB)  /* packed, which is about the size of its text */
#define KEVY_MAX_DOCUMENT_DEPTH 128              /* of arrays and objects within each other */
#define KEVY_MAX_SELECTED_BYTES (256 * KEVY_MIB) /* packed, by the paths of one JSON.GET */
#define KEVY_MAX_PATH_BYTES 4096
#define KEVY_MAX_SUM_DIGITS 308 /* before the point, which a client's floats can still hold */
#define KEVY_MAX_SUM_DECIMALS 1000

#define KEVY_MAX_FEED_COUNT 4096 /* the frames that one read examines */

#define KEVY_MAX_SCRIPT_STORE_BYTES (64 * KEVY_MIB) /* the bodies that EVALSHA can find */
#define KEVY_MAX_EVAL_SCRIPTS 500                   /* of those, that SCRIPT LOAD has not pinned */
#define KEVY_MAX_MSGPACK_DEPTH 16

#define KEVY_MAX_EVENT_BYTES (16 * KEVY_MIB) /* of one shard's that wait for a router */

/* Until a connection has given its password. */
#define KEVY_MAX_STRANGER_ARGUMENTS 10
#define KEVY_MAX_STRANGER_STRING_BYTES (16 * KEVY_KIB)
#define KEVY_MAX_STRANGER_OUTPUT_BYTES (16 * KEVY_KIB)

/* Of access control. */
#define KEVY_MAX_USERS_BYTES (16 * KEVY_MIB) /* the names, passwords and rules of all users */
#define KEVY_MAX_USER_KIB 256
#define KEVY_MAX_DENIALS 4096
#define KEVY_MAX_PASSWORD_BITS 4096 /* of ACL GENPASS */

/* Of the file of settings. */
#define KEVY_MAX_TOML_BYTES KEVY_MIB
#define KEVY_MAX_TOML_VALUES 4096
#define KEVY_MAX_TOML_DEPTH 16

/* Of the library's listener, and of the one for metrics. */
#define KEVY_MAX_VISITORS 64
#define KEVY_MAX_VISITOR_REQUEST_BYTES (16 * KEVY_MIB)
#define KEVY_MAX_HTTP_HEADER_BYTES (16 * KEVY_KIB)

/* Of what kevy-cli reads. */
#define KEVY_MAX_REPLY_DEPTH 256
#define KEVY_MAX_IMPORTED_DEPTH 100 /* of a line of JSON */
#define KEVY_MAX_SQL_DEPTH 63       /* of parentheses; also the casts of one value */
#define KEVY_MAX_SQL_PARAMETERS 999

#define KEVY_MAX_NAME_BYTES 1024 /* of an index, a table, a view or a user, or a prefix */

/* Of declarations, and of queries on them. */
enum {
    KEVY_MAX_INDEXES = 4096,
    KEVY_MAX_CONSTRAINTS = 256, /* the indexes that have ENFORCE */
    KEVY_MAX_COLUMNS = 64,      /* that one index stores, or searches for text */
    KEVY_MAX_PATH_COLUMNS = 8,
    KEVY_MAX_TABLES = 1024,
    KEVY_MAX_TABLE_COLUMNS = 2048,
    KEVY_MAX_TABLE_PATHS = 256,
    KEVY_MAX_ADVISED_SHAPES = 128,
    KEVY_REFUSALS_TO_DECLARE = 16, /* of one shape, for AUTODECLARE */
    KEVY_MAX_WEIGHT = 1000,
    KEVY_MAX_FILTERS = 32,
    KEVY_MAX_PAGE_ROWS = 10000,
    KEVY_MAX_VIEWS = 1024,
    KEVY_MAX_VIEW_LEAVES = 16,
    KEVY_MAX_VIEW_LEVELS = 8, /* of its tree, with the leaves */
    KEVY_MAX_TOP_ROWS = 1000, /* groups or matches, where no cursor goes on */
};

/* Of one MATCH. */
enum {
    KEVY_MAX_MATCH_ROWS = 1000,
    KEVY_MAX_MATCH_WORDS = 1024,
    KEVY_MAX_PHRASE_WORDS = 64,      /* of those, in all its phrases */
    KEVY_MAX_WIDE_WORDS = 64,        /* and those that may stand for several tokens */
    KEVY_MAX_MATCH_TOKENS = 1 << 20, /* that they all stand for */
    KEVY_MAX_TYPOS = 2,
};

/* Of vector indexes. */
enum {
    KEVY_MAX_DIMENSIONS = 65536,
    KEVY_MAX_M = 64,
    KEVY_MAX_BUILD_EF = 1024,
    KEVY_MAX_QUERY_EF = 4096,
};

/* Of time series. */
enum {
    KEVY_MAX_LABELS = 256, /* of one series; also those that a query filters by, or selects */
    KEVY_MAX_RULES = 32,   /* that one series is the source of */
    KEVY_MAX_LISTED_TIMES = 128,
    KEVY_MAX_AGGREGATORS = 16,
    KEVY_MAX_CHUNK_BYTES = 1 << 20,
    KEVY_MAX_EMPTY_BUCKETS = 1 << 20, /* that a range with EMPTY goes through */
};

/* Of graphs. */
enum {
    KEVY_MAX_EDGE_FIELDS = 128,
    KEVY_MAX_WALK_DEPTH = 64,
    KEVY_MAX_WALK_LABELS = 16,
    KEVY_MAX_WALK_EDGES = 100000,
};

enum {
    KEVY_DATABASES = 16,
    KEVY_SYSTEM_DB = KEVY_DATABASES, /* holds declarations, out of every client's reach */
    KEVY_SPACES,
    KEVY_MAX_SHARDS = 64, /* a set of shards is one 64-bit word */
    KEVY_MAX_ROUTERS = 16,
    KEVY_MAX_REPLICAS = 32,
    KEVY_MAX_LISTENERS = 32,
    KEVY_MAX_COMMANDS = 1024,         /* with subcommands and internal ones */
    KEVY_MAX_TRACKED_PREFIXES = 1024, /* of one connection */
};
#endif
