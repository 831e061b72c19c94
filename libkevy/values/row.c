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

static struct kevy_bytes names_of(struct kevy_bytes packed)
{
    return kevy_entry_key(shape_of(packed));
}

struct kevy_row_reader kevy_row_reader_of(struct kevy_bytes packed)
{
    struct kevy_bytes names = names_of(packed);

    return (struct kevy_row_reader){ names.data, names.data + names.len,
                                     packed.data + KEVY_SHAPE_ADDRESS_BYTES };
}

size_t kevy_row_count(struct kevy_bytes packed)
{
    return facts_of(shape_of(packed)).count;
}

bool kevy_row_get(struct kevy_bytes packed, struct kevy_bytes name, struct kevy_bytes *value_out)
{
    struct kevy_row_reader reader = kevy_row_reader_of(packed);
    struct kevy_bytes candidate;
    struct kevy_bytes value;

    while (kevy_row_next(&reader, &candidate, &value)) {
        if (kevy_bytes_equal(candidate, name)) {
            *value_out = value;
            return true;
        }
    }
    return false;
}

int64_t kevy_row_earliest_ms(struct kevy_bytes packed)
{
    int64_t earliest_ms;

    memcpy(&earliest_ms, packed.data + packed.len - sizeof earliest_ms, sizeof earliest_ms);
    return earliest_ms;
}

bool kevy_row_splice(struct kevy_bytes packed, struct kevy_bytes old, struct kevy_bytes value,
                     char *room, struct kevy_bytes *packed_out)
{
    size_t end = (size_t)(old.data + old.len - packed.data);
    struct kevy_bytes before = { packed.data, end - kevy_blob_size(old) };
    struct kevy_bytes after = kevy_bytes_after(packed, end);

    *packed_out = (struct kevy_bytes){ room, before.len + kevy_blob_size(value) + after.len };
    if (names_of(packed).len + packed_out->len > KEVY_ROW_BYTES_MAX)
        return false;
    kevy_bytes_copy(kevy_write_blob(kevy_bytes_copy(room, before), value), after);
    return true;
}

static void clear(struct kevy_row *row)
{
    row->shape = NULL;
    row->count = 0;
    row->bytes = 0;
    row->deadline_count = 0;
}

/* `rest` is what follows the values. */
static void read_deadlines(struct kevy_row *row, struct kevy_reader *rest)
{
    for (size_t i = 0; i < row->count; i++) {
        row->deadlines_ms[i] = (int64_t)kevy_read_varint(rest);
        row->deadline_count += row->deadlines_ms[i] != 0;
    }
}

void kevy_row_unpack(struct kevy_bytes packed, struct kevy_row *row_out)
{
    clear(row_out);
    if (packed.len == 0)
        return;
    struct kevy_row_reader reader = kevy_row_reader_of(packed);
    const char *first_value = reader.value;
    size_t count = 0;

    while (kevy_row_next(&reader, row_out->names + count, row_out->values + count))
        count++;
    struct kevy_reader rest = { .at = reader.value, .end = packed.data + packed.len };

    row_out->shape = shape_of(packed);
    row_out->count = count;
    row_out->bytes = names_of(packed).len + (size_t)(reader.value - first_value);
    if (kevy_reader_has_more(&rest))
        read_deadlines(row_out, &rest);
}

size_t kevy_row_index(const struct kevy_row *row, struct kevy_bytes name)
{
    size_t index = 0;

    while (index < row->count && !kevy_bytes_equal(row->names[index], name))
        index++;
    return index;
}

bool kevy_row_set(struct kevy_row *row, size_t index, struct kevy_bytes name,
                  struct kevy_bytes value)
{
    bool is_new = index == row->count;
    size_t bytes = row->bytes + kevy_blob_size(value);

    bytes = is_new ? bytes + kevy_blob_size(name) : bytes - kevy_blob_size(row->values[index]);
    if (index == KEVY_ROW_FIELDS_MAX || bytes > KEVY_ROW_BYTES_MAX)
        return false;
    if (is_new) {
        row->names[row->count++] = name;
        row->deadlines_ms[index] = 0;
        row->shape = NULL;
    }
    row->values[index] = value;
    row->bytes = bytes;
    return true;
}

