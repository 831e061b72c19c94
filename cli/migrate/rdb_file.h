/* The sink that writes an RDB file. It takes each key whole, as the payload of DUMP. */
#ifndef CLI_MIGRATE_RDB_FILE_H
#define CLI_MIGRATE_RDB_FILE_H
#include "cli/migrate/link.h"
#include "cli/migrate/output.h"
#include "cli/migrate/sink.h"
#include "rdb/writer.h"

struct rdb_file {
    struct sink sink;
    struct output *output;
    struct kevy_rdb_writer writer;
    bool has_told_of_fields;
    bool has_left_out;

    /* For the owner to set. */
    bool only_core_types;
    unsigned db;
    uint64_t checksum; /* of all so far */
};

/* `loader` is "redis", "valkey", or NULL for a file that suits both as far as it can. Free the file
 * with kevy_rdb_writer_free(). */
enum kevy_status rdb_file_into(struct rdb_file *file, struct output *output, const char *loader,
                               struct kevy_error *error);

/* The header, and if there is a link the functions of its server. */
enum kevy_status rdb_file_begin(struct rdb_file *file, struct link *link);
void rdb_file_end(struct rdb_file *file);
#endif
