#include "index.h"

#include <stdlib.h>

void cudli_index_init(struct cudli_index *index)
{
    *index = (struct cudli_index){.buckets = index->first_buckets, .bits = CUDLI_INDEX_FIRST_BITS};
}

void cudli_index_destroy(struct cudli_index *index)
{
    if (index->buckets != index->first_buckets)
        free(index->buckets);
}

void cudli_index_grow(struct cudli_index *index)
{
    size_t old_count = (size_t)1 << index->bits;
    struct cudli_index_entry **fresh = calloc(2 * old_count, sizeof *fresh);
    if (!fresh)
        return;
    index->bits++;
    for (size_t i = 0; i < old_count; i++) {
        while (index->buckets[i]) {
            struct cudli_index_entry *entry = index->buckets[i];
            struct cudli_index_entry **bucket = &fresh[cudli_index_bucket(index, entry->key)];
            index->buckets[i] = entry->next;
            entry->next = *bucket;
            *bucket = entry;
        }
    }
    cudli_index_destroy(index);
    index->buckets = fresh;
}

void *cudli_index_next(const struct cudli_index *index, const void *entry)
{
    const struct cudli_index_entry *last = entry;
    if (last && last->next)
        return last->next;
    for (size_t i = last ? cudli_index_bucket(index, last->key) + 1 : 0; !(i >> index->bits); i++)
        if (index->buckets[i])
            return index->buckets[i];
    return NULL;
}
