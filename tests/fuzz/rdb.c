/* Redis's formats: files, which a primary sends too, and the payloads of DUMP. */
#include <stdlib.h>

#include "base/hash.h"
#include "rdb/dump.h"
#include "rdb/payload.h"
#include "rdb/reader.h"
#include "rdb/rebuilder.h"
#include "tests/fuzz/lines.h"
#include "tests/fuzz/probe.h"

static enum kevy_status add_to_digest(void *digest, const struct kevy_rdb_command *command)
{
    for (size_t i = 0; i < command->argc; i++)
        *(uint64_t *)digest = kevy_xxh3(command->argv[i], *(uint64_t *)digest + command->db);
    return KEVY_OK;
}

/* Gives the reader all at once, or else only as much as it asks for. */
static enum kevy_status read_file(struct kevy_bytes file, bool is_whole, uint64_t *digest)
{
    struct kevy_error error;
    struct kevy_rdb_rebuilder rebuilder = kevy_rdb_rebuilder_for(add_to_digest, digest, &error);
    struct kevy_rdb_reader reader = { &rebuilder.sink, .error = &error };
    enum kevy_status status;

    do {
        size_t len = is_whole ? file.len : kevy_min(file.len, reader.wanted);
        struct kevy_bytes part = exact_copy((struct kevy_bytes){ file.data, len });
        struct kevy_bytes rest = part;

        status = kevy_rdb_read(&reader, &rest);
        if (status == KEVY_NOT_FOUND && len == file.len)
            status = kevy_rdb_refuse_end(&reader, rest);
        file = kevy_bytes_after(file, len - rest.len);
        free((void *)part.data);
    } while (status == KEVY_NOT_FOUND);
    kevy_rdb_rebuilder_free(&rebuilder);
    kevy_rdb_reader_free(&reader);
    return status;
}

/* The sink has had everything before the checksum comes, so this needs no sealing. */
static void run_file(struct kevy_bytes file)
{
    uint64_t digests[2] = { 0 };

    EXPECT(read_file(file, true, &digests[0]) == read_file(file, false, &digests[1]));
    EXPECT(digests[0] == digests[1]);
}

const struct target rdb_target = { "rdb", .run = run_file };

/* A byte for the version, and the payload without its seal. */
static void run_payload(struct kevy_bytes input)
{
    struct kevy_reader reader = kevy_reader_of(input);
    unsigned version = kevy_read_byte(&reader);
    struct kevy_buffer payload = { 0 };
    struct rig rig = { 0 };

    kevy_buffer_append(&payload, kevy_reader_rest(&reader));
    kevy_rdb_seal(&payload, version);
    rig_open(&rig, 1);
    RIG_RUN(&rig, KEVY_BYTES("RESTORE"), KEVY_BYTES("k"), KEVY_BYTES("0"),
            kevy_buffer_bytes(&payload));
    probe_keys(&rig);
    EXPECT(rig.failure != KEVY_CORRUPT);
    rig_close(&rig);
    kevy_buffer_free(&payload);
}

static enum kevy_status take_payload(void *sink, uint64_t place, struct kevy_key *key)
{
    struct kevy_buffer payload = { 0 };
    struct kevy_buffer input = { 0 };

    (void)place;
    EXPECT(kevy_rdb_dump(key, &payload) == KEVY_OK);
    struct kevy_bytes value = kevy_rdb_unseal(kevy_buffer_bytes(&payload));

    kevy_buffer_put(&input, value.data + value.len, 1);
    kevy_buffer_append(&input, value);
    sink_take_buffer(sink, &input);
    kevy_buffer_free(&payload);
    return KEVY_OK;
}

static void derive_payloads(struct kevy_bytes script, struct sink *sink)
{
    struct rig rig = { 0 };

    lines_run_alone(&rig, script);
    rig_each_key(&rig, take_payload, sink);
    rig_close(&rig);
}

const struct target dump_target = { "dump", run_payload, .derive = derive_payloads };
