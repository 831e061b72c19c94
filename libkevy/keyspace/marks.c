#include "keyspace/marks.h"

#include <stdlib.h>

#include "keyspace/keyspace.h"
#include "values/name_map.h"

struct watch {
    uint64_t id;
    uint64_t change_count;
};

struct place {
    struct kevy_waiter waiter;
    enum { VACANT, ASLEEP, CALLED, YIELDING } state;
};

struct kevy_marks_on_key {
    LIST_ENTRY(kevy_marks_on_key) link;
    struct kevy_bytes name; /* the map's copy */
    uint64_t change_count;
    struct kevy_buffer watches;
    struct kevy_buffer line; /* struct place: rivals together, and the oldest of them first */
    size_t stream_waiters;
    size_t group_readers;
    bool is_counted[KEVY_MARK_KINDS];
};

static struct kevy_marks_on_key *marks_of(const struct kevy_key *key)
{
    if (LIST_EMPTY(&key->db->marked))
        return NULL;
    return kevy_name_map_find_hashed(&key->db->marks, key->name, key->hash);
}

static struct kevy_marks_on_key *find_or_add(const struct kevy_key *key)
{
    struct kevy_marks_on_key *marks = marks_of(key);

    if (marks != NULL)
        return marks;
    marks = calloc(1, sizeof *marks);
    if (marks == NULL)
        return NULL;
    marks->name = kevy_name_map_add(&key->db->marks, key->name, marks);
    if (marks->name.data == NULL) {
        free(marks);
        return NULL;
    }
    LIST_INSERT_HEAD(&key->db->marked, marks, link);
    return marks;
}

static void drop(struct kevy_db *db, struct kevy_marks_on_key *marks)
{
    kevy_name_map_remove(&db->marks, marks->name);
    LIST_REMOVE(marks, link);
    kevy_buffer_free(&marks->watches);
    kevy_buffer_free(&marks->line);
    free(marks);
}

/* Follows every change to a key's marks. */
static void recount(struct kevy_db *db, struct kevy_marks_on_key *marks)
{
    const bool has[KEVY_MARK_KINDS] = {
        [KEVY_MARK_WATCH] = marks->watches.len > 0,
        [KEVY_MARK_WAITER] = marks->line.len > 0,
        [KEVY_MARK_GROUP_READER] = marks->group_readers > 0,
    };

    for (size_t kind = 0; kind < KEVY_MARK_KINDS; kind++) {
        db->keyspace->marked_counts[kind] += (uint64_t)has[kind] - marks->is_counted[kind];
        marks->is_counted[kind] = has[kind];
    }
}

enum kevy_status kevy_marks_watch(const struct kevy_key *key, uint64_t id)
{
    struct kevy_marks_on_key *marks = find_or_add(key);

