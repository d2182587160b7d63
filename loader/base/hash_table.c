#include "hash_table.h"

#include <stdlib.h>

void cudli_hash_table_init(struct cudli_hash_table *table)
{
    *table = (struct cudli_hash_table){.buckets = table->first_buckets,
                                       .bits = CUDLI_HASH_TABLE_FIRST_BITS};
}

void cudli_hash_table_destroy(struct cudli_hash_table *table)
{
    if (table->buckets != table->first_buckets)
        free(table->buckets);
}

void cudli_hash_table_grow(struct cudli_hash_table *table)
{
    size_t old_count = (size_t)1 << table->bits;
    struct cudli_hash_entry **fresh = calloc(2 * old_count, sizeof *fresh);
    if (!fresh)
        return;
    table->bits++;
    for (size_t i = 0; i < old_count; i++) {
        while (table->buckets[i]) {
            struct cudli_hash_entry *entry = table->buckets[i];
            struct cudli_hash_entry **bucket = &fresh[cudli_hash_table_bucket(table, entry->key)];
            table->buckets[i] = entry->next;
            entry->next = *bucket;
            *bucket = entry;
        }
    }
    cudli_hash_table_destroy(table);
    table->buckets = fresh;
}

void *cudli_hash_table_next(const struct cudli_hash_table *table, const void *entry)
{
    const struct cudli_hash_entry *last = entry;
    if (last && last->next)
        return last->next;
    for (size_t i = last ? cudli_hash_table_bucket(table, last->key) + 1 : 0; !(i >> table->bits);
         i++)
        if (table->buckets[i])
            return table->buckets[i];
    return NULL;
}
