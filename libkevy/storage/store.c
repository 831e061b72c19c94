/* Reading and writing the records of a store. */
#include "storage/store.h"

#include <endian.h>
#include <zstd.h>

#include "base/hash.h"
#include "storage/store_parts.h"

enum { COMPRESSION_LEVEL = 1 };

/* Big-endian, so that LMDB's byte order is the order of addresses. */
struct stored_address {
    uint64_t id;
    uint64_t hash;
};

/* In a batch, followed by the record: a checksum, then a zstd frame. No record means removal. */
struct change {
    struct kevy_address address;
    size_t record_bytes;
};

enum kevy_status kevy_store_fail(const struct kevy_store *store, const char *flaw,
                                 struct kevy_error *error)
{
    return kevy_error_set(error, KEVY_CORRUPT,
                          "%s is damaged: %s. Restore the data directory from a backup",
                          store->path.text, flaw);
}

enum kevy_status kevy_store_status(const struct kevy_store *store, int code, const char *verb,
                                   struct kevy_error *error)
{
    switch (code) {
    case MDB_SUCCESS:
        return KEVY_OK;
    case MDB_NOTFOUND:
        return KEVY_NOT_FOUND;
    case MDB_CORRUPTED:
    case MDB_PAGE_NOTFOUND:
    case MDB_INVALID:
    case MDB_INCOMPATIBLE:
    case MDB_VERSION_MISMATCH:
        return kevy_store_fail(store, mdb_strerror(code), error);
    default:
        /* Like a lack of memory, a panic ends only when the store is opened anew. */
        return kevy_error_set(error, code == MDB_PANIC ? KEVY_NO_MEMORY : KEVY_IO,
                              "cannot %s %s: %s", verb, store->path.text, mdb_strerror(code));
    }
}

static uint64_t checksum_of(const struct kevy_store *store, struct kevy_address address,
                            struct kevy_bytes compressed)
{
    uint64_t state = store->seed ^ address.id;

    return kevy_xxh3(compressed, kevy_random(&state) ^ address.hash ^ address.shelf);
}

/* Runs one cursor operation in `transaction`, and moves `address` to what it found. */
static int find(const struct kevy_store *store, MDB_txn *transaction, MDB_cursor_op operation,
                struct kevy_address *address, MDB_val *record_out)
{
    struct stored_address stored = { htobe64(address->id), htobe64(address->hash) };
    MDB_val key = { sizeof stored, &stored };
    MDB_cursor *cursor;
    int code = mdb_cursor_open(transaction, store->shelves[address->shelf], &cursor);

    if (code != MDB_SUCCESS)
        return code;
    code = mdb_cursor_get(cursor, &key, record_out, operation);
    if (code == MDB_SUCCESS && key.mv_size != sizeof stored)
        code = MDB_CORRUPTED;
    if (code == MDB_SUCCESS) {
        memmove(&stored, key.mv_data, sizeof stored);
        address->id = be64toh(stored.id);
        address->hash = be64toh(stored.hash);
    }
    mdb_cursor_close(cursor);
    return code;
}

static int begin_read(struct kevy_store *store, MDB_txn **transaction_out)
{
    *transaction_out = store->view;
    if (store->view != NULL)
        return MDB_SUCCESS;
    pthread_rwlock_rdlock(&store->replacing);
    int code = mdb_txn_begin(store->env, NULL, MDB_RDONLY, transaction_out);

    if (code != MDB_SUCCESS)
        pthread_rwlock_unlock(&store->replacing);
    return code;
}

static void end_read(struct kevy_store *store, MDB_txn *transaction)
{
    if (store->view != NULL)
        return;
    mdb_txn_abort(transaction);
    pthread_rwlock_unlock(&store->replacing);
}

static enum kevy_status locate(struct kevy_store *store, MDB_cursor_op operation,
                               struct kevy_address *address, struct kevy_error *error)
{
    MDB_txn *transaction;
    MDB_val record;
    int code = begin_read(store, &transaction);

    if (code == MDB_SUCCESS) {
        code = find(store, transaction, operation, address, &record);
        end_read(store, transaction);
    }
    return kevy_store_status(store, code, "read", error);
}

enum kevy_status kevy_store_seek(struct kevy_store *store, struct kevy_address *address,
                                 struct kevy_error *error)
{
    return locate(store, MDB_SET_RANGE, address, error);
}

