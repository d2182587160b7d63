#include "range_set.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

void cudli_range_set_init(struct cudli_range_set *set)
{
    *set = (struct cudli_range_set){.items = set->first_items,
                                    .capacity = CUDLI_COUNT_OF(set->first_items)};
}

void cudli_range_set_destroy(struct cudli_range_set *set)
{
    if (set->items != set->first_items)
        free(set->items);
}

bool cudli_range_set_reserve(struct cudli_range_set *set, size_t changes)
{
    if (changes <= set->capacity - set->count)
        return true;
    size_t capacity = 2 * (set->count + changes);
    struct cudli_range *items = calloc(capacity, sizeof *items);
    if (!items)
        return false;
    memcpy(items, set->items, set->count * sizeof *items);
    cudli_range_set_destroy(set);
    set->items = items;
    set->capacity = capacity;
    return true;
}

/* The index of the first range that ends at or after `offset`, or the count. */
static size_t first_reaching(const struct cudli_range_set *set, size_t offset)
{
    size_t low = 0;
    size_t high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->items[middle].end < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Replaces the ranges from index `first` up to `past` with `count` others. */
static void splice(struct cudli_range_set *set, size_t first, size_t past,
                   const struct cudli_range *ranges, size_t count)
{
    CUDLI_ASSERT(set->count - (past - first) + count <= set->capacity);
    if (first + count != past)
        memmove(&set->items[first + count], &set->items[past],
                (set->count - past) * sizeof *ranges);
    for (size_t i = 0; i < count; i++)
        set->items[first + i] = ranges[i];
    set->count = set->count - (past - first) + count;
}

void cudli_range_set_add(struct cudli_range_set *set, struct cudli_range range)
{
    /* Most often a kernel writes a buffer that the one before it wrote too. */
    bool is_there =
        set->count > 0 && set->items->start <= range.start && range.end <= set->items->end;
    if (is_there || range.start == range.end)
        return;
    size_t first = first_reaching(set, range.start);
    size_t past = first;
    for (; past < set->count && set->items[past].start <= range.end; past++) {
        struct cudli_range met = set->items[past];
        range.start = met.start < range.start ? met.start : range.start;
        range.end = met.end > range.end ? met.end : range.end;
    }
    splice(set, first, past, &range, 1);
}

void cudli_range_set_remove(struct cudli_range_set *set, struct cudli_range range)
{
    if (range.start == range.end)
        return;
    size_t first = first_reaching(set, range.start + 1);
    size_t past = first;
    while (past < set->count && set->items[past].start < range.end)
        past++;
    if (past == first)
        return;
    struct cudli_range kept[2];
    size_t count = 0;
    if (set->items[first].start < range.start)
        kept[count++] = (struct cudli_range){set->items[first].start, range.start};
    if (set->items[past - 1].end > range.end)
        kept[count++] = (struct cudli_range){range.end, set->items[past - 1].end};
    splice(set, first, past, kept, count);
}

bool cudli_range_set_find(const struct cudli_range_set *set, struct cudli_range within,
                          struct cudli_range *found)
{
    size_t index = first_reaching(set, within.start + 1);
    if (within.start == within.end || index == set->count || set->items[index].start >= within.end)
        return false;
    struct cudli_range met = set->items[index];
    found->start = met.start > within.start ? met.start : within.start;
    found->end = met.end < within.end ? met.end : within.end;
    return true;
}
