#include "values/row.h"

/* A shape is an entry whose key is a blob for each name, and whose value is this. */
struct shape_facts {
    uint64_t references : 56;
    uint64_t count : 8;
};

static struct kevy_entry *shape_of(struct kevy_bytes packed)
{
    uint64_t address = 0;

    memcpy(&address, packed.data, KEVY_SHAPE_ADDRESS_BYTES);
    return kevy_slot_entry(address);
}

static struct shape_facts facts_of(const struct kevy_entry *shape)
{
    struct shape_facts facts;

    memcpy(&facts, kevy_entry_after_key(shape), sizeof facts);
    return facts;
}

static uint64_t add_references(struct kevy_entry *shape, int change)
{
    struct shape_facts facts = facts_of(shape);

    facts.references += change;
    memcpy(kevy_entry_after_key(shape), &facts, sizeof facts);
    return facts.references;
}

struct kevy_row_reader kevy_row_reader_of(struct kevy_bytes packed)
{
    return (struct kevy_row_reader){
        kevy_reader_of(kevy_entry_key(shape_of(packed))),
        kevy_reader_of(kevy_bytes_after(packed, KEVY_SHAPE_ADDRESS_BYTES)),
    };
}

size_t kevy_row_count(struct kevy_bytes packed)
{
    return facts_of(shape_of(packed)).count;
}

bool kevy_row_get(struct kevy_bytes packed, struct kevy_bytes name, struct kevy_bytes *value_out)
{
    struct kevy_row_reader reader = kevy_row_reader_of(packed);
    struct kevy_bytes candidate;

    while (kevy_row_next(&reader, &candidate, value_out)) {
        if (kevy_bytes_equal(candidate, name))
            return true;
    }
    return false;
}

void kevy_row_unpack(struct kevy_bytes packed, struct kevy_row *row_out)
{
    row_out->shape = NULL;
    row_out->count = 0;
    row_out->bytes = 0;
    if (packed.len == 0)
        return;
    struct kevy_row_reader reader = kevy_row_reader_of(packed);

    row_out->shape = shape_of(packed);
    row_out->bytes = kevy_reader_rest(&reader.names).len + kevy_reader_rest(&reader.values).len;
    while (
        kevy_row_next(&reader, row_out->names + row_out->count, row_out->values + row_out->count))
        row_out->count++;
}

static size_t index_of(const struct kevy_row *row, struct kevy_bytes name)
{
    size_t index = 0;

    while (index < row->count && !kevy_bytes_equal(row->names[index], name))
        index++;
    return index;
}

bool kevy_row_set(struct kevy_row *row, struct kevy_bytes name, struct kevy_bytes value)
{
    size_t index = index_of(row, name);
    bool is_new = index == row->count;
    size_t bytes = row->bytes + kevy_blob_size(value);

    bytes = is_new ? bytes + kevy_blob_size(name) : bytes - kevy_blob_size(row->values[index]);
    if (index == KEVY_ROW_FIELDS_MAX || bytes > KEVY_ROW_BYTES_MAX)
        return false;
    if (is_new) {
        row->names[row->count++] = name;
        row->shape = NULL;
    }
    row->values[index] = value;
    row->bytes = bytes;
    return true;
}

bool kevy_row_delete(struct kevy_row *row, struct kevy_bytes name)
{
    size_t index = index_of(row, name);

    if (index == row->count)
        return false;
    row->bytes -= kevy_blob_size(name) + kevy_blob_size(row->values[index]);
    row->shape = NULL;
    row->count--;
    memmove(row->names + index, row->names + index + 1, (row->count - index) * sizeof name);
    memmove(row->values + index, row->values + index + 1, (row->count - index) * sizeof name);
    return true;
}

static struct kevy_bytes write_blobs(char *start, const struct kevy_bytes *blobs, size_t count)
{
    char *end = start;

    for (size_t i = 0; i < count; i++)
        end = kevy_write_blob(end, blobs[i]);
    return (struct kevy_bytes){ start, (size_t)(end - start) };
}

static struct kevy_entry *intern(struct kevy_table *shapes, struct kevy_bytes names, size_t count)
{
    struct shape_facts facts = { .count = count };
    struct kevy_entry_parts parts = { .key = names, .value = { (char *)&facts, sizeof facts } };
    uint64_t hash = kevy_xxh3(names, shapes->seed);
    struct kevy_spot spot;
    struct kevy_entry *shape = kevy_table_find(shapes, hash, names, &spot);

    if (shape != NULL)
        return shape;
    shape = kevy_entry_replace(shapes->heap, NULL, &parts);
    if (shape != NULL && kevy_table_insert(shapes, hash, shape, &spot) != KEVY_OK) {
        kevy_entry_release(shapes->heap, shape);
        return NULL;
    }
    return shape;
}

enum kevy_status kevy_row_pack(struct kevy_table *shapes, const struct kevy_row *row, char *room,
                               struct kevy_bytes *packed_out)
{
    struct kevy_entry *shape = row->shape;

    if (shape == NULL)
        shape = intern(shapes, write_blobs(room, row->names, row->count), row->count);
    if (shape == NULL)
        return KEVY_NO_MEMORY;
    add_references(shape, 1);
    memcpy(room, (void *)&shape, KEVY_SHAPE_ADDRESS_BYTES);
    struct kevy_bytes values =
        write_blobs(room + KEVY_SHAPE_ADDRESS_BYTES, row->values, row->count);

    *packed_out = (struct kevy_bytes){ room, KEVY_SHAPE_ADDRESS_BYTES + values.len };
    return KEVY_OK;
}

void kevy_row_release(struct kevy_table *shapes, struct kevy_bytes packed)
{
    struct kevy_entry *shape = shape_of(packed);
    struct kevy_bytes names = kevy_entry_key(shape);
    struct kevy_spot spot;

    if (add_references(shape, -1) > 0)
        return;
    kevy_table_find(shapes, kevy_xxh3(names, shapes->seed), names, &spot);
    kevy_table_remove(shapes, &spot);
    kevy_entry_release(shapes->heap, shape);
}