enum kevy_status kevy_store_unused_id(struct kevy_store *store, enum kevy_shelf shelf,
                                      uint64_t *id_out, struct kevy_error *error)
{
    struct kevy_address last = { .shelf = shelf };
    enum kevy_status status = locate(store, MDB_LAST, &last, error);

    *id_out = last.id + 1;
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status unpack(struct kevy_store_reader *reader, struct kevy_address address,
                               MDB_val record, struct kevy_buffer *content,
                               struct kevy_error *error)
{
    uint64_t checksum;

    if (record.mv_size < sizeof checksum)
        return kevy_store_fail(reader->store, "a record is cut short", error);
    struct kevy_bytes compressed =
        kevy_bytes_after((struct kevy_bytes){ record.mv_data, record.mv_size }, sizeof checksum);

    memcpy(&checksum, record.mv_data, sizeof checksum);
    if (checksum != checksum_of(reader->store, address, compressed))
        return kevy_store_fail(reader->store, "a record fails its checksum", error);
    size_t len = ZSTD_getFrameContentSize(compressed.data, compressed.len);

    if (reader->decompressor == NULL)
        reader->decompressor = ZSTD_createDCtx();
    content->len = 0;
    if (reader->decompressor == NULL || kevy_buffer_extend(content, len) == NULL)
        return kevy_error_no_memory(error);
    if (ZSTD_decompressDCtx(reader->decompressor, content->data, len, compressed.data,
                            compressed.len) != len)
        return kevy_store_fail(reader->store, "a record cannot be decompressed", error);
    return KEVY_OK;
}

/* Without a reader it only expects the record. */
static enum kevy_status visit(struct kevy_store *store, struct kevy_store_reader *reader,
                              struct kevy_address *address, struct kevy_buffer *content,
                              struct kevy_error *error)
{
    struct kevy_address found = *address;
    MDB_txn *transaction;
    MDB_val record = { 0 };

    KEVY_TRY(kevy_store_status(store, begin_read(store, &transaction), "read", error));
    enum kevy_status status = kevy_store_status(
        store, find(store, transaction, MDB_SET_RANGE, &found, &record), "read", error);

    if (status == KEVY_OK && found.id != address->id)
        status = KEVY_NOT_FOUND;
    if (status == KEVY_OK) {
        *address = found;
        if (reader != NULL)
            status = unpack(reader, found, record, content, error);
        else if (!kevy_file_expect((struct kevy_bytes){ record.mv_data, record.mv_size }))
            status = KEVY_ABORTED;
    }
    end_read(store, transaction);
    return status;
}

enum kevy_status kevy_store_read(struct kevy_store_reader *reader, struct kevy_address *address,
                                 struct kevy_buffer *content, struct kevy_error *error)
{
    return visit(reader->store, reader, address, content, error);
}

enum kevy_status kevy_store_expect(struct kevy_store *store, struct kevy_address address,
                                   struct kevy_error *error)
{
    return visit(store, NULL, &address, NULL, error);
}

void kevy_store_reader_free(struct kevy_store_reader *reader)
{
    ZSTD_freeDCtx(reader->decompressor);
    reader->decompressor = NULL;
}

void kevy_store_put(struct kevy_store_batch *batch, struct kevy_address address,
                    struct kevy_bytes content)
{
    struct change change = { .address = address };
    size_t room = ZSTD_compressBound(content.len);
    char *start = kevy_buffer_reserve(&batch->changes, sizeof change + sizeof(uint64_t) + room);

    if (batch->compressor == NULL)
        batch->compressor = ZSTD_createCCtx();
    batch->changes.failed |= batch->compressor == NULL;
    if (batch->changes.failed)
        return;
    char *frame = start + sizeof change + sizeof(uint64_t);
    size_t len = ZSTD_compressCCtx(batch->compressor, frame, room, content.data, content.len,
                                   COMPRESSION_LEVEL);

    batch->changes.failed = ZSTD_isError(len);
    if (batch->changes.failed)
        return;
    uint64_t checksum = checksum_of(batch->store, address, (struct kevy_bytes){ frame, len });

    change.record_bytes = sizeof checksum + len;
    memcpy(start, &change, sizeof change);
    memcpy(start + sizeof change, &checksum, sizeof checksum);
    kevy_buffer_end_at(&batch->changes, frame + len);
    batch->count++;
}

enum kevy_status kevy_store_put_copy(struct kevy_store_batch *batch, struct kevy_store *source,
                                     struct kevy_address *address, struct kevy_error *error)
{
    MDB_txn *transaction;
    MDB_val record = { 0 };
    int code = begin_read(source, &transaction);

    KEVY_TRY(kevy_store_status(source, code, "read", error));
    code = find(source, transaction, MDB_SET_RANGE, address, &record);
    if (code == MDB_SUCCESS) {
        kevy_buffer_put(&batch->changes, &(struct change){ *address, record.mv_size },
                        sizeof(struct change));
        kevy_buffer_put(&batch->changes, record.mv_data, record.mv_size);
        batch->count++;
    }
    end_read(source, transaction);
    return kevy_store_status(source, code, "read", error);
}

void kevy_store_put_manifest(struct kevy_store_batch *batch, const struct kevy_manifest *manifest)
{
    kevy_store_put(batch, (struct kevy_address){ .shelf = KEVY_SHELF_MANIFEST },
                   (struct kevy_bytes){ (const char *)manifest, sizeof *manifest });
    batch->has_manifest = true;
}

uint64_t kevy_store_manifest_version(const struct kevy_store *store)
{
    return store->manifest_commits + 1;
}

void kevy_store_remove(struct kevy_store_batch *batch, struct kevy_address address)
{
    struct change change = { .address = address };

    kevy_buffer_put(&batch->changes, &change, sizeof change);
    batch->count++;
}

static int apply_changes(const struct kevy_store_batch *batch, MDB_txn *transaction)
{
    struct change change;
    int code = MDB_SUCCESS;

    for (size_t at = 0; at < batch->changes.len && code == MDB_SUCCESS;
         at += sizeof change + change.record_bytes) {
        memcpy(&change, batch->changes.data + at, sizeof change);
        struct stored_address stored = { htobe64(change.address.id), htobe64(change.address.hash) };
        MDB_val key = { sizeof stored, &stored };
        MDB_val record = { change.record_bytes, batch->changes.data + at + sizeof change };
        MDB_dbi shelf = batch->store->shelves[change.address.shelf];

        code = change.record_bytes > 0 ? mdb_put(transaction, shelf, &key, &record, 0)
                                       : mdb_del(transaction, shelf, &key, NULL);
        if (code == MDB_NOTFOUND)
            code = MDB_SUCCESS;
    }
    return code;
}

int kevy_store_finish(MDB_txn *transaction, int code)
{
    if (code == MDB_SUCCESS)
        return mdb_txn_commit(transaction);
    mdb_txn_abort(transaction);
    return code;
}

enum kevy_status kevy_store_commit(struct kevy_store_batch *batch, struct kevy_error *error)
{
    MDB_txn *transaction;

    if (batch->changes.failed)
        return kevy_error_no_memory(error);
    if (batch->count == 0)
        return KEVY_OK;

    /* The view of a process that was killed would keep every freed page from being used again. */
    mdb_reader_check(batch->store->env, NULL);
    int code = mdb_txn_begin(batch->store->env, NULL, 0, &transaction);

    if (code == MDB_SUCCESS)
        code = kevy_store_finish(transaction, apply_changes(batch, transaction));
    KEVY_TRY(kevy_store_status(batch->store, code, "write", error));
    batch->store->manifest_commits += batch->has_manifest;
    batch->changes.len = 0;
    batch->count = 0;
    batch->has_manifest = false;
    return KEVY_OK;
}

void kevy_store_batch_free(struct kevy_store_batch *batch)
{
    ZSTD_freeCCtx(batch->compressor);
    kevy_buffer_free(&batch->changes);
    *batch = (struct kevy_store_batch){ .store = batch->store };
}

static enum kevy_status decode_manifest(struct kevy_store *store, struct kevy_bytes content,
                                        struct kevy_manifest *manifest, struct kevy_error *error)
{
    *manifest = (struct kevy_manifest){ 0 };
    memcpy(manifest, content.data, kevy_min(content.len, sizeof *manifest));
    KEVY_TRY(kevy_format_check(manifest->version, store->path.text, error));
    bool is_valid = content.len == sizeof *manifest;

    for (int db = 0; db < KEVY_SPACES; db++)
        is_valid &= manifest->spaces[db].run_count <= KEVY_MAX_RUNS;
    return is_valid ? KEVY_OK : kevy_store_fail(store, "its manifest is malformed", error);
}

enum kevy_status kevy_store_read_manifest(struct kevy_store_reader *reader,
                                          struct kevy_manifest *manifest_out,
                                          struct kevy_error *error)
{
    struct kevy_address address = { .shelf = KEVY_SHELF_MANIFEST };
    struct kevy_buffer content = { 0 };
    enum kevy_status status = kevy_store_read(reader, &address, &content, error);

    if (status == KEVY_OK || status == KEVY_NOT_FOUND)
        status = decode_manifest(reader->store, kevy_buffer_bytes(&content), manifest_out, error);
    kevy_buffer_free(&content);
    return status;
}