    if (marks == NULL)
        return KEVY_NO_MEMORY;
    kevy_buffer_put(&marks->watches, &(struct watch){ id, marks->change_count },
                    sizeof(struct watch));
    recount(key->db, marks);
    return marks->watches.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static void drop_if_unused(struct kevy_db *db, struct kevy_marks_on_key *marks)
{
    recount(db, marks);
    if (marks->watches.len == 0 && marks->line.len == 0)
        drop(db, marks);
}

bool kevy_marks_end_watch(const struct kevy_key *key, uint64_t id)
{
    struct kevy_marks_on_key *marks = marks_of(key);
    size_t count = marks != NULL ? KEVY_ITEM_COUNT(&marks->watches, struct watch) : 0;

    for (size_t i = count; i > 0; i--) {
        struct watch *watches = KEVY_ITEMS(&marks->watches, struct watch);
        struct watch ended = watches[i - 1];
        uint64_t change_count = marks->change_count;

        if (ended.id != id)
            continue;
        watches[i - 1] = watches[count - 1];
        marks->watches.len -= sizeof ended;
        drop_if_unused(key->db, marks);
        return ended.change_count == change_count;
    }
    return false;
}

static size_t line_length(const struct kevy_marks_on_key *marks)
{
    return KEVY_ITEM_COUNT(&marks->line, struct place);
}

static struct place *place_at(const struct kevy_marks_on_key *marks, size_t index)
{
    return KEVY_ITEMS(&marks->line, struct place) + index;
}

/* Requests that share a position are ordered by id, the same way in every line. */
static bool is_ahead(const struct kevy_waiter *one, const struct kevy_waiter *other)
{
    if (one->rivalry != other->rivalry)
        return one->rivalry < other->rivalry;
    return one->since != other->since ? one->since < other->since : one->id < other->id;
}

static bool is_rival(const struct place *place, const struct kevy_waiter *waiter)
{
    return waiter->rivalry != 0 && place->waiter.rivalry == waiter->rivalry;
}

static void call(struct kevy_keyspace *keyspace, struct place *place)
{
    place->state = CALLED;
    kevy_buffer_put(&keyspace->called, &place->waiter.id, sizeof place->waiter.id);
}

bool kevy_marks_must_yield(const struct kevy_key *key, const struct kevy_waiter *waiter)
{
    const struct kevy_marks_on_key *marks = marks_of(key);

    for (size_t i = 0; marks != NULL && i < line_length(marks); i++) {
        const struct place *place = place_at(marks, i);

        if (!is_ahead(&place->waiter, waiter))
            break;
        if (place->state == CALLED && is_rival(place, waiter))
            return true;
    }
    return false;
}

/* After `waiter` has had its turn: calls the rivals that now have nobody to yield to. */
static void call_yielding(const struct kevy_key *key, struct kevy_marks_on_key *marks,
                          const struct kevy_waiter *waiter)
{
    for (size_t i = 0; i < line_length(marks); i++) {
        struct place *place = place_at(marks, i);

        if (place->state == CALLED && is_rival(place, waiter))
            return;
        if (place->state == YIELDING && is_rival(place, waiter))
            call(key->db->keyspace, place);
    }
}

/* One more waiter for each change: when that leaves it calls the next, if anything may be left. */
static void call_next(const struct kevy_key *key, struct kevy_marks_on_key *marks, uint64_t rivalry)
{
    enum kevy_type type = kevy_key_type(key);

    for (size_t i = 0; i < line_length(marks); i++) {
        struct place *place = place_at(marks, i);

        if (place->state != CALLED && place->waiter.rivalry == rivalry &&
            place->waiter.type == type) {
            call(key->db->keyspace, place);
            return;
        }
    }
}

/* Plain readers take nothing away, so all are called, but only one more of each group. All of a
 * group must hear that their stream is gone. */
static void call_stream_waiters(const struct kevy_key *key, struct kevy_marks_on_key *marks)
{
    bool is_stream = kevy_key_type(key) == KEVY_TYPE_STREAM;
    const struct kevy_waiter *last_called = &(struct kevy_waiter){ 0 };

    for (size_t i = 0; marks->stream_waiters > 0 && i < line_length(marks); i++) {
        struct place *place = place_at(marks, i);

        if (place->state == CALLED || place->waiter.type != KEVY_TYPE_STREAM)
            continue;
        if (is_stream ? !is_rival(place, last_called) : place->waiter.rivalry != 0) {
            call(key->db->keyspace, place);
            last_called = &place->waiter;
        }
    }
}

KEVY_RARE void kevy_marks_note_change(const struct kevy_key *key)
{
    struct kevy_marks_on_key *marks = marks_of(key);
    enum kevy_type type = kevy_key_type(key);

    if (marks == NULL)
        return;
    marks->change_count++;
    if (type == KEVY_TYPE_LIST || type == KEVY_TYPE_ZSET)
        call_next(key, marks, type);
    call_stream_waiters(key, marks);
}

void kevy_marks_call_stream_waiters(const struct kevy_key *key)
{
    struct kevy_marks_on_key *marks = marks_of(key);

    if (marks != NULL)
        call_stream_waiters(key, marks);
}

static bool is_group_reader(const struct kevy_waiter *waiter)
{
    return waiter->type == KEVY_TYPE_STREAM && waiter->rivalry != 0;
}

static struct place *take_place(struct kevy_db *db, struct kevy_marks_on_key *marks,
                                const struct kevy_waiter *waiter)
{
    size_t index = line_length(marks);

    while (index > 0 && !is_ahead(&place_at(marks, index - 1)->waiter, waiter))
        index--;
    if (index < line_length(marks) && place_at(marks, index)->waiter.id == waiter->id)
        return place_at(marks, index);
    if (kevy_buffer_extend(&marks->line, sizeof(struct place)) == NULL)
        return NULL;
    memmove(place_at(marks, index + 1), place_at(marks, index),
            (line_length(marks) - 1 - index) * sizeof(struct place));
    *place_at(marks, index) = (struct place){ *waiter, VACANT };
    marks->stream_waiters += waiter->type == KEVY_TYPE_STREAM;
    marks->group_readers += is_group_reader(waiter);
    recount(db, marks);
    return place_at(marks, index);
}

static enum kevy_status revert_place(struct kevy_piece_pool *pool, void *db,
                                     struct kevy_reader note)
{
    struct place noted = { 0 };
    struct kevy_key key;

