/* Sets of bytes within a buffer, kept as sorted ranges that neither overlap nor touch. */
#ifndef CUDLI_TARGET_BUFFER_RANGE_SET_H
#define CUDLI_TARGET_BUFFER_RANGE_SET_H

#include <stdbool.h>
#include <stddef.h>

/* The bytes from `start` up to, but not including, `end`. */
struct cudli_range {
    size_t start;
    size_t end;
};

/* A set points into itself, so it must not be moved or copied. */
struct cudli_range_set {
    struct cudli_range *items;
    size_t count;
    size_t capacity;
    struct cudli_range first_items[2];
};

void cudli_range_set_init(struct cudli_range_set *set);
void cudli_range_set_destroy(struct cudli_range_set *set);

/* Makes room for `changes` calls that add or remove. Returns false if the host is out of memory. */
bool cudli_range_set_reserve(struct cudli_range_set *set, size_t changes);

void cudli_range_set_add(struct cudli_range_set *set, struct cudli_range range);
void cudli_range_set_remove(struct cudli_range_set *set, struct cudli_range range);

/* Finds the first run of bytes that is both in the set and in `within`. False if there is none. */
bool cudli_range_set_find(const struct cudli_range_set *set, struct cudli_range within,
                          struct cudli_range *found);

static inline bool cudli_range_set_meets(const struct cudli_range_set *set,
                                         struct cudli_range range)
{
    struct cudli_range found;
    return set->count > 0 && cudli_range_set_find(set, range, &found);
}

static inline bool cudli_ranges_overlap(struct cudli_range first, struct cudli_range second)
{
    size_t start = first.start > second.start ? first.start : second.start;
    return start < first.end && start < second.end;
}

#endif