void kevy_row_delete(struct kevy_row *row, size_t index)
{
    size_t later = --row->count - index;

    row->bytes -= kevy_blob_size(row->names[index]) + kevy_blob_size(row->values[index]);
    row->shape = NULL;
    memmove(row->names + index, row->names + index + 1, later * sizeof *row->names);
    memmove(row->values + index, row->values + index + 1, later * sizeof *row->values);
    if (row->deadline_count == 0)
        return;
    row->deadline_count -= row->deadlines_ms[index] != 0;
    memmove(row->deadlines_ms + index, row->deadlines_ms + index + 1, later * sizeof(int64_t));
}

void kevy_row_set_deadline(struct kevy_row *row, size_t index, int64_t deadline_ms)
{
    if (deadline_ms == kevy_row_deadline_ms(row, index))
        return;
    if (row->deadline_count == 0)
        memset(row->deadlines_ms, 0, row->count * sizeof *row->deadlines_ms);
    row->deadline_count += (size_t)(deadline_ms != 0) - (row->deadlines_ms[index] != 0);
    row->deadlines_ms[index] = deadline_ms;
}

/* Returns how many bytes it wrote. */
static size_t write_deadlines(char *start, const struct kevy_row *row)
{
    int64_t earliest_ms = INT64_MAX;
    char *end = start;

    for (size_t i = 0; i < row->count; i++) {
        end = kevy_write_varint(end, (uint64_t)row->deadlines_ms[i]);
        if (row->deadlines_ms[i] != 0 && row->deadlines_ms[i] < earliest_ms)
            earliest_ms = row->deadlines_ms[i];
    }
    memcpy(end, &earliest_ms, sizeof earliest_ms);
    return (size_t)(end - start) + sizeof earliest_ms;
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
    struct kevy_entry_parts parts = { .key = names, .value = KEVY_BYTES_OF_STRUCT(facts) };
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
    if (row->deadline_count > 0)
        packed_out->len += write_deadlines(room + packed_out->len, row);
    return KEVY_OK;
}

/* It may have been replaced there by a twin. */
static void unlist(struct kevy_table *shapes, const struct kevy_entry *shape)
{
    struct kevy_bytes names = kevy_entry_key(shape);
    struct kevy_spot spot;

    if (kevy_table_find(shapes, kevy_xxh3(names, shapes->seed), names, &spot) == shape)
        kevy_table_remove(shapes, &spot);
}

void kevy_row_release(struct kevy_table *shapes, struct kevy_bytes packed)
{
    struct kevy_entry *shape = shape_of(packed);

    if (add_references(shape, -1) > 0)
        return;
    unlist(shapes, shape);
    kevy_entry_release(shapes->heap, shape);
}

void kevy_row_compact(struct kevy_table *shapes, struct kevy_bytes packed)
{
    struct kevy_entry *shape = shape_of(packed);

    if (!kevy_heap_is_stray(shapes->heap, shape, kevy_entry_size(shape)))
        return;
    unlist(shapes, shape);
    struct kevy_entry *twin = intern(shapes, kevy_entry_key(shape), facts_of(shape).count);

    if (twin == NULL)
        return;
    add_references(twin, 1);
    kevy_row_release(shapes, packed);
    memcpy((char *)packed.data, (void *)&twin, KEVY_SHAPE_ADDRESS_BYTES);
}

/* The names come together, ahead of the values, which is what compresses best. */
void kevy_row_save(struct kevy_bytes packed, struct kevy_buffer *out)
{
    kevy_put_blob(out, names_of(packed));
    kevy_buffer_append(out, kevy_bytes_after(packed, KEVY_SHAPE_ADDRESS_BYTES));
}

bool kevy_row_load(struct kevy_bytes saved, struct kevy_row *row_out)
{
    struct kevy_reader rest = kevy_reader_of(saved);
    struct kevy_reader names = kevy_reader_of(kevy_read_blob(&rest));

    clear(row_out);
    while (kevy_reader_has_more(&names)) {
        struct kevy_bytes name = kevy_read_blob(&names);

        if (!kevy_row_set(row_out, row_out->count, name, kevy_read_blob(&rest)))
            return false;
    }
    if (kevy_reader_has_more(&rest))
        read_deadlines(row_out, &rest);
    return !names.failed && !rest.failed;
}
