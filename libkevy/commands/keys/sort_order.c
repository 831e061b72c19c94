#include "commands/keys/sort_order.h"

#include <stdlib.h>

static int compare_ascending(const struct kevy_sort_item *one, const struct kevy_sort_item *other,
                             bool by_text)
{
    if (!by_text && one->score != other->score)
        return one->score < other->score ? -1 : 1;
    if (!by_text)
        return kevy_bytes_compare(one->element, other->element);
    if (one->text.data == NULL || other->text.data == NULL)
        return (one->text.data != NULL) - (other->text.data != NULL);
    return kevy_bytes_compare(one->text, other->text);
}

static int compare(const void *left, const void *right, void *context)
{
    const struct kevy_sort_item *one = left;
    const struct kevy_sort_item *other = right;
    const struct kevy_sort_order *order = context;
    int sign = order->is_descending ? compare_ascending(other, one, order->by_text)
                                    : compare_ascending(one, other, order->by_text);

    if (sign != 0)
        return sign;
    return (one->element.data > other->element.data) - (one->element.data < other->element.data);
}

/* Puts the item at or below `hole` in a heap that has its last item on top. */
static void sink(struct kevy_sort_item *heap, size_t count, size_t hole, struct kevy_sort_item item,
                 struct kevy_sort_order *order)
{
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && compare(&heap[child], &heap[child + 1], order) < 0;
        if (compare(&heap[child], &item, order) < 0)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = item;
}

/* Most items meet only the top of the heap. */
static void select_first(struct kevy_sort_item *items, size_t count, size_t wanted,
                         struct kevy_sort_order *order)
{
    for (size_t i = wanted / 2; i > 0; i--)
        sink(items, wanted, i - 1, items[i - 1], order);
    for (size_t i = wanted; i < count; i++) {
        if (compare(&items[i], &items[0], order) < 0)
            sink(items, wanted, 0, items[i], order);
    }
}

void kevy_sort_items(struct kevy_sort_item *items, size_t count, size_t wanted,
                     struct kevy_sort_order order)
{
    if (wanted == 0)
        return;
    if (wanted < count)
        select_first(items, count, wanted, &order);
    qsort_r(items, kevy_min(wanted, count), sizeof *items, compare, &order);
}
