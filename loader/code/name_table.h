/* A hash table from names to numbers, with scopes: a name that is added again hides the earlier
 * one. */
#ifndef CUDLI_CODE_NAME_TABLE_H
#define CUDLI_CODE_NAME_TABLE_H

#include "base/bytes.h"

struct cudli_name {
    struct cudli_view name; /* not copied */
    size_t value;
    size_t hidden; /* the previous name in the same bucket, counted from 1 */
};

/* Starts zeroed. A failure to grow sticks in `failed`. */
struct cudli_name_table {
    struct cudli_name *names;
    size_t *buckets; /* the last name in each, counted from 1 */
    size_t count;
    size_t capacity; /* of both arrays; a power of two */
    bool failed;
};

void cudli_name_table_add(struct cudli_name_table *table, struct cudli_view name, size_t value);

/* The entry that was last added under `name`, or NULL. */
const struct cudli_name *cudli_name_table_find(const struct cudli_name_table *table,
                                               struct cudli_view name);

/* Removes the entry that was added last. */
void cudli_name_table_pop(struct cudli_name_table *table);

void cudli_name_table_free(struct cudli_name_table *table);

#endif
