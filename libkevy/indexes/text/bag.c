#include "indexes/text/bag.h"

#include <math.h>

#include "base/hash.h"
#include "indexes/text/block.h"
#include "indexes/text/tokens.h"

enum { FIRST_SLOTS = 256, SLOTS_PER_TOKEN = 2 };

/* So that ten times 1.1 is 11, although the product of the floats is a little more. */
#define ROUNDING_SLACK (1 - 1e-12)

/* The token's slot, or the empty one where it would go. */
static uint32_t *find_slot(const struct kevy_bag *bag, struct kevy_bytes bytes, uint64_t hash)
{
    uint32_t *slots = KEVY_ITEMS(&bag->slots, uint32_t);
    size_t mask = KEVY_ITEM_COUNT(&bag->slots, uint32_t) - 1;
    size_t at = hash & mask;

    while (slots[at] != 0 && (kevy_bag_token(bag, slots[at] - 1)->hash != hash ||
                              !kevy_bytes_equal(kevy_bag_bytes(bag, slots[at] - 1), bytes)))
        at = (at + 1) & mask;
    return slots + at;
}

KEVY_RARE static enum kevy_status resize_slots(struct kevy_bag *bag, size_t count)
{
    bag->slots.len = 0;
    void *slots = kevy_buffer_extend(&bag->slots, count * sizeof(uint32_t));

    if (slots == NULL)
        return KEVY_NO_MEMORY;
    memset(slots, 0, bag->slots.len);
    for (uint32_t place = 0; place < bag->count; place++)
        *find_slot(bag, kevy_bag_bytes(bag, place), kevy_bag_token(bag, place)->hash) = place + 1;
    return KEVY_OK;
}

static enum kevy_status add_distinct(struct kevy_bag *bag, struct kevy_bytes bytes, uint64_t hash)
{
    struct kevy_bag_token *token = kevy_buffer_extend(&bag->tokens, sizeof *token);
    uint32_t *frequencies =
        kevy_buffer_extend(&bag->frequencies, bag->spec->key_count * sizeof *frequencies);

    if (token == NULL || frequencies == NULL)
        return KEVY_NO_MEMORY;
    *token = (struct kevy_bag_token){ hash, bag->text.len, .len = bytes.len };
    frequencies[0] = 0;
    for (size_t field = 1; field < bag->spec->key_count; field++)
        frequencies[field] = 0;
    kevy_buffer_append(&bag->text, bytes);
    bag->count++;
    return bag->text.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

KEVY_HOT_LOOP static enum kevy_status add_token(void *context, const struct kevy_text_token *token)
{
    struct kevy_bag *bag = context;

    if (token->class == KEVY_TOKEN_LETTER || bag->length == UINT32_MAX)
        return KEVY_OK;
    if (bag->count * SLOTS_PER_TOKEN >= KEVY_ITEM_COUNT(&bag->slots, uint32_t))
        KEVY_TRY(resize_slots(bag, 2 * KEVY_ITEM_COUNT(&bag->slots, uint32_t)));
    uint64_t hash = kevy_xxh3(token->bytes, bag->seed);
    uint32_t *slot = find_slot(bag, token->bytes, hash);

    if (*slot == 0) {
        KEVY_TRY(add_distinct(bag, token->bytes, hash));
        *slot = (uint32_t)bag->count;
    }
    uint32_t place = *slot - 1;

    kevy_bag_frequencies(bag, place)[bag->field]++;
    bag->field_lengths[bag->field]++;
    bag->length++;
    if (bag->spec->has_positions)
        kevy_buffer_put(&bag->order, &place, sizeof place);
    return KEVY_OK;
}

static void weigh_field(struct kevy_bag *bag, double weight)
{
    for (size_t place = 0; place < bag->count; place++) {
        uint32_t *frequency = &kevy_bag_frequencies(bag, place)[bag->field];
        double weighed = ceil(*frequency * weight * ROUNDING_SLACK);

        *frequency = (uint32_t)kevy_min((uint64_t)weighed, KEVY_POSTING_FREQUENCY_MAX);
    }
}

enum kevy_status kevy_bag_open(struct kevy_bag *bag, const struct kevy_index *index,
                               const struct kevy_bytes *values)
{
    struct kevy_buffer *buffers[] = { &bag->order, &bag->tokens, &bag->frequencies, &bag->text,
                                      &bag->slots };

    bag->spec = &index->spec;
    bag->seed = index->pool->seed;
    bag->count = 0;
    bag->length = 0;
    for (size_t i = 0; i < KEVY_COUNT_OF(buffers); i++)
        *buffers[i] = kevy_buffer_over((char *)bag->memory[i], sizeof bag->memory[i]);
    KEVY_TRY(resize_slots(bag, FIRST_SLOTS));
    for (bag->field = 0; bag->field < index->spec.key_count; bag->field++) {
        bag->field_lengths[bag->field] = 0;
        KEVY_TRY(kevy_tokenize(values[bag->field], add_token, bag));
        if (index->spec.columns[bag->field].weight != 1)
            weigh_field(bag, index->spec.columns[bag->field].weight);
    }
    return bag->order.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

void kevy_bag_close(struct kevy_bag *bag)
{
    kevy_buffer_free(&bag->order);
    kevy_buffer_free(&bag->tokens);
    kevy_buffer_free(&bag->frequencies);
    kevy_buffer_free(&bag->text);
    kevy_buffer_free(&bag->slots);
}
