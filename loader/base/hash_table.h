/*
 * An intrusive hash table with 64-bit keys. An object that goes in the table has a cudli_hash_entry
 * as its first member, so a pointer to the entry is a pointer to the object. The caller owns the
 * objects, and does any locking.
 */
#ifndef CUDLI_BASE_HASH_TABLE_H
#define CUDLI_BASE_HASH_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct cudli_hash_entry {
    uint64_t key;
    struct cudli_hash_entry *next;
};

enum {
    CUDLI_HASH_TABLE_FIRST_BITS = 4
};

/*
 * Adding never fails: if memory runs out, the table keeps its buckets and only gets slower. The
 * struct points into itself, so it must not be copied or moved.
 */
struct cudli_hash_table {
    struct cudli_hash_entry **buckets;
    unsigned bits;
    size_t count;
    struct cudli_hash_entry *first_buckets[1 << CUDLI_HASH_TABLE_FIRST_BITS];
};

void cudli_hash_table_init(struct cudli_hash_table *table);
void cudli_hash_table_destroy(struct cudli_hash_table *table);
__attribute__((cold)) void cudli_hash_table_grow(struct cudli_hash_table *table);

/* The entry after `entry`, or the first if `entry` is NULL. Call this before removing `entry`. */
void *cudli_hash_table_next(const struct cudli_hash_table *table, const void *entry);

static inline size_t cudli_hash_table_bucket(const struct cudli_hash_table *table, uint64_t key)
{
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - table->bits));
}

static inline void *cudli_hash_table_find(const struct cudli_hash_table *table, uint64_t key)
{
    struct cudli_hash_entry *entry = table->buckets[cudli_hash_table_bucket(table, key)];
    while (entry && entry->key != key)
        entry = entry->next;
    return entry;
}

static inline void cudli_hash_table_add(struct cudli_hash_table *table,
                                        struct cudli_hash_entry *entry)
{
    if (2 * ++table->count >> table->bits)
        cudli_hash_table_grow(table);
    struct cudli_hash_entry **bucket = &table->buckets[cudli_hash_table_bucket(table, entry->key)];
    entry->next = *bucket;
    *bucket = entry;
}

static inline void cudli_hash_table_remove(struct cudli_hash_table *table,
                                           struct cudli_hash_entry *entry)
{
    struct cudli_hash_entry **link = &table->buckets[cudli_hash_table_bucket(table, entry->key)];
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    table->count--;
}

#endif
