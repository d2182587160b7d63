/* A hash table from 64-bit keys to entries that are the first member of their objects. */
#ifndef CUDLI_BASE_INDEX_H
#define CUDLI_BASE_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct cudli_index_entry {
    uint64_t key;
    struct cudli_index_entry *next;
};

enum {
    CUDLI_INDEX_FIRST_BITS = 4
};

/* Adding never fails: a table that cannot grow only gets slower. It must not be moved. */
struct cudli_index {
    struct cudli_index_entry **buckets;
    unsigned bits;
    size_t count;
    struct cudli_index_entry *first_buckets[1 << CUDLI_INDEX_FIRST_BITS];
};

void cudli_index_init(struct cudli_index *index);
void cudli_index_destroy(struct cudli_index *index);
__attribute__((cold)) void cudli_index_grow(struct cudli_index *index);

/* The entry after `entry`, or for NULL the first. Get it before removing or freeing `entry`. */
void *cudli_index_next(const struct cudli_index *index, const void *entry);

static inline size_t cudli_index_bucket(const struct cudli_index *index, uint64_t key)
{
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - index->bits));
}

static inline void *cudli_index_find(const struct cudli_index *index, uint64_t key)
{
    struct cudli_index_entry *entry = index->buckets[cudli_index_bucket(index, key)];
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

static inline void cudli_index_add(struct cudli_index *index, struct cudli_index_entry *entry)
{
    if (2 * ++index->count >> index->bits)
        cudli_index_grow(index);
    struct cudli_index_entry **bucket = &index->buckets[cudli_index_bucket(index, entry->key)];
    entry->next = *bucket;
    *bucket = entry;
}

static inline void cudli_index_remove(struct cudli_index *index, struct cudli_index_entry *entry)
{
    struct cudli_index_entry **link = &index->buckets[cudli_index_bucket(index, entry->key)];
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    index->count--;
}

#endif
