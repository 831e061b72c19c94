#include "values/packed_set.h"

enum { WIDTH_AT = 0, INTEGERS_AT = 1, COUNT_AT = 1, TEXTS_AT = 2 };

/* Where a member is or would go. */
struct place {
    bool exists;
    size_t offset;
};

static size_t width_of(struct kevy_bytes packed)
{
    return packed.len > 0 ? (uint8_t)packed.data[WIDTH_AT] : 1;
}

size_t kevy_packed_set_count(struct kevy_bytes packed)
{
    if (width_of(packed) == 0)
        return (uint8_t)packed.data[COUNT_AT];
    return packed.len > 0 ? (packed.len - INTEGERS_AT) / width_of(packed) : 0;
}

static inline int64_t integer_at(struct kevy_bytes packed, size_t index)
{
    const char *start = packed.data + INTEGERS_AT + index * width_of(packed);
    size_t width = width_of(packed);
    uint64_t bits = 0;

    /* A word that ends with the integer is quicker to read than its bytes. */
    if (start + width >= packed.data + sizeof bits) {
        memcpy(&bits, start + width - sizeof bits, sizeof bits);
    } else {
        for (size_t i = 0; i < width; i++)
            bits = bits >> 8 | (uint64_t)(uint8_t)start[i] << 56;
    }
    return (int64_t)bits >> (64 - 8 * width);
}

static struct kevy_reader texts_of(struct kevy_bytes packed)
{
    return kevy_reader_of(kevy_bytes_after(packed, TEXTS_AT));
}

static struct place find_integer(struct kevy_bytes packed, int64_t number)
{
    size_t count = kevy_packed_set_count(packed);
    size_t low = 0;

    if (count == 0 || integer_at(packed, count - 1) < number)
        return (struct place){ false, INTEGERS_AT + count * width_of(packed) };
    /* Without a branch, which could not be predicted. */
    for (; count > 1; count -= count / 2)
        low += integer_at(packed, low + count / 2 - 1) < number ? count / 2 : 0;
    return (struct place){ integer_at(packed, low) == number,
                           INTEGERS_AT + low * width_of(packed) };
}

static struct place find_text(struct kevy_bytes packed, struct kevy_bytes member)
{
    for (struct kevy_reader texts = texts_of(packed); kevy_reader_has_more(&texts);) {
        size_t offset = (size_t)(texts.at - packed.data);

        if (kevy_bytes_equal(kevy_read_blob(&texts), member))
            return (struct place){ true, offset };
    }
    return (struct place){ false, packed.len };
}

static struct place find(struct kevy_bytes packed, struct kevy_bytes member)
{
    int64_t number;

    if (width_of(packed) == 0)
        return find_text(packed, member);
    return kevy_parse_integer(member, &number) ? find_integer(packed, number) : (struct place){ 0 };
}

bool kevy_packed_set_has(struct kevy_bytes packed, struct kevy_bytes member)
{
    return find(packed, member).exists;
}

struct kevy_bytes kevy_packed_set_member(struct kevy_bytes packed, size_t index,
                                         char digits[KEVY_INTEGER_TEXT_MAX])
{
    if (width_of(packed) != 0)
        return kevy_integer_text(digits, integer_at(packed, index));
    struct kevy_reader texts = texts_of(packed);

    for (; index > 0; index--)
        kevy_read_blob(&texts);
    return kevy_read_blob(&texts);
}

void kevy_packed_set_visit(struct kevy_bytes packed, kevy_field_visitor *visit, void *context)
{
    size_t count = kevy_packed_set_count(packed);
    char digits[KEVY_INTEGER_TEXT_MAX];

    if (width_of(packed) == 0) {
        for (struct kevy_reader texts = texts_of(packed); kevy_reader_has_more(&texts);)
            visit(context, kevy_read_blob(&texts), KEVY_BYTES(""));
        return;
    }
    for (size_t i = 0; i < count; i++)
        visit(context, kevy_packed_set_member(packed, i, digits), KEVY_BYTES(""));
}

void kevy_set_draft_start(struct kevy_set_draft *draft, struct kevy_bytes packed)
{
    draft->data[WIDTH_AT] = 1;
    draft->len = kevy_max(packed.len, INTEGERS_AT);
    kevy_bytes_copy(draft->data, packed);
}

static void append_text(void *context, struct kevy_bytes member, struct kevy_bytes value)
{
    struct kevy_set_draft *draft = context;

    (void)value;
    draft->len = (size_t)(kevy_write_blob(draft->data + draft->len, member) - draft->data);
    draft->data[COUNT_AT] = (char)((uint8_t)draft->data[COUNT_AT] + 1);
}

/* Gives a set of integers a greater width, or none. */
static void change_width(struct kevy_set_draft *draft, size_t width)
{
    char copy[INTEGERS_AT + KEVY_PACKED_INTEGERS_MAX * sizeof(int64_t)];
    struct kevy_bytes old = { memcpy(copy, draft->data, draft->len), draft->len };

    draft->data[WIDTH_AT] = (char)width;
    if (width == 0) {
        draft->data[COUNT_AT] = 0;
        draft->len = TEXTS_AT;
        kevy_packed_set_visit(old, append_text, draft);
        return;
    }
    draft->len = INTEGERS_AT;
    for (size_t i = 0; i < kevy_packed_set_count(old); i++, draft->len += width)
        memcpy(draft->data + draft->len, &(int64_t){ integer_at(old, i) }, width);
}

static bool add_integer(struct kevy_set_draft *draft, int64_t number)
{
    size_t width = kevy_max(sizeof number - (size_t)__builtin_clrsbll(number) / 8,
                            width_of(kevy_set_draft_bytes(draft)));

    if (width != width_of(kevy_set_draft_bytes(draft)))
        change_width(draft, width);
    struct place place = find_integer(kevy_set_draft_bytes(draft), number);
    char *at = draft->data + place.offset;

    if (place.exists || draft->len == INTEGERS_AT + KEVY_PACKED_INTEGERS_MAX * width)
        return place.exists;
    memmove(at + width, at, draft->len - place.offset);
    memcpy(at, &number, width);
    draft->len += width;
    return true;
}

bool kevy_set_draft_add(struct kevy_set_draft *draft, struct kevy_bytes member)
{
    bool has_integers = width_of(kevy_set_draft_bytes(draft)) != 0;
    int64_t number;

    if (has_integers && kevy_parse_integer(member, &number))
        return add_integer(draft, number);
    if (kevy_packed_set_has(kevy_set_draft_bytes(draft), member))
        return true;
    if (kevy_packed_set_count(kevy_set_draft_bytes(draft)) >= KEVY_PACKED_TEXTS_MAX)
        return false;
    if (has_integers)
        change_width(draft, 0);
    if (draft->len + kevy_blob_size(member) > sizeof draft->data)
        return false;
    append_text(draft, member, KEVY_BYTES(""));
    return true;
}

void kevy_set_draft_remove(struct kevy_set_draft *draft, struct kevy_bytes member)
{
    struct place place = find(kevy_set_draft_bytes(draft), member);
    size_t size = width_of(kevy_set_draft_bytes(draft));

    if (!place.exists)
        return;
    if (size == 0) {
        size = kevy_blob_size(member);
        draft->data[COUNT_AT] = (char)((uint8_t)draft->data[COUNT_AT] - 1);
    }
    draft->len -= size;
    memmove(draft->data + place.offset, draft->data + place.offset + size,
            draft->len - place.offset);
}