    (void)pool;
    kevy_read_struct(&note, &noted, sizeof noted);
    KEVY_TRY(kevy_key_outline(db, kevy_reader_rest(&note), &key));
    if (noted.state == VACANT) {
        kevy_marks_remove(&key, noted.waiter.id);
        return KEVY_OK;
    }
    struct kevy_marks_on_key *marks = find_or_add(&key);
    struct place *place = marks != NULL ? take_place(db, marks, &noted.waiter) : NULL;

    if (place == NULL)
        return KEVY_NO_MEMORY;
    *place = noted;
    return KEVY_OK;
}

/* A first try that is undone comes again at another position, and would take a second place. */
static void note_place(const struct kevy_key *key, const struct place *place)
{
    struct kevy_journal *journal = key->db->keyspace->values.pool.journal;

    if (journal == NULL)
        return;
    struct kevy_buffer *note = kevy_journal_note(journal, revert_place, key->db);

    kevy_buffer_put(note, place, sizeof *place);
    kevy_buffer_append(note, key->name);
}

enum kevy_status kevy_marks_wait(const struct kevy_key *key, const struct kevy_waiter *waiter,
                                 bool must_return)
{
    struct kevy_marks_on_key *marks = find_or_add(key);
    struct place *place = marks != NULL ? take_place(key->db, marks, waiter) : NULL;

    if (place == NULL)
        return KEVY_NO_MEMORY;
    bool was_called = place->state == CALLED;

    note_place(key, place);
    place->state = must_return && kevy_marks_must_yield(key, waiter) ? YIELDING : ASLEEP;
    if (was_called)
        call_yielding(key, marks, waiter);
    return KEVY_OK;
}

static void remove_watches(struct kevy_marks_on_key *marks, uint64_t first_id, uint64_t last_id)
{
    struct watch *watches = KEVY_ITEMS(&marks->watches, struct watch);
    size_t kept = 0;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(&marks->watches, struct watch); i++) {
        if (watches[i].id < first_id || watches[i].id > last_id)
            watches[kept++] = watches[i];
    }
    marks->watches.len = kept * sizeof *watches;
}

/* One that was called passes the call on. */
static void leave_line(const struct kevy_key *key, struct kevy_marks_on_key *marks, size_t index)
{
    struct place left = *place_at(marks, index);

    note_place(key, &left);
    marks->line.len -= sizeof left;
    memmove(place_at(marks, index), place_at(marks, index + 1),
            (line_length(marks) - index) * sizeof left);
    marks->stream_waiters -= left.waiter.type == KEVY_TYPE_STREAM;
    marks->group_readers -= is_group_reader(&left.waiter);
    if (left.state == CALLED)
        call_yielding(key, marks, &left.waiter);
    if (left.waiter.rivalry != 0 && left.waiter.type == kevy_key_type(key))
        call_next(key, marks, left.waiter.rivalry);
}

static void remove_marks(const struct kevy_key *key, struct kevy_marks_on_key *marks,
                         uint64_t first_id, uint64_t last_id)
{
    remove_watches(marks, first_id, last_id);
    for (size_t i = line_length(marks); i > 0; i--) {
        uint64_t id = place_at(marks, i - 1)->waiter.id;

        if (id >= first_id && id <= last_id)
            leave_line(key, marks, i - 1);
    }
    drop_if_unused(key->db, marks);
}

void kevy_marks_remove(const struct kevy_key *key, uint64_t id)
{
    struct kevy_marks_on_key *marks = marks_of(key);

    if (marks != NULL)
        remove_marks(key, marks, id, id);
}

enum kevy_status kevy_marks_remove_range(struct kevy_db *db, uint64_t first_id, uint64_t last_id)
{
    struct kevy_key key;

    for (struct kevy_marks_on_key *next = LIST_FIRST(&db->marked); next != NULL;) {
        struct kevy_marks_on_key *marks = next;

        next = LIST_NEXT(marks, link);
        KEVY_TRY(kevy_key_outline(db, marks->name, &key));
        remove_marks(&key, marks, first_id, last_id);
    }
    return KEVY_OK;
}

enum kevy_status kevy_marks_note_all(struct kevy_db *db)
{
    struct kevy_marks_on_key *marks;
    struct kevy_key key;

    LIST_FOREACH(marks, &db->marked, link) {
        KEVY_TRY(kevy_key_outline(db, marks->name, &key));
        if (kevy_key_exists(&key))
            kevy_marks_note_change(&key);
    }
    return KEVY_OK;
}

void kevy_marks_close(struct kevy_db *db)
{
    for (struct kevy_marks_on_key *next = LIST_FIRST(&db->marked); next != NULL;) {
        struct kevy_marks_on_key *marks = next;

        next = LIST_NEXT(marks, link);
        drop(db, marks);
    }
    kevy_table_free(&db->marks);
}
